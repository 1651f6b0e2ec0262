"""`--where`: the conditions that a setting must meet in order to be built."""

import ast
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from math import prod
from typing import Any

from isatool.base.errors import InputError
from isatool.base.spelling import suggestion
from isatool.case.build_options import BuildOptions
from isatool.case.expression import CONSTANTS, Interpreter
from isatool.case.interface import SpecConstant
from isatool.case.load import with_overrides
from isatool.case.model import Case, Number
from isatool.case.side import read_parameters
from isatool.case.steps import Size, in_3d
from isatool.case.variant import variant_of
from isatool.engine.launch import launch_shape_before_building
from isatool.engine.reflection import interface_of
from isatool.languages.spirv.constants import overridden
from isatool.report.view.sheets.wording import setting_label
from isatool.results.finding import SideName
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, TARGET, TOOLCHAIN
from isatool.workflows.sweep.axes import Axes, Setting, defines_in, size_of, spec_in
from isatool.workflows.sweep.constants import Constants, constants_of

Value = Number | str | None
"""None is a value that is not known before the build, such as the width that the compiler will choose."""
_Items = tuple[tuple[str, str], ...]

_C_NUMBER = re.compile(r"([-+]?(?:0x[0-9a-f]+|[\d.]+(?:e[-+]?\d+)?))[ulfh]*", re.ASCII | re.IGNORECASE)


class _Undecided(Exception):
    """The condition needs a value that is not known."""


class _ConditionInterpreter(Interpreter):
    """Adds logic, chained comparisons, `in` and quoted text. A name is worked out only when it is needed."""

    def __init__(self, value_of_name: Callable[[str], Value]) -> None:
        super().__init__({})
        self._value_of_name = value_of_name

    def visit(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name not in CONSTANTS:
                if (value := self._value_of_name(name)) is None:
                    raise _Undecided
                return value
            case ast.Constant(str() as text):
                return text
            case ast.UnaryOp(ast.Not(), operand):
                return not self.value_of(operand)
            case ast.BoolOp(kind, operands):
                return self._first(isinstance(kind, ast.Or), operands)
            case ast.Compare(left, [_, _, *_] as kinds, rights):
                steps = zip(kinds, pairwise([left, *rights]), strict=True)
                return self._first(False, [ast.Compare(one, [kind], [other]) for kind, (one, other) in steps])
            case ast.Compare(left, [ast.In() | ast.NotIn() as kind], [ast.Tuple(parts) | ast.List(parts)]):
                return (self.value_of(left) in map(self.value_of, parts)) == isinstance(kind, ast.In)
            case ast.BinOp(left, kind, right):
                # Python would repeat or format a text, where C would multiply or divide.
                operands = [ast.Constant(self._number(each)) for each in (left, right)]
                return super().visit(ast.BinOp(operands[0], kind, operands[1]))
        return super().visit(node)

    def _number(self, node: ast.expr) -> Any:
        if isinstance(value := self.value_of(node), str):
            raise TypeError(f"{value!r} is not a number.")
        return value

    def _first(self, decisive: bool, operands: Sequence[ast.expr]) -> bool:
        """One operand settles `and` or `or`, even if an earlier one is undecided."""
        undecided, depth = False, self._depth
        for operand in operands:
            try:
                if bool(self.value_of(operand)) == decisive:
                    return decisive
            except _Undecided:
                undecided, self._depth = True, depth
        if undecided:
            raise _Undecided
        return not decisive


class Conditions:
    def __init__(
        self,
        texts: Sequence[str],
        case: Case,
        side: SideName,
        axes: Axes,
        constants: Constants,
        deadline: float,
    ) -> None:
        self.texts = list(texts)
        self._case, self._side, self._constants, self._deadline = case, side, constants, deadline
        # Many settings share their defines, and only the first of them pays for reflection.
        self._parameters = cache(self._parameters_with)
        self._constants_with = cache(self._reflected_constants)
        self._group_size = cache(self._declared_group_size)
        self._names = self._readers(axes)
        for text in texts:
            self._require_known_names(text)

    def allow(self, setting: Setting) -> bool:
        """A condition that cannot be decided before the build leaves the setting in."""
        for text in self.texts:
            interpreter = _ConditionInterpreter(lambda name: self._names[name](setting))
            try:
                if not interpreter.evaluate(text, "--where"):
                    return False
            except _Undecided:
                continue
            except InputError as error:
                label = setting_label(setting, self._constants.axis_names(spec_in(setting)))
                raise InputError(f"{str(error).rstrip('.')}. The setting is {label}.") from None
        return True

    def _readers(self, axes: Axes) -> dict[str, Callable[[Setting], Value]]:
        """Returns how to get each name's value. The kernel's own names hide the built-in ones."""
        names: dict[str, Callable[[Setting], Value]] = {SIMD: self._width}
        names["group_size"] = partial(self._lanes, range(3))
        for at, letter in enumerate("xyz"):
            names[f"group_size_{letter}"] = partial(self._lanes, [at])
        for axis in axes.keys() & {TARGET, TOOLCHAIN}:
            names[axis] = partial(_on_axis, axis)
        for constant in self._constants.by_id.values():
            for name in filter(None, [constant.name, f"spec_{constant.id}"]):
                names[name] = partial(self._constant, constant)
        for name in [*self._case.sides[self._side].options.defines, *defines_in(dict.fromkeys(axes, ""))]:
            names[name] = partial(self._define, name)
        return names

    def _require_known_names(self, text: str) -> None:
        """Evaluation would not reach a mistyped name behind an `and` or an `or`."""
        try:
            nodes = list(ast.walk(ast.parse(" ".join(text.split()), mode="eval")))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"--where: cannot read {text[:200]!r}. Write a condition as in Python, with ==, and, or and "
                "not, such as 'N % ROWS == 0 and ROWS <= 8'."
            ) from None
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        for name in (node.id for node in nodes if isinstance(node, ast.Name) and node not in called):
            if name not in self._names and name not in CONSTANTS:
                raise InputError(f"--where: {name!r} is not known. {suggestion(name, self._names)}")

    def _define(self, name: str, setting: Setting) -> Value:
        side = self._case.sides[self._side]
        if name in side.parameters:
            return self._parameters(tuple(defines_in(setting).items()))[name]
        text = setting.get(name, side.options.defines.get(name))
        return None if text is None else _as_number(text)

    def _parameters_with(self, defines: _Items) -> dict[str, Number]:
        """A parameter may be derived from one that is swept."""
        document, given = self._case.document, self._case.overrides.for_side(self._side).defines
        own = getattr(document, self._side).get("parameters", {})
        return read_parameters(document.parameters, own | given | dict(defines))

    def _constant(self, constant: SpecConstant, setting: Setting) -> Value:
        for key, text in spec_in(setting).items():
            if self._constants.find(key) == constant:
                return overridden(constant, text).value
        found = self._constants_with(tuple(defines_in(setting).items())).get(constant.id)
        return found.value if found else None

    def _reflected_constants(self, defines: _Items) -> dict[int, SpecConstant]:
        """A constant's default may be a define, and the case may derive its value from a parameter."""
        with suppress(InputError):
            return constants_of(self._case_with(defines).sides[self._side], self._deadline).by_id
        return {}

    def _width(self, setting: Setting) -> Value:
        width = setting.get(SIMD, AUTO)
        return self._case.sides[self._side].options.simd if width == AUTO else int(width)

    def _lanes(self, dimensions: Sequence[int], setting: Setting) -> Value:
        if GROUP_SIZE in setting:
            size: Size | None = size_of(setting[GROUP_SIZE])
        else:
            defines = tuple(defines_in(setting).items())
            constants = Constants(self._constants_with(defines))
            found = ((item, constants.find(item[0])) for item in spec_in(setting).items())
            size = self._group_size(
                defines, tuple(item for item, each in found if each and each.sizes_workgroup)
            )
        return prod(in_3d(size)[at] for at in dimensions) if size else None

    def _declared_group_size(self, defines: _Items, spec: _Items) -> Size | None:
        try:
            case = self._case_with(defines, spec)
            fixed = interface_of(variant_of(case.sides[self._side]), self._deadline).workgroup_size
        except InputError:
            return None  # The setting's row will say why it does not compile.
        if size := fixed or launch_shape_before_building(case, self._side, self._deadline).group_size:
            return size
        raise ValueError(f"neither {case.sides[self._side].source.name} nor a launch gives a workgroup size.")

    def _case_with(self, defines: _Items, spec: _Items = ()) -> Case:
        changes = BuildOptions(defines=dict(defines), spec=dict(spec))
        return with_overrides(self._case, self._case.overrides.overridden_by(changes))


def _on_axis(axis: str, setting: Setting) -> Value:
    return setting.get(axis)


def _as_number(text: str) -> Value:
    """Reads a number as C writes it, such as `64u` or `0.5f`. Anything else, such as a type, stays text."""
    if match := _C_NUMBER.fullmatch(text):
        for read in (partial(int, base=0), partial(int, base=8), float):
            with suppress(ValueError):
                return read(match[1])
    return {"true": True, "false": False}.get(text, text)
