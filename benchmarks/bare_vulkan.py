"""The least that makes a Vulkan driver compile a shader: `python -S bare_vulkan.py FILE.spv`.

Mesa has no compiler to start, so this is its baseline. It takes three storage buffers.
"""

import ctypes
import struct
import sys

vulkan = ctypes.CDLL("libvulkan.so.1")
alive = []


def pointer(layout, *values):
    alive.append(ctypes.create_string_buffer(struct.pack(layout, *values)))
    return ctypes.addressof(alive[-1])


def create(name, *arguments):
    handle = ctypes.c_void_p()
    if status := getattr(vulkan, name)(*map(ctypes.c_void_p, arguments), ctypes.byref(handle)):
        sys.exit(f"{name} failed with {status}.")
    return handle.value


with open(sys.argv[1], "rb") as file:  # noqa: PTH123 (pathlib would add to the baseline's start-up)
    code = file.read()
application = pointer("IPPIPII", 0, 0, 0, 0, 0, 0, 1 << 22 | 3 << 12)
instance = create("vkCreateInstance", pointer("IPIPIPIP", 1, 0, 0, application, 0, 0, 0, 0), None)
physical = create("vkEnumeratePhysicalDevices", instance, pointer("I", 1))
queue = pointer("IPIIIP", 2, 0, 0, 0, 1, pointer("f", 1))
device = create("vkCreateDevice", physical, pointer("IPIIPIPIPP", 3, 0, 0, 1, queue, 0, 0, 0, 0, 0), None)
words = pointer(f"{len(code)}s", code)
module = create("vkCreateShaderModule", device, pointer("IPINP", 16, 0, 0, len(code), words), None)
bindings = pointer("IIIIP" * 3, *(field for binding in range(3) for field in (binding, 7, 1, 32, 0)))
buffers = create("vkCreateDescriptorSetLayout", device, pointer("IPIIP", 32, 0, 0, 3, bindings), None)
layout_info = pointer("IPIIPIP", 30, 0, 0, 1, pointer("P", buffers), 1, pointer("III", 32, 0, 4))
layout = create("vkCreatePipelineLayout", device, layout_info, None)
stage = (18, 0, 0, 32, module, pointer("5s", b"main"), 0)
pipeline = pointer("IPI4xIPIIPPPPPi", 29, 0, 0, *stage, layout, 0, 0)
create("vkCreateComputePipelines", device, None, 1, pipeline, None)
