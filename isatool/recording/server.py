"""Listens to the layers in a program and its children. layers/wire.h is the other end."""

import os
import secrets
import socket
import struct
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from typing import Protocol, Self

from isatool.toolchain.environment import Environment

_HEADER = struct.Struct("<16sQQ")
_CREDENTIALS = struct.Struct("3i")


class Listener(Protocol):
    """Follows one layer in one process."""

    def receive(self, name: str, words: Sequence[int], data: bytes) -> Sequence[int] | None:
        """Returns the answer to a message that waits for one."""

    def close(self) -> None: ...


class Server:
    """Each connection has a thread. `listeners` makes one for an API, whose name a layer sends first."""

    def __init__(self, listeners: Mapping[str, Callable[[], Listener]]) -> None:
        self._listeners = listeners
        self._name = f"isatool-{secrets.token_hex(16)}"
        # An abstract address has no limit on the length of a temporary folder's path, and leaves no file.
        self._socket = socket.create_server(f"\0{self._name}", family=socket.AF_UNIX)
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self.apis: set[str] = set()
        """Those whose layer has connected."""
        self.failures: list[Exception] = []
        """Each ended the recording of one process, which went on unrecorded."""

    @property
    def environment(self) -> Environment:
        return Environment().with_variables(ISATOOL_RECORDER=self._name)

    def __enter__(self) -> Self:
        self._accepting.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Reads what was sent. A child that outlives the program is cut off, and goes on unrecorded."""
        self._socket.shutdown(socket.SHUT_RD)
        self._accepting.join()
        self._socket.close()
        for connection, thread in self._connections.items():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
            thread.join()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection = self._socket.accept()[0]
                credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
                if os.geteuid() not in (0, _CREDENTIALS.unpack(credentials)[1]):
                    connection.close()
                    continue
                self._connections[connection] = threading.Thread(
                    target=self._serve, args=[connection], daemon=True
                )
                self._connections[connection].start()

    def _serve(self, connection: socket.socket) -> None:
        with (
            connection,
            BufferedReader(socket.SocketIO(connection, "rb"), 1 << 18) as stream,
            suppress(EOFError, ConnectionError),
        ):
            api = _read_message(stream)[0]
            self.apis.add(api)
            listener = self._listeners[api]()
            try:
                while True:
                    answer = listener.receive(*_read_message(stream))
                    if answer is not None:
                        connection.sendall(struct.pack(f"<{len(answer) + 1}Q", len(answer), *answer))
            except (EOFError, ConnectionError):
                pass
            except Exception as failure:
                self.failures.append(failure)
            finally:
                listener.close()


def _read_message(stream: "BufferedReader[socket.SocketIO]") -> tuple[str, Sequence[int], bytes]:
    """Raises EOFError at the end, also in the middle of a message from a program that crashed."""
    header = stream.read(_HEADER.size)
    if len(header) < _HEADER.size:
        raise EOFError
    name, count, size = _HEADER.unpack(header)
    words, data = stream.read(8 * count), stream.read(size)
    if len(words) + len(data) < 8 * count + size:
        raise EOFError
    return name.rstrip(b"\0").decode(), memoryview(words).cast("Q"), data
