"""Find out why a GPU kernel is slower in Vulkan than in OpenCL, and prove it.

`__init__.pyi` lists the API. Each name loads on first use, so that a job pays only for the layers it needs.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
