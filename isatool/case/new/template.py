"""The text of a new case, from what its kernels take."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from isatool.base.registry import language_of
from isatool.case.arguments import IMAGE_FORMATS, WIDE_FILL
from isatool.case.binding import Slot
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface, SpecConstant
from isatool.case.new.pairing import Arguments, LaunchArguments, pair_up
from isatool.case.new.placeholders import GuessedShape, Placeholders
from isatool.case.value_types import bits_of
from isatool.results.finding import SideName

_SIZE_NAMES = ("N", "SIZE", "CASE_SIZE", "ISATOOL_SIZE")
# By the dimensions of the launch. Many devices take only 65,535 workgroups in each.
_SIZES = {1: 2**16, 2: 1024, 3: 128}
_WORKGROUP_GUESS = 64
_GROUP_GUESSES = {1: [256], 2: [16, 16], 3: [8, 8, 4]}
_NO_GROUP_SIZE = "the source does not say, so set the size that the application launches with"
_STRUCT_GUESS = 16
_BELOW_THE_LAUNCH = "below the launch's size, to test the bound; outputs keep their fill past it"
_AXES = {
    2: r"get_(global|group)_id\(1\)|gl_(GlobalInvocation|WorkGroup)ID\.x?y",
    3: r"get_(global|group)_id\(2\)|gl_(GlobalInvocation|WorkGroup)ID\.(xy)?z",
}
_SAMPLED_FORMATS = {"int32": "rgba32i", "uint32": "rgba32ui"}


@dataclass(frozen=True)
class NewKernel:
    side: SideName
    source: Path
    """The path as the case file will spell it. The include folders are spelled likewise."""
    options: BuildOptions
    interface: KernelInterface
    code: str
    """The text of the source and of what it includes."""
    driver_picks_group_size: bool


def case_text(kernels: Sequence[NewKernel], name: str) -> tuple[str, list[str]]:
    """Returns the case file, and a note for each value that had to be guessed."""
    arguments: Arguments = {}
    mappings = {kernel.side: pair_up(kernel.interface, arguments) for kernel in kernels}
    defines = dict(
        item for item in kernels[0].options.defines.items() if item in kernels[-1].options.defines.items()
    )
    numeric = {key: value for key, value in defines.items() if re.fullmatch(r"0|-?[1-9]\d*", value)}
    # A parameter is a define, so it must not be a word that the sources use.
    words = {word for kernel in kernels for word in re.findall(r"\w+", kernel.code)}
    size = next((each for each in _SIZE_NAMES if each not in words | defines.keys()), _SIZE_NAMES[-1])
    dimensions = _dimensions(kernels, arguments)
    macros = "".join(f"#define {key} {value}\n" for key, value in numeric.items())
    values = Placeholders(arguments, [macros + kernel.code for kernel in kernels if kernel.code], size)
    group_size = next(filter(None, (kernel.interface.workgroup_size for kernel in kernels)), ())
    shapes = {key: values.shape(key, dimensions, group_size) for key in arguments}
    lines = [
        f"# Set the sizes, then run: isatool compare {name}",
        "format = 1",
        f'# flops = "2 * {size}"  # the work of one run gives GFLOP/s, and `bytes` gives GB/s',
        "",
        "[parameters]  # also passed to the compilers as defines; -D overrides them",
        f"{size} = {_SIZES[max([dimensions, *(shape.axes for shape in shapes.values())])]}",
        *(f"{key} = {value}" for key, value in numeric.items()),
    ]
    for kernel in kernels:
        lines += ["", *_side_lines(kernel, numeric, mappings[kernel.side])]
    lines += ["", "[launch]", f"items = {inline_toml([size] * dimensions)}  # work-items, not groups"]
    lacks_size = not group_size and not all(kernel.driver_picks_group_size for kernel in kernels)
    lines += [f"group_size = {inline_toml(_GROUP_GUESSES[dimensions])}  # {_NO_GROUP_SIZE}"] * lacks_size
    lines += ["", '[arguments]  # inputs are random; check an output against numpy with expect = "a + b"']
    notes = [
        f"{each.name}: the array's length is not in the source. Set its list in launch.arguments."
        for kernel in kernels
        for each in kernel.interface.parameters
        if each.count is None and each.name in mappings[kernel.side]
    ]
    notes += [f"group_size: {_NO_GROUP_SIZE}."] * lacks_size
    outputs = _outputs(arguments)
    for key, slots in arguments.items():
        entry, guess = _entry(key, slots, values, shapes[key], key in outputs)
        remark = guess or _BELOW_THE_LAUNCH * (key in values.guards)
        lines.append(f"{toml_key(key)} = {entry}" + (f"  # {remark}" if remark else ""))
        notes += [f"{key}: {guess}."] if guess else []
    return "\n".join(lines) + "\n", notes


def _dimensions(kernels: Sequence[NewKernel], arguments: Arguments) -> int:
    sizes = [kernel.interface.workgroup_size or (1, 1, 1) for kernel in kernels]
    used = [axis + 1 for size in sizes for axis in range(3) if size[axis] > 1]
    # Shaders often fold a long 1D range into three axes, so the side that reads the fewest decides.
    used.append(min(map(_axes_read, kernels)))
    return max([*used, *(2 for slots in arguments.values() if slots[0].family == "image")])


def _axes_read(kernel: NewKernel) -> int:
    """Returns how many axes of its id the kernel reads. Other kernels in the file may read more."""
    code, entry = kernel.code, re.escape(kernel.interface.entry)
    body = re.search(rf"\bvoid\s+{entry}\s*\(.*?\n\}}", code, re.DOTALL)
    if body and re.search(r"get_(global|group)_id", body[0]):
        code = body[0]
    return max((axis for axis, pattern in _AXES.items() if re.search(pattern, code)), default=1)


def _side_lines(kernel: NewKernel, parameters: dict[str, str], mapping: LaunchArguments) -> Iterator[str]:
    options, flags = kernel.options, language_of(kernel.source).flags
    settings = {
        "source": str(kernel.source),
        "entry": None if kernel.interface.entry == "main" else kernel.interface.entry,
        "defines": {key: value for key, value in options.defines.items() if key not in parameters},
        "include_dirs": list(map(str, options.include_dirs)),
        "spec": "--spec" in flags and options.spec | _sizes(kernel.interface),
        "simd": options.simd,
        "robust": "--robust" in flags and options.robust,
        "cl_options": "--cl-options" in flags and options.cl_options,
    }
    yield f"[{kernel.side}]"
    yield from (f"{key} = {inline_toml(value)}" for key, value in settings.items() if value)
    unset = (each for each in kernel.interface.spec_constants if not each.overridden)
    sized = _sizes(kernel.interface)
    if defaults := {_name(each): each.value for each in unset if _name(each) not in sized}:
        lead = "also in spec, at their defaults:" if settings["spec"] else "spec ="
        yield f"# {lead} {inline_toml(defaults)}"
    if mapping:
        lists = any(isinstance(each, list) for each in mapping.values())
        remark = "a list has an argument for each descriptor" if lists else "paired by order"
        yield f"launch.arguments = {inline_toml(mapping)}  # {remark}"


def _sizes(interface: KernelInterface) -> dict[str, object]:
    """Proposes spec constants for a workgroup that would be 1x1x1. With no default, x is guessed."""
    unset = interface.unset_sizes
    sizes: dict[str, object] = {_name(each): each.value for each in unset if each.value != 1}
    return sizes or {_name(each): _WORKGROUP_GUESS for each in unset[:1]}


def _name(constant: SpecConstant) -> str:
    return constant.name or str(constant.id)


def _outputs(arguments: Arguments) -> list[str]:
    """Returns the arrays that are declared as outputs. Any other array that changes is compared too."""
    arrays = {key: slots for key, slots in arguments.items() if slots[0].family in ("buffer", "image")}
    written = [key for key, slots in arrays.items() if all(slot.parameter.writable for slot in slots)]
    if len(written) < len(arrays) and len(written) == 1:
        return written
    return [key for key in written if not all(slot.parameter.readable for slot in arrays[key])]


def _entry(
    key: str, slots: list[Slot], values: Placeholders, guessed: GuessedShape, output: bool
) -> tuple[str, str]:
    """Returns an argument's TOML value, and a note on what was guessed."""
    typed = [slot.member or slot.parameter for slot in slots]
    # OpenCL kernels often take `char *` and cast it, so any other type says more.
    known = min((each for each in typed if each.dtype), key=lambda each: each.dtype == "int8", default=None)
    element, lanes = (str(known.dtype), known.lanes) if known else ("float32", 1)
    guess = "" if known else "the type could not be reflected"
    # With a fill, an output need not be written whole, as it is not beyond a bound.
    contents: dict[str, object] = {"output": True, "fill": "random"} if output else {}
    match slots[0].family:
        case "sampler":
            return '{ sampler = "nearest" }', "set the filter that the kernel expects"
        case "local memory size":
            return "{ local = 4096 }", "set the size in bytes"
        case "number":
            guess = "it picks a branch, and only that one is checked" if key in values.flags else guess
            value = values.scalars[key] if len(values.scalars[key]) > 1 else values.scalars[key][0]
            is_typedef = known is None or any(slot.parameter.type_name for slot in slots)
            return inline_toml(
                {"type": element if known else "int32", "value": value} if is_typedef else value
            ), guess
        case "image":
            declared = next(
                (s.parameter.image_format for s in slots if s.parameter.image_format in IMAGE_FORMATS), None
            )
            image = declared or _SAMPLED_FORMATS.get(element, "rgba32f")
            if not IMAGE_FORMATS[image].type.startswith("float"):
                contents["fill"] = WIDE_FILL
            text = inline_toml({"image": image, "shape": [guessed.extent] * 2, **contents})
            return text, "" if declared else "the format is not in the source"
    fill, fill_guess = values.fill(key, element)
    shape: list[object] = [*[guessed.extent] * guessed.axes, *[guessed.each] * (guessed.each > 1)]
    lanes = 4 if lanes == 3 else lanes
    # An element of a shader's array may be a struct, or be padded. OpenCL does not tell a struct's size.
    strides = [each.stride or 0 for slot in slots for each in slot.parameter.members if each.count is None]
    unknown = _STRUCT_GUESS if known is None and not strides else 0
    lanes = max(lanes, unknown, max(strides, default=0) // (bits_of(element) // 8))
    shape += [lanes] * (lanes > 1)
    # Many devices bind only 64 KiB to a uniform block, whose size is fixed anyway.
    if sizes := [slot.parameter.size or 0 for slot in slots if slot.parameter.kind == "uniform_buffer"]:
        shape = [-(-max(sizes) // (bits_of(element) // 8))]
    return inline_toml({"type": element, "shape": shape, **contents, **fill}), guess or fill_guess


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else inline_toml(name)


def inline_toml(value: object) -> str:
    """Writes a value on one line, as TOML writers will not. JSON's text is TOML's too, but for DEL."""
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_key(key)} = {inline_toml(item)}" for key, item in value.items()) + " }"
        )
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
