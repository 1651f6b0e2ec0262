"""GLSL compute shaders, through shaderc."""
