"""Which devices are each other's peers."""

from collections.abc import Sequence

from isatool.engine.devices.discovery import Access


def peers_of(access: Access, found: Sequence[Access]) -> list[Access]:
    """The others of its kind under the same driver. Two drivers of one GPU are not peers."""
    return [other for other in found if other is not access and _family(other) == _family(access)]


def other_sources(views: Sequence[Access], found: Sequence[Access], apis: Sequence[str]) -> list[Access]:
    """The devices that complete the matrices, beside those already chosen."""
    kinds = {view.device.kind for view in views}
    return [
        access
        for access in found
        if access not in views
        and access.device.api in apis
        and access.device.kind in kinds
        and peers_of(access, found)
    ]


def _family(access: Access) -> tuple[object, ...]:
    return access.environment, access.device.api, access.device.driver, access.device.kind
