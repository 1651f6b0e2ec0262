import contextlib
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.load import bare_case, load_case, mirrored
from isatool.case.model import Scalar

SIZES = """
    [parameters]
    N = 64
    HALF = "N // 2"
    [cpu_parameters]
    N = 16
    [launch]
    items = ["HALF", 2]
    [arguments]
    x = { type = "float32", shape = ["N"] }
    n = "N - 1"
"""


def test_a_define_overrides_a_parameter_and_all_that_derives_from_it(write_case):
    case = load_case(write_case(SIZES, top='flops = "N * N"'), BuildOptions(defines={"N": "2**3", "X": "a"}))
    assert case.parameters == {"N": 8, "HALF": 4}
    assert case.left.flops == 64
    assert case.right.options.defines == {"N": "8", "HALF": "4", "X": "a"}
    assert case.left.launches[0].size == (4, 2)
    assert case.left.arguments["n"] == Scalar((7,))
    assert case.on_cpu.parameters["N"] == 8


def test_cpu_parameters_change_only_the_cpu_variant(write_case):
    case = load_case(write_case(SIZES))
    assert (case.left.arrays["x"].shape, case.on_cpu.left.arrays["x"].shape) == ((64,), (16,))


def test_a_side_overrides_parameters_launch_and_arguments(write_case):
    right = 'parameters = { HALF = 8 }\nlaunch.groups = "HALF"\narguments.n = 5\nspec = { 0 = "HALF + 1" }'
    case = load_case(write_case(SIZES, right=right))
    assert (case.left.launches[0].size, case.left.launches[0].in_groups) == ((32, 2), False)
    assert (case.right.launches[0].size, case.right.launches[0].in_groups) == ((8,), True)
    assert (case.left.arguments["n"].values, case.right.arguments["n"].values) == ((63,), (5,))
    assert case.right.options.spec == {"0": "9"}


def test_each_side_has_the_work_of_its_own_parameters(write_case):
    case = load_case(write_case(SIZES, top='bytes = "4 * N"', right="parameters.N = 32"))
    assert (case.left.traffic_bytes, case.right.traffic_bytes) == (256, 128)


def test_a_mirrored_case_has_one_side_twice(write_case):
    case = load_case(write_case(SIZES), BuildOptions(simd=8))
    twice = mirrored(case, "right")
    assert twice.left == twice.right == case.right
    assert twice.on_cpu.left == case.on_cpu.right


def test_bare_sources_can_be_compiled_but_not_run(write_case):
    folder = write_case().parent
    case = bare_case(folder / "k.cl", folder / "k.comp", BuildOptions(entry="f"))
    assert (case.name, case.runnable, case.left.options.entry, case.right.api) == ("k", False, "f", "vulkan")
    with pytest.raises(InputError, match="no file"):
        bare_case(folder / "k.cl", folder / "absent.comp")


def test_entry_picks_the_listed_launch_of_a_sequence(write_case):
    path = write_case('[[launch]]\nitems = 1\nentry = "one"\n[[launch]]\nitems = 1\nentry = "two"')
    assert load_case(path).left.options.entry == "one"
    case = load_case(path, BuildOptions(entry="two"))
    assert [launch.options.entry for launch in case.left.launches] == ["one", "two"]
    assert (case.left.listed, case.left.options.entry, case.right.options.entry) == (1, "two", None)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"top": "flop = 1"}, "'flop'.*'flops'"),
        ({"left": "tolchain = 'x'"}, "'left.tolchain'.*'toolchain'"),
        ({"right": "launch.item = 1"}, "'right.launch.item'.*'items'"),
        ({"text": "[[launch]]\nitems=1\n[[launch]]\ngroup=1"}, r"'launch\[2\].group'.*'groups'"),
        ({"text": "[arguments]\nx = {type='float32', shap=1}"}, "'arguments.x.shap'.*'shape'"),
        ({"text": "[arguments]\nx = {imag='r8', shape=[1,1]}"}, "mean 'image'"),
        ({"text": "[arguments]\nx = {type='float', shape=1}"}, "arguments.x.type: 'float'"),
        ({"text": "[arguments]\nx = {type='int8'}"}, "arguments.x.shape is missing"),
        ({"text": "[arguments]\nx = {type='int8', shape=1, fill='randm'}"}, "mean 'random'"),
        ({"text": "[arguments]\nx = {type='int8', shape='2**32'}"}, "more than the limit"),
        ({"text": "[arguments]\nx = {type='int8', shape='3 / 2'}"}, "1.5.*whole"),
        ({"text": "[arguments]\nx = {type='int8', shape=1, fill='a.npy'}"}, "there is no file"),
        ({"text": "[parameters]\nROWS = 1\n[launch]\nitems = 'ROW'"}, "mean 'ROWS'"),
        ({"text": "[parameters]\nROWS = 1\n[cpu_parameters]\nrows = 2"}, "mean 'ROWS'"),
        ({"text": "[parameters]\nN = 1", "left": "defines.N = 2"}, "N is a parameter"),
        ({"text": "[launch]\nitems = 1\ngroups = 1"}, "either `items`"),
        ({"text": "[launch]\nitems = 1\ndefines.A = 1", "left": "launch.defines = 3"}, "left.launch.defines"),
        ({"text": "[launch]\nitems = 1\nsource = 'k.cl'"}, "cannot mix APIs"),
        ({"text": "[launch"}, "not valid TOML"),
        ({"top": "seed =\xa01"}, r"'seed =\\xa01'"),
        ({"top": "#" * 300_000}, "at most 256 KiB"),
        ({"top": "a = " + "[" * 5000}, "not valid TOML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(write_case, parts, message):
    path = write_case(**parts)
    with pytest.raises(InputError, match=message) as error:
        load_case(path)
    assert str(path) in str(error.value)


def test_a_newer_format_is_refused_before_its_keys_are_judged(tmp_path):
    (tmp_path / "new.toml").write_text("format = 3\nnovelty = 1")
    with pytest.raises(InputError, match="reads format = 1 and 2, not 3"):
        load_case(tmp_path / "new.toml")


def test_a_misspelt_name_suggests_a_bundled_case():
    with pytest.raises(InputError, match="mean 'matmul'"):
        load_case("matmull")


def test_a_file_saved_on_windows_reads_the_same(write_case):
    path = write_case(SIZES)
    plain = load_case(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_case(path) == plain


def test_loading_every_bundled_case_needs_no_numpy():
    script = f"import sys, isatool.case.load as m; [m.load_case(n) for n in {list(bundled_cases())}]"
    check = "; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script + check]).returncode == 0


KEYS = (
    "type shape fill low high output expect rtol value local sampler image items groups source arguments spec"
)
VALUES = [
    "1",
    "-1",
    "1e999",
    "nan",
    "true",
    "'N'",
    "''",
    "[]",
    "[[1]]",
    "{}",
    "{a=1}",
    "'r8'",
    "'int8'",
    "1979-05-27",
]


def test_any_table_loads_or_gets_an_input_error(write_case):
    accepted = []

    @settings(max_examples=200)
    @given(
        st.sampled_from(
            ["[arguments.x]", "[launch]", "[left.launch]", "[parameters]", "[right.arguments.x]"]
        ),
        st.dictionaries(st.sampled_from(KEYS.split()), st.sampled_from(VALUES), max_size=4),
    )
    def attempt(heading, table):
        path = write_case("\n".join([heading, *(f"{key} = {value}" for key, value in table.items())]))
        with contextlib.suppress(InputError):
            assert load_case(path).sides.keys() == {"left", "right"}
            accepted.append(table)

    attempt()
    assert any(accepted)
