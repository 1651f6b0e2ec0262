"""A shader's specialisation constants, which a user or a case may give by id or by name."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from isatool.base.errors import InputError
from isatool.base.registry import language_of
from isatool.base.spelling import suggestion
from isatool.case.interface import SpecConstant
from isatool.case.model import Side
from isatool.case.variant import variant_of
from isatool.languages.spirv.constants import overridden
from isatool.languages.spirv.front_end import shader_of
from isatool.results.sweep import SPEC


@dataclass(frozen=True)
class Constants:
    by_id: dict[int, SpecConstant]
    """It is empty for a source that is no shader, or that does not compile."""
    in_case: tuple[str, ...] = ()
    """The ids and names under which the case sets constants."""

    def find(self, key: str) -> SpecConstant | None:
        if key.isdecimal():
            return self.by_id.get(int(key))
        return next((each for each in self.by_id.values() if each.name == key), None)

    def key_in_case(self, key: str) -> str:
        """Returns the id or name under which the case sets the constant, if it does."""
        constant = self.find(key)
        return next((own for own in self.in_case if constant and self.find(own) == constant), key)

    def axis_names(self, keys: Iterable[str]) -> dict[str, str]:
        """Returns, by axis, the names of the constants that are given by id. A stripped module has none."""
        found = {key: self.find(key) for key in keys if key.isdecimal()}
        return {SPEC + key: SPEC + each.name for key, each in found.items() if each and each.name}

    def are_unchanged(self, spec: Mapping[str, str]) -> bool:
        """True if the values are those that the constants have already."""
        found = ((self.find(key), text) for key, text in spec.items())
        with suppress(InputError):
            return all(overridden(each, text).value == each.value for each, text in found if each)
        return False

    def describe(self, key: str) -> str:
        constant = self.find(key)
        return f"{constant.name} (id {constant.id})" if constant and constant.name else key


def constants_of(side: Side, deadline: float, swept: Sequence[str] = ()) -> Constants:
    """Raises if the source compiles and lacks one of the `swept` constants."""
    found = None
    if "--spec" in language_of(side.source).flags:
        # If it does not compile, each row will say why.
        with suppress(InputError):
            found = shader_of(variant_of(side), deadline).interface.spec_constants
    # Constants may share an id, and then perhaps only one of them has a name.
    named_last = sorted(found or (), key=lambda each: (each.id, bool(each.name)))
    constants = Constants({each.id: each for each in named_last}, tuple(side.options.spec))
    names = [each.name for each in named_last if each.name]
    for key in swept if found is not None else ():
        if not constants.find(key) and key not in names:
            known = ", ".join(constants.describe(str(each)) for each in constants.by_id) or "none"
            hint = suggestion(key, names) if names and not key.isdecimal() else f"Known: {known}."
            raise InputError(f"{side.source.name} has no specialisation constant {key}. {hint}")
    for first, second in combinations(swept, 2):
        if constants.find(first) and constants.find(first) == constants.find(second):
            raise InputError(f"--spec {first} and --spec {second} are the same constant.")
    return constants
