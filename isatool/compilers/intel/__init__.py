"""Intel's compilers: Mesa's ANV for Vulkan, and IGC for OpenCL."""
