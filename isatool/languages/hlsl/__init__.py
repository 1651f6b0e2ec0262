"""HLSL compute shaders, through the HLSL front end of shaderc."""
