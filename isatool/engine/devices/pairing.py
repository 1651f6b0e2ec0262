"""Which devices are one GPU, and which of them a case should run on."""

from collections.abc import Sequence
from itertools import product

from isatool.base.registry import Api
from isatool.compilers.targets import AMD, target_of_device
from isatool.results.device import Device, Proof


def proof_of(one: Device, other: Device) -> Proof | None:
    """Returns the proof that two drivers' devices are one GPU, if there is any.

    Some drivers make a UUID from the model alone, so differing PCI addresses overrule it. Two drivers of
    one GPU need not agree on its UUID, so a common PCI address is enough.
    """
    if "cpu" in (one.kind, other.kind):
        return None
    if one.pci_address and other.pci_address and one.pci_address != other.pci_address:
        return None
    if one.uuid and one.uuid.strip("0") and one.uuid == other.uuid:
        return "uuid"
    return "pci" if one.pci_address and other.pci_address else None


def best_devices(devices: Sequence[Device], apis: Sequence[Api], wanted: str | None) -> dict[Api, int] | None:
    """Picks a device per API: a proven GPU, else the only pair that may be one, else the CPU."""
    named = set(range(len(devices))) if wanted is None else matching(devices, wanted)
    by_api = [[index for index, device in enumerate(devices) if device.api == api] for api in apis]
    choices = []
    for indices in product(*by_api):
        first, last = devices[indices[0]], devices[indices[-1]]
        # A name for one API's view of a GPU also names its other views.
        is_named = any(
            index == other or (devices[other].api not in apis and proof_of(devices[index], devices[other]))
            for index in indices
            for other in named
        )
        if is_named and (first is last or can_pair(first, last, devices)):
            proven = first is last or proof_of(first, last) is not None
            # Of two OpenCL drivers for one GPU, the vendor's own is what applications are tuned for.
            is_rusticl = first.implementation == "rusticl"
            rank = (first.kind == "cpu", not proven, -len(named.intersection(indices)), is_rusticl)
            choices.append((rank, indices))
    return dict(zip(apis, min(choices)[-1], strict=True)) if choices else None


def matching(devices: Sequence[Device], wanted: str) -> set[int]:
    """Matches by index, kind, UUID, PCI address or part of a name. A large number counts as a name."""
    text = str(wanted).strip().lower()
    if text.isdecimal() and len(text) <= 2:
        return {int(text)} & set(range(len(devices)))
    uuid = text.removeprefix("gpu-").replace("-", "")
    # nvidia-smi writes the PCI domain with eight digits, and lspci leaves it out.
    addresses = (text[-12:], f"0000:{text}")
    exact = {
        index
        for index, device in enumerate(devices)
        if text == device.kind or uuid == device.uuid or device.pci_address in addresses
    }
    if exact or text in ("cpu", "gpu"):
        return exact
    return {index for index, device in enumerate(devices) if text in device.name.lower()}


def may_be_same_gpu(one: Device, other: Device) -> bool:
    if "cpu" in (one.kind, other.kind):
        return one.kind == other.kind
    if one.vendor_id != other.vendor_id or (one.pci_address and other.pci_address):
        return False
    models = {_model(one), _model(other)}
    return None in models or len(models) == 1


def can_pair(one: Device, other: Device, devices: Sequence[Device]) -> bool:
    """True if they may be one GPU, and no other GPU among `devices` has as good a claim to be either."""
    score = _match_score(one, other)
    if score == 0 or one.kind == "cpu":
        return score > 0
    return not any(
        rival.api == ours.api and not _is_same_gpu(rival, ours) and _match_score(rival, theirs) >= score
        for ours, theirs in ((one, other), (other, one))
        for rival in devices
        if rival is not ours
    )


def _match_score(one: Device, other: Device) -> int:
    """Scores the evidence that they are one GPU, from 0 for none to 3 for an equal PCI address."""
    if proof_of(one, other):
        return 3 if one.pci_address and other.pci_address else 2
    return int(may_be_same_gpu(one, other))


def _is_same_gpu(one: Device, other: Device) -> bool:
    """True if two devices of one API are the same GPU, which a driver registered twice also shows."""
    return _match_score(one, other) >= (3 if one.driver == other.driver else 1)


def _model(device: Device) -> object:
    """AMD's OpenCL drivers tell the processor, and not the PCI id."""
    if device.vendor_id != AMD:
        return device.pci_id
    target = target_of_device(device)
    return target and target.generation
