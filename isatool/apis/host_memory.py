"""Views memory that a driver allocated as an array."""

import ctypes

import numpy as np
from numpy.typing import NDArray


def bytes_at(address: int, nbytes: int) -> NDArray[np.uint8]:
    """The array is valid only until the driver frees that memory."""
    return np.ctypeslib.as_array((ctypes.c_uint8 * nbytes).from_address(address))
