"""The inside of a worker: takes jobs from a socket until its parent goes away."""

import ctypes
import os
import pickle
import resource
import socket
import sys

from isatool.base.errors import EnvironmentFailure, IsatoolError
from isatool.worker.lifeline import kill_when_closed


def serve(channel_fd: int, lifeline_fd: int) -> None:
    kill_when_closed(lifeline_fd, -os.getpid())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.set_inheritable(channel_fd, False)
    channel = socket.socket(fileno=channel_fd).makefile("rwb")
    libc = ctypes.CDLL(None)
    reply: tuple[object, IsatoolError | None]
    while channel.peek(1):
        try:
            function, arguments, keywords = pickle.load(channel)
            reply = (function(*arguments, **keywords), None)
        except IsatoolError as error:
            reply = (None, error)
        except MemoryError:
            reply = (None, EnvironmentFailure("There is not enough memory. Free some, or lower a size."))
        except Exception as error:
            # Bindings raise their own types, which the parent must not have to import.
            import traceback

            failure = EnvironmentFailure(f"{type(error).__name__}: {error}")
            failure.add_note(traceback.format_exc())
            reply = (None, failure)
        libc.fflush(None)
        pickle.dump(reply, channel, protocol=5)
        channel.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]))
    os._exit(0)
