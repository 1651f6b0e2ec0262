"""Seeded checks of how memory, values and options become a case."""

import shlex
import tomllib
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from isatool.case.binding import pack
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface, Parameter
from isatool.case.model import Bytes, Scalar
from isatool.recording.case_text import case_text
from isatool.recording.model import Pipeline, RecordedDevice, RecordedLaunch, Span, blocks_of
from isatool.recording.opencl import _options

spans = st.builds(Span, st.integers(0, 1), st.integers(0, 2000), st.integers(1, 600), st.just(0), st.just(0))
SIZES = {"float16": 2, "float32": 4, "float64": 8, "int8": 1, "uint32": 4, "int64": 8, "uint64": 8}


@given(st.lists(spans, max_size=8))
def test_spans_share_a_block_if_they_share_a_byte(bound):
    blocks = blocks_of(RecordedLaunch((1,), None, dict(enumerate(bound)), set()))
    home = {span: block for block in blocks for span in block.spans}
    assert home.keys() == set(bound)
    for span, block in home.items():
        assert block.start <= span.start <= span.start + span.size <= block.start + block.size
        for other in bound:
            if other.allocation == span.allocation and span.start <= other.start < span.start + span.size:
                assert home[other] is block


@given(st.sampled_from(list(SIZES)), st.binary(min_size=8, max_size=8), st.text(max_size=20))
def test_any_value_and_any_name_come_back_as_they_were(dtype, data, name):
    data, parameter = data[: SIZES[dtype]], Parameter(name="value", kind="scalar", dtype=dtype, index=0)
    device = RecordedDevice(name + "!", "driver", False, None)
    pipeline = Pipeline("opencl", name, device, b"", BuildOptions())
    pipeline.interface = KernelInterface(entry="k", workgroup_size=None, parameters=(parameter,))
    document = tomllib.loads(case_text(pipeline, RecordedLaunch((1,), None, {"0": data}, set()), name, {}))
    value = document["arguments"]["value"]
    argument = Bytes(bytes.fromhex(value["bytes"])) if isinstance(value, dict) else Scalar((value,))
    assert (pack(argument, parameter), document["recording"]["device"]) == (data, device.name)


@given(
    st.dictionaries(
        st.from_regex(r"[A-Z]\w{0,5}", fullmatch=True).filter(str.isascii), st.text("a1 (),=", min_size=1)
    )
)
def test_defines_are_taken_out_of_the_build_options(defines):
    words = [
        "-cl-mad-enable",
        *(word for name, value in defines.items() for word in ("-D", f"{name}={value}")),
    ]
    options = _options(shlex.join([*words, "-Iheaders"]), "k", Path("/app"))
    assert (options.defines, options.cl_options) == (defines, "-cl-mad-enable")
    assert list(options.include_dirs) == [Path("/app/headers")]


def test_a_define_that_is_taken_back_is_left_out():
    assert _options("-DA -DB=2 -U A", "k", Path("/app")).defines == {"B": "2"}
