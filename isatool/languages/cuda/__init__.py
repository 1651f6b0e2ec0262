"""CUDA C++ device code, through NVRTC."""
