"""SASS. NVIDIA's OpenCL and Vulkan drivers compile only for a present GPU, and NVRTC for any."""
