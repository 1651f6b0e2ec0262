"""The OpenCL C headers inside IGC's front end, cut down to the functions that one source can name.

The front end parses some 19,000 declarations before every source, which is most of a small kernel's
compile time. A declaration that nothing names leaves no trace in the output.
"""

# In the order that the front end includes them. Both its libraries export them as resources.
_RESOURCES = {"opencl-c.h": "PCM_OPENCL_C_H", "CTHeader.h": "IDR_CTH_H_H_133"}
