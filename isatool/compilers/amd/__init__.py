"""AMD's compilers: RADV for Vulkan, and clang with ROCm's device libraries for OpenCL."""
