"""A pipe whose closing kills a child."""

import fcntl
import os
import signal


def kill_when_closed(read_end: int, victim: int) -> None:
    """Has the kernel kill a process, or a group if `victim` is negative, when the pipe's other end closes.

    That works even while a driver hangs or the parent is killed outright, and unlike PR_SET_PDEATHSIG
    it does not fire when only the thread that started the child ends.
    """
    fcntl.fcntl(read_end, fcntl.F_SETOWN, victim)
    fcntl.fcntl(read_end, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(read_end, fcntl.F_SETFL, os.O_ASYNC)
