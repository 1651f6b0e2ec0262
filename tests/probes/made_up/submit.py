"""A worker's job: one command of each kind, with no wait for any."""

from isatool.probes.backends.level_zero.commands import CommandList
from isatool.probes.backends.level_zero.device import ze_devices
from isatool.probes.backends.level_zero.loader import call
from isatool.probes.backends.level_zero.prober import open_prober
from isatool.probes.backends.protocol import CopyCommand, FillCommand, LaunchCommand

SIZE = 1 << 20


def submit_every_command(kernel, spirv):
    (device,), prober = ze_devices(), open_prober(0, {kernel: spirv})
    kinds = ("device", "uncached", "pinned", "write-combined", "shared", "image", "image")
    cached, uncached, pinned, combined, shared, image, other = (prober.allocate(kind, SIZE) for kind in kinds)
    commands = [
        CopyCommand(uncached, combined, SIZE),
        CopyCommand(pinned, cached, SIZE, row_bytes=4096),
        CopyCommand(image, pinned, SIZE),
        CopyCommand(other, image, SIZE),
        CopyCommand(pinned, other, SIZE),
        FillCommand(cached, SIZE, 1),
        LaunchCommand(kernel, 16, (cached, uncached, shared), (1, 2)),
    ]
    appends, into = (
        [prober._append(command) for command in commands],
        CommandList(device, for_transfers=False),
    )
    for name, arguments in appends:
        call(f"zeCommandListAppend{name}", into._list, *arguments, None, 0, None)
    return device.describe(), device.nanoseconds_per_tick, {name for name, _ in appends}
