"""Every failure that a user can meet, with the exit code that it ends in."""


class IsatoolError(Exception):
    """The message names the cause and, where there is one, the fix."""

    exit_code: int


class CheckFailed(IsatoolError):
    """The job ran, but results differ or a limit was exceeded."""

    exit_code = 1


class InputError(IsatoolError):
    """A file, option or name that the user gave cannot be used."""

    exit_code = 2


class CompileError(InputError):
    """A compiler rejected the source. The message is the compiler's own, with file and line."""


class TooLarge(InputError):
    """A case needs more memory than this machine can spare."""


class Unsupported(InputError):
    """The device or its driver lacks what a kernel uses."""

    def __init__(self, message: str, api: str = "vulkan", extensions: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.api, self.extensions = api, extensions


class EnvironmentFailure(IsatoolError):
    """The fault is the machine's: no driver, no network, a crash or a time-out."""

    exit_code = 3


class NoDevice(EnvironmentFailure):
    """No device runs the APIs of a case, and none was named."""


class DriverCrash(EnvironmentFailure):
    """A worker died in the middle of a job."""


class DeadlineExceeded(EnvironmentFailure):
    """A worker did not finish a job in time, and was killed."""


def reason_of(error: Exception) -> str:
    """The message of an unexpected error says little without its type."""
    return str(error) if isinstance(error, IsatoolError) else f"{type(error).__name__}: {error}"
