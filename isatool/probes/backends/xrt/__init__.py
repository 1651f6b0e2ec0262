"""As much of Xilinx's runtime for FPGA cards as the probes need."""

from isatool.base.errors import EnvironmentFailure
from isatool.probes.backends.xrt.cards import CARDS, usable_cards
from isatool.results.device import Device
from isatool.toolchain.environment import Environment


def system_environment() -> Environment | None:
    """Returns None if the kernel driver, xocl, is not loaded."""
    return Environment() if CARDS.exists() else None


def devices() -> list[Device]:
    """Loads XRT, so it must be called in a worker."""
    from isatool.probes.backends.xrt.library import load_library

    if not (found := usable_cards()):
        raise EnvironmentFailure(
            "no card is ready and has memory in use. Load an xclbin that has some, with `xbutil program`."
        )
    load_library()
    return [card.describe() for card in found]
