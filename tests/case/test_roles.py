import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.case.new.roles import Roles

ID = "int i = get_global_id(0);"


def roles(code, name):
    return Roles(f"void k(global float *x, global int *v) {{ {ID} {code} }}").of(
        {name, f".{name}"}, {"x", "v"}
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x[v[i]] = 1;", {"index"}),
        ("int a = v[i], b = 2; int c = a + 1; x[c] = b;", {"index"}),
        ("global float *row = x + v[i]; *row = 1;", {"index"}),
        ("x[i] = vload4(v[i], x).x;", {"index"}),
        ("x[i] = imageLoad(picture, ivec2(v[i], 0)).r;", {"index"}),
        ("\n#define AT(j) x[j]\n AT(v[i]) = 1;", {"index"}),
        ("} float at(int j) { return x[j]; } void f() { at(v[i]);", {"index"}),
        ("} int first() { return v[0]; } void f() { x[first()] = 1;", {"index"}),
        ("x[v[i] & 255] = 1;", {"masked-index"}),
        ("uint bin = v[i] % 10; x[bin] = 1;", {"modular-index"}),
        ("x[v[i] + i % 4] = 1;", {"index"}),
        ("x[v[i] << 8 | i & 255] = 1;", {"index"}),
        ("for (int j = 0; j < v[i]; j++) s += 1;", {"loop"}),
        ("x[i] = 1 << v[i];", {"shift"}),
        ("x[i] = 7 / v[i] + 1;", {"divisor"}),
        ("x[i] = v[i] >> 8;", set()),
        ("x[i] = v[i] / 3; // x[v[i]]", set()),
        ("x[v[i] > 0 ? i : 0] = 1;", set()),
        ("vstore4(v[i], i, x);", set()),
    ],
)
def test_roles_of_a_buffers_values(code, expected):
    assert roles(code, "v") - {"guard"} == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if (i >= n) return;", {"guard"}),
        ("if (i < p.n && x[i] > 0) x[i] = 0;", {"guard"}),
        ("if (v[i] < n) x[i] = 0;", set()),
        ("x[i * n] = 0;", {"index", "stride"}),
        ("int row = (n + 1) * i; x[row] = 0;", {"index", "stride"}),
        ("x[2 * i + n] = 0;", {"index"}),
        ("x[4 * (i + n)] = 0;", {"index"}),
        ("if (n) x[i] = 0;", {"flag"}),
        ("x[i] = n ? 1 : 2;", {"flag"}),
        ("x[i] *= n;", set()),
        ("for (int j = 0; j < n; j++) x[i] += 1;", {"loop"}),
        ("for (int j = i; j < n; j += 64) x[j] += 1;", {"loop", "guard"}),
    ],
)
def test_roles_of_a_scalar(code, expected):
    assert roles(code, "n") == expected


def test_a_stride_belongs_to_the_buffer_that_it_indexes():
    reading = Roles(
        "void k(global float *a, global float *z) { global float *row = a + i * n; z[i] = row[0]; }"
    )
    assert [len(list(reading.products_in(reading.indices_into({name})))) for name in "az"] == [2, 0]


@given(st.lists(st.sampled_from([*"()[]{};,=*&%<?:+xvin", "+=", "if", "for", "else", "return", "vload4"])))
def test_any_tokens_are_read(tokens):
    assert Roles(" ".join(tokens)).of({"absent"}, set()) == set()


@pytest.mark.parametrize("piece", ["(", "{", "a = ", "a += ", "if (a) ", "a, "])
def test_depth_does_not_overflow_the_stack(piece):
    assert "index" in Roles("x[n]; " + piece * 3000 + "1").of({"n"}, set())
