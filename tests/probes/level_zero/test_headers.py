import ctypes

import pytest

from isatool.probes.backends.level_zero import types
from isatool.probes.backends.level_zero.loader import SIGNATURES
from tests.probes.made_up.c_facts import function_facts, struct_facts, untrue
from tests.probes.made_up.rig import LEVEL_ZERO_LOADERS, headers

HEADER = "level_zero/ze_api.h"
STRUCTS = [
    each
    for each in vars(types).values()
    if isinstance(each, type)
    and issubclass(each, ctypes.Structure)
    and each not in (types.Tagged, ctypes.Structure)
]


def facts(component):
    yield from (f"{name} == {value}" for name, value in vars(types).items() if name.startswith("ZE_"))
    yield from (f"ZE_RESULT_ERROR_{result.name} == {result.value}" for result in types.ZeResult)
    yield f"ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 == {types.DeviceProperties.STYPE_1_2}"
    for struct in STRUCTS:
        yield from struct_facts(struct)
        if issubclass(struct, types.Tagged):
            yield f"ZE_STRUCTURE_TYPE_{struct.__doc__[3:-2].upper()} == {struct().stype}"
    text = (headers(component) / HEADER).read_text()
    for name, arguments in SIGNATURES.items():
        yield from function_facts(text, name, arguments)


@pytest.mark.parametrize("component", LEVEL_ZERO_LOADERS)
def test_every_struct_constant_and_signature_is_the_headers(component):
    assert untrue(facts(component), component, [HEADER]) == ""


def test_two_fields_in_the_wrong_order_would_be_caught():
    class Swapped(ctypes.Structure):
        """ze_pci_speed_ext_t"""

        _fields_ = (
            ("width", ctypes.c_int32),
            ("genVersion", ctypes.c_int32),
            ("maxBandwidth", ctypes.c_int64),
        )

    assert "genVersion" in untrue(struct_facts(Swapped), LEVEL_ZERO_LOADERS[0], [HEADER])
