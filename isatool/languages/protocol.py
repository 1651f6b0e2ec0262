"""What the pipeline asks of a language. Each one's folder has a `front_end.py` with a `FRONT_END`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any, Generic, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import language_of
from isatool.case.c_tokens import unused_parameters, without_comments
from isatool.case.interface import KernelInterface
from isatool.case.steps import Size
from isatool.case.variant import Variant

Code = TypeVar("Code")
"""A kernel as its API's runtime takes it. It is plain data, since it travels to a worker."""
Place = tuple[int, int]
"""A descriptor's set and binding."""
BufferSizes = Mapping[Place | str, Sequence[int]]
"""The bytes behind each descriptor of a binding, or behind a parameter of that name."""
ALWAYS_ZERO, LOOPS_CUT, FIRST_OVERRUN = range(3)
"""These index the first words of an instrumented kernel's report."""


class Overrun(NamedTuple):
    array: Place | str
    """A shader's storage buffer, or else the name that the source has for the array."""
    writes: bool


class SanitizerReport(NamedTuple):
    loops_cut: bool
    overruns: dict[Overrun, int]
    """Maps each overrun to one of its out-of-range indices."""
    race: str | None
    """The name of a shared variable that has a data race."""


@dataclass(frozen=True)
class Instrumented(Generic[Code]):
    """A copy of a kernel that reports overruns and races. Its last parameter is the zeroed report."""

    code: Code
    overruns: list[Overrun]
    shared_names: list[str] = field(default_factory=list)
    scratch_words: int = 0
    """The kernel needs this many words after the summary, which are not read back."""

    @property
    def summary_words(self) -> int:
        return FIRST_OVERRUN + len(self.overruns) + 1

    def read(self, report: Sequence[int]) -> SanitizerReport:
        race = self.summary_words - 1
        indices = zip(self.overruns, report[FIRST_OVERRUN:race], strict=True)
        return SanitizerReport(
            loops_cut=bool(report[LOOPS_CUT]),
            overruns={overrun: index for overrun, index in indices if index},
            race=self.shared_names[report[race] - 1] if report[race] else None,
        )


class FrontEnd(ABC, Generic[Code]):
    components: tuple[str, ...] = ()
    """The entries of the toolchain catalogue that it needs."""
    fixes_launch_shape = False
    """True if every kernel states its workgroup size and all of its local memory."""
    rewrites_text = False
    """True if its checked copies are made from the text. Macros can then keep a copy from compiling."""

    @abstractmethod
    def load(self, variant: Variant, deadline: float) -> Code: ...

    @abstractmethod
    def reflect(self, variant: Variant, deadline: float) -> KernelInterface | None:
        """Returns what the kernel takes, or None if only a driver can tell."""

    def inputs(self, variant: Variant) -> object | None:
        """Returns all that `load` depends on, as a cache key. None means that some of it cannot be seen."""
        return variant.inputs()

    def interface_of(self, code: Code) -> KernelInterface | None:
        """Returns the interface if it is known before any driver builds the code."""
        return None

    def spirv_of(self, variant: Variant, deadline: float) -> bytes | None:
        """Returns the module that a run folder keeps, for a language that becomes SPIR-V."""
        return None

    def why_no_kernel(self, path: Path, is_included: Callable[[Path], bool]) -> str | None:
        """Says why a file that has this language's suffix is left out of a folder's kernels."""
        return None

    def in_glsl_terms(self, text: str) -> str:
        """Renames the ids of a work-item to GLSL's or OpenCL's, from which a new case's sizes are guessed."""
        return text

    @abstractmethod
    def resizing(self, variant: Variant, size: Size) -> Variant | None:
        """Returns the source with this workgroup size declared, or None if it declares none."""

    @abstractmethod
    def uses_subgroups(self, code: Code, variant: Variant) -> bool: ...

    @abstractmethod
    def has_floats(self, code: Code) -> bool: ...

    @abstractmethod
    def with_errors(self, code: Code, variant: Variant, seed: int) -> Code | None:
        """Returns a copy whose built-in functions are as inexact as they may be. None if it calls none."""

    @abstractmethod
    def instrumented(self, code: Code, entry: str, sizes: BufferSizes | None) -> Instrumented[Code] | None:
        """Returns None if nothing can be checked. With no `sizes`, only llvmpipe's loop cap is checked."""


def front_end_of(source: PurePath) -> FrontEnd[Any]:
    module = import_module(f"isatool.{language_of(source).package}.front_end")
    return cast(FrontEnd[Any], module.FRONT_END)


def with_unused_scalars(interface: KernelInterface, variant: Variant) -> KernelInterface:
    """Marks the scalars that a C kernel never names. One of unknown size still needs a value."""
    if all(each.index is None or each.kind != "scalar" for each in interface.parameters):
        return interface
    given = " ".join([*variant.options.defines.values(), variant.options.cl_options])
    function = interface.function_name
    unused = unused_parameters(f"#define _ {given}\n{variant.whole_text}", function)
    parameters = (
        replace(each, used=False)
        if each.kind == "scalar" and each.name in unused and (each.dtype or each.size)
        else each
        for each in interface.parameters
    )
    return replace(interface, parameters=tuple(parameters))


def redeclared(variant: Variant, pattern: str, declaration: str) -> Variant | None:
    """Replaces the one declaration of a workgroup's size. Returns None if the text has none."""
    text = variant.own_text
    found = list(re.finditer(pattern, without_comments(text)))
    if not found:
        return None
    if len(found) > 1 or re.search(r"_id\s*=", found[0][0]):
        raise cannot_resize(variant)
    # The lines after it keep their numbers, for the compiler's messages.
    edited = text[: found[0].start()] + declaration + "\n" * found[0][0].count("\n") + text[found[0].end() :]
    return variant if edited == text else variant.with_text(edited)


def cannot_resize(variant: Variant) -> InputError:
    return InputError(
        f"--group-size needs {variant.path.name} to declare one size, once, and not by a specialisation "
        "constant. Sweep the define or the constant that sets it, with -D or --spec."
    )
