"""OpenPGP checks of a suite's release file."""

import os
from contextlib import suppress
from pathlib import Path

import pysequoia
from pysequoia import Cert, Sig
from pysequoia.packet import PacketPile

from isatool.base.errors import InputError

# The archive's signing keys and the release keys of Debian 12 and 13: https://ftp-master.debian.org/keys.html
PINNED_FINGERPRINTS = frozenset(
    {
        "b8b80b5b623eab6ad8775c45b7c5d7d6350947f8",
        "4d64fec119c2029067d6e791f8d2585b8783d481",
        "04b54c3cdca79751b16bc6b5225629df75b188bd",
        "41587f7db8c774bccf131416762f67a0b2c39de4",
    }
)


def read_keys(keyring: bytes) -> list[Cert]:
    """Returns no keys if the bytes are not a keyring."""
    try:
        return Cert.split_bytes(keyring)
    except RuntimeError:
        return []


def pinned(keys: list[Cert]) -> list[Cert]:
    return [key for key in keys if key.fingerprint in PINNED_FINGERPRINTS]


def users_keys() -> list[Cert]:
    """The keys in ISATOOL_MIRROR_KEY, for a mirror that signs with a key of its own."""
    path = os.environ.get("ISATOOL_MIRROR_KEY")
    if not path:
        return []
    keys = read_keys(Path(path).read_bytes()) if os.access(path, os.R_OK) and Path(path).is_file() else []
    if not keys:
        raise InputError(f"ISATOOL_MIRROR_KEY must name a file of OpenPGP public keys. {path} is not one.")
    return keys


def signed_text(message: bytes, detached: bytes | None, keys: list[Cert]) -> bytes | None:
    """The part of the message that one of the keys signed, if any did."""
    with suppress(RuntimeError):
        # Debian puts several signatures in one file, and `verify` takes one.
        for packet in [None] if detached is None else PacketPile.from_bytes(detached):
            with suppress(RuntimeError):
                signature = None if packet is None else Sig.from_bytes(bytes(packet))
                verified = pysequoia.verify(bytes=message, store=lambda _key_ids: keys, signature=signature)
                if verified.valid_sigs:
                    return message if signature else verified.bytes
    return None
