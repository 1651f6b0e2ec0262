"""The options of `inspect`. One that can have no effect on the input can only be a mistake."""

from dataclasses import dataclass

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.worker.process import DEFAULT_DEADLINE


@dataclass(frozen=True)
class Request:
    generation: str | None
    target: str | None
    toolchains: str
    """Up to one for each API, with commas between them."""
    device: str | None
    options: BuildOptions
    timeout: float
    jobs: int | None
    run: bool
    """True to emulate what has a case."""

    def build_flags(self) -> list[str]:
        """Returns the given options that say what to build."""
        given = {"--target": self.target, "--toolchain": self.toolchains, "--device": self.device is not None}
        return [*(flag for flag, value in given.items() if value), *self.options.flags]

    def refuse_building(self, what: str) -> None:
        given = {"--jobs": self.jobs is not None, "--timeout": self.timeout != DEFAULT_DEADLINE}
        for flag in (*self.build_flags(), *filter(given.get, given)):
            hint = " --generation names its GPU's generation." * (flag == "--target")
            raise InputError(f"{flag} has no effect on {what}, which is compiled already.{hint}")

    def check_for_building(self) -> None:
        if self.generation:
            raise InputError("--generation is for listings. To compile for a GPU, name it with --target.")
        if self.device is not None and (self.target or self.toolchains):
            flag = "--target" if self.target else "--toolchain"
            raise InputError(
                f"--device builds with that GPU's own driver, so {flag} has no effect beside it."
            )
