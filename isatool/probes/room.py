"""How large a probe's buffers may be."""

from isatool.base.errors import EnvironmentFailure

# A session holds at most some ten buffers of the largest size that it fills, on the host and device together.
_SHARE = 16
_LEAST = 1 << 20
_PADDING = 8192
"""What a host buffer gets on top, to be given any alignment."""


def room_for(device_bytes: int, largest_buffer: int, host_bytes: int) -> int:
    """A power of two."""
    room = min(largest_buffer - _PADDING, device_bytes // _SHARE, host_bytes // _SHARE)
    if room < _LEAST:
        raise EnvironmentFailure(
            f"The probes need {_LEAST * _SHARE >> 20} MiB free on the host and the device."
        )
    return 1 << room.bit_length() - 1
