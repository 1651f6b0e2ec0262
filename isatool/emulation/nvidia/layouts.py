"""Where each driver puts a launch in constant bank 0. `benchmarks/sass_layout.py` checks it on a GPU."""

from typing import NamedTuple

from isatool.emulation.threads import NotEmulated


class Layout(NamedTuple):
    words: dict[str, int]
    """The offsets of the values that a launch has. One of three dimensions takes three words."""
    arguments: int
    """The offset of a kernel's arguments, or of a shader's push constants."""
    local_start: int = 0
    descriptors: range = range(0)
    """The bytes that hold the descriptor sets, one after another, as far as they fit."""
    set_bank: int = 0
    """The bank that holds all of a shader's only descriptor set."""


_COMPUTE = {"group_size": 0x0, "groups": 0xC, "local_window": 0x18, "private_window": 0x20, "stack": 0x28}
_BLACKWELL = {"private_window": 0x2F8, "group_size": 0x360, "groups": 0x370, "stack": 0x37C}
_OPENCL = {"first_group": 0x40, "global_offset": 0x4C, "all_groups": 0x58, "dimensions": 0x64}

# The keys are the API, the architecture and the driver's branch. A cubin of CUDA runs on any driver.
LAYOUTS: dict[tuple[str, str, str | None], Layout] = {
    **{("cuda", f"sm_{each}", None): Layout(_COMPUTE, 0x160) for each in (75, 80, 86, 87, 88, 89)},
    ("cuda", "sm_90", None): Layout(_COMPUTE, 0x210, 0x400),
    **{("cuda", f"sm_{each}", None): Layout(_BLACKWELL, 0x380, 0x400) for each in (100, 103, 110, 120, 121)},
    ("opencl", "sm_90", "580"): Layout(_COMPUTE | _OPENCL, 0x210, 0x400),
    ("vulkan", "sm_90", "580"): Layout({"groups": 0x0}, 0x630, descriptors=range(0x30, 0x230), set_bank=2),
}


def layout_of(api: str, architecture: str, version: str) -> Layout:
    branch = None if api == "cuda" else version.partition(".")[0]
    if layout := LAYOUTS.get((api, architecture, branch)):
        return layout
    driver = f" with driver {branch}" if branch else ""
    raise NotEmulated(f"The layout of the launch's constants is not known for {architecture}{driver}.")
