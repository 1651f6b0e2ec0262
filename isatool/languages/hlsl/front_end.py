"""From HLSL to a shader that a Vulkan driver can take."""

import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from isatool.base.registry import caveats
from isatool.case.build_options import BuildOptions, choose_entry
from isatool.case.c_tokens import Tokens
from isatool.case.steps import Size, in_3d
from isatool.case.variant import Variant, read_variant
from isatool.languages.glsl.front_end import request_for, run_shaderc
from isatool.languages.protocol import redeclared
from isatool.languages.spirv.front_end import SpirV
from isatool.languages.spirv.module import instructions

_SETTINGS = (
    ("source_language", 1),
    ("auto_bind_uniforms", 1),
    ("hlsl_io_mapping", 1),
    ("hlsl_offsets", 1),
    ("hlsl_16bit_types", 1),
)
# Direct3D numbers the s, t, b and u registers apart, and Vulkan would take t0 and u0 for one binding. The
# kinds are shaderc's sampler, texture and buffer.
_SHIFTS = tuple(("binding_base", kind, 1024 * kind) for kind in (1, 2, 3))
_IDS = {
    "sv_dispatchthreadid": "gl_GlobalInvocationID",
    "sv_groupid": "gl_WorkGroupID",
    "sv_groupthreadid": "gl_LocalInvocationID",
    "sv_groupindex": "gl_LocalInvocationIndex",
}
_SEMANTIC = re.compile(rf"(\w+)\s*:\s*({'|'.join(_IDS)})\b", re.IGNORECASE)
# shaderc declares the built-in variable again in each scope that calls one of these, which is invalid.
_LANE_QUERIES = ("WaveGetLaneCount", "WaveGetLaneIndex")
# The sum keeps shaderc from dropping the call where it is the argument of an intrinsic such as `exp2`.
_CALLED_ONCE = (
    "#line 0\nuint isatool_{0}() {{ return {0}(); }}\n#define {0}() (isatool_{0}() + 0u)\n#line 1\n"
)
_HEADER_BYTES = 20
_F_REM, _F_MOD = 140, 141
_GROUP_ARITHMETIC = range(349, 365)
_INCLUSIVE_SCAN, _EXCLUSIVE_SCAN = 1, 2


class Hlsl(SpirV):
    def module(self, variant: Variant, deadline: float, with_lines: bool = False) -> tuple[bytes, str]:
        request = request_for(variant)._replace(settings=_SETTINGS, has_pragma_once=True)
        text = run_shaderc(request._replace(only_preprocess=True), variant, deadline)[0]
        code = Tokens(text.decode(errors="replace"))
        entry = choose_entry([*dict.fromkeys(_entry_points(code))], variant.options, str(variant.path))
        words = {token.text for token in code.all}
        shifts = _SHIFTS if "register" in words else ()
        wrappers = "".join(_CALLED_ONCE.format(name) for name in _LANE_QUERIES if name in words)
        request = request._replace(text=wrappers + request.text, entry=entry, settings=_SETTINGS + shifts)
        spirv, warnings = run_shaderc(request._replace(with_lines=with_lines), variant, deadline)
        return _corrected(spirv), "\n".join([warnings, *caveats([variant.path])]).strip()

    def why_no_kernel(self, path: Path, is_included: Callable[[Path], bool]) -> str | None:
        if "numthreads" not in read_variant(path, BuildOptions()).whole_text.lower():
            return "a header or a graphics shader"
        return "a header" if is_included(path) else None

    def in_glsl_terms(self, text: str) -> str:
        for name, semantic in _SEMANTIC.findall(text):
            text = re.sub(rf"\b{name}\b", _IDS[semantic.lower()], text)
        return text

    def resizing(self, variant: Variant, size: Size) -> Variant | None:
        declaration = f"numthreads({', '.join(map(str, in_3d(size)))})"
        return redeclared(variant, r"(?i)\bnumthreads\s*\((?:[^()]|\([^()]*\))*\)", declaration)


def _corrected(spirv: bytes) -> bytes:
    """shaderc gives `WavePrefixSum`, `WavePrefixProduct` and `fmod` the meanings that GLSL has.

    In HLSL every scan leaves out the lane's own value, and a remainder has the sign of the dividend.
    """
    words: list[int] = []
    for op, operands in instructions(spirv):
        words.append((len(operands) + 1) << 16 | (_F_REM if op == _F_MOD else op))
        if op in _GROUP_ARITHMETIC and operands[3] == _INCLUSIVE_SCAN:
            words += (*operands[:3], _EXCLUSIVE_SCAN, *operands[4:])
        else:
            words += operands
    return spirv[:_HEADER_BYTES] + struct.pack(f"<{len(words)}I", *words)


def _entry_points(code: Tokens) -> Iterator[str]:
    """Yields the functions that have `[numthreads]`. Other attributes may stand between."""
    for start in (at for at, token in enumerate(code.all) if token.text.lower() == "numthreads"):
        at = start - 1
        while code.text(at) == "[" and at in code.partners:
            at = code.partners[at] + 1
        while code.text(at).isidentifier() and code.text(at + 1) != "(":
            at += 1
        if at > start and code.text(at).isidentifier():
            yield code.text(at)


FRONT_END = Hlsl()
