"""SASS, from CUDA, OpenCL and Vulkan."""
