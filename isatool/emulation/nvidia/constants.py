"""What a kernel's binary has beside its code. It is saved with the listing, whose text lacks it."""

import msgspec
from msgspec import Struct, field

FILE = "constants.json"


class Constants(Struct, kw_only=True, omit_defaults=True):
    banks: dict[int, bytes] = field(default_factory=dict)
    """The constant banks that the compiler fills."""
    variables: dict[str, bytes] = field(default_factory=dict)
    """The first contents of the module's own variables in global memory."""
    pointers: list[tuple[int, int, str, int]] = field(default_factory=list)
    """A bank and an offset at which the driver puts an address: that of a variable, plus a number."""
    local_bytes: int | None = None
    """For a workgroup. Only Vulkan has this and the next, since a cubin's are in the listing's header."""
    private_bytes: int | None = None
    """For a lane."""

    def as_files(self) -> dict[str, str]:
        return {} if self == Constants() else {FILE: msgspec.json.encode(self).decode() + "\n"}
