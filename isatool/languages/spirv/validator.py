"""What spirv-val says of a module, through the copy of SPIRV-Tools in libshaderc."""

import ctypes
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_void_p

_MOST_CHARACTERS = 1000


class _Binary(Structure):
    _fields_ = (("code", c_char_p), ("words", c_size_t))


class _Diagnostic(Structure):
    _fields_ = (("position", c_size_t * 3), ("error", c_char_p))


def first_fault(library: str, spirv: bytes) -> str:
    """Returns "" for a valid module. Scalar block layouts pass, since isatool enables them."""
    tools = ctypes.CDLL(library)
    tools.spvContextCreate.restype = tools.spvValidatorOptionsCreate.restype = c_void_p
    target = c_int()
    tools.spvParseTargetEnv(b"vulkan1.3", byref(target))
    context, options = c_void_p(tools.spvContextCreate(target)), c_void_p(tools.spvValidatorOptionsCreate())
    tools.spvValidatorOptionsSetScalarBlockLayout(options, True)
    tools.spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, True)
    diagnostic = POINTER(_Diagnostic)()
    failed = tools.spvValidateWithOptions(
        context, options, byref(_Binary(spirv, len(spirv) // 4)), byref(diagnostic)
    )
    fault: bytes = diagnostic.contents.error if failed and diagnostic else b""
    tools.spvDiagnosticDestroy(diagnostic)
    tools.spvValidatorOptionsDestroy(options)
    tools.spvContextDestroy(context)
    return fault.decode(errors="replace").strip()[:_MOST_CHARACTERS]
