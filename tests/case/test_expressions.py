import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isatool.base.errors import InputError, TooLarge
from isatool.case import host_memory
from isatool.case.array_expression import ArrayInterpreter
from isatool.case.expression import number

X = np.arange(12, dtype=np.float32).reshape(3, 4) - 3
K = np.array([2, 0, 2, 1], np.uint8)


def array(text):
    return ArrayInterpreter({"x": X, "k": K, "N": 4}).array(text, "key")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 * N**3", 2000),
        ("cdiv(N, 4) << 1", 6),
        ("min(N, 4) if N > 5 else -1", 4),
        (" N\n  / 4 ", 2.5),
        ("0xff & ~1", 254),
        ("N == 10", 1),
    ],
)
def test_numbers(text, value):
    assert number(text, {"N": 10}, "key") == value


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "N.__class__",
        "x.tofile('f')",
        "(lambda: 1)()",
        "[n for n in x]",
        "f'{N}'",
        "9**9**9",
        "1 << 10**9",
        "(-1) ** 0.5",
        "1 // 0",
        "'a' * 10**9",
        "-" * 60 + "1",
        "1+" * 1001 + "1",
        "",
    ],
    ids=lambda text: text[:20],
)
def test_only_bounded_arithmetic_is_allowed(text):
    with pytest.raises(InputError, match=r"^key: "):
        number(text, {"N": 4}, "key")
    with pytest.raises(InputError, match=r"^key: "):
        array(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x @ x.T", X @ X.T),
        ("k @ k", 9),
        ("k * 200", [400, 0, 400, 200]),
        ("uint8(k * 200)", [144, 0, 144, 200]),
        ("softmax(x, axis=1)", np.exp(X) / np.exp(X).sum(1, keepdims=True)),
        ("x - max(x, axis=1, keepdims=True)", X - X.max(1, keepdims=True)),
        ("cumsum(k) - k", [0, 2, 2, 4]),
        ("bincount(k, N)", [1, 1, 2, 0]),
        ("x[k, 1:3]", X[K, 1:3]),
        ("x[..., None][::2, -1]", X[::2, -1:]),
        ("where(x > 0, x, 0)", np.maximum(X, 0)),
        ("transpose(reshape(x, [3, 2, 2]), [1, 0, 2])", X.reshape(3, 2, 2).transpose(1, 0, 2)),
        ("convolve(k, [1, 2, 3], 'constant')", np.convolve(K, [1, 2, 3], "same")),
        ("correlate(k, [1, 2], 'edge')", [6, 2, 4, 4]),
        ("correlate(x, [[1, 0], [0, -1]])", np.full((2, 3), -5)),
        ("concatenate([k, [7]])[min(N, 9)]", 7),
        ("x[~(x > 0) & (x > -2)]", [-1, 0]),
        ("(k > 0) + (k > 1)", [2, 0, 2, 1]),
        ("(uint64(k) + 2**63 + k) % 8", [4, 0, 4, 2]),
        ("2 ** arange(1, 4)", [2, 4, 8]),
    ],
)
def test_arrays_mean_what_they_do_in_numpy(text, expected):
    np.testing.assert_allclose(array(text), expected, rtol=1e-6)


def test_an_integer_product_stays_exact_past_a_double():
    assert array("[2**40, 1] @ [2**20, 1]") == 2**60 + 1


@pytest.mark.parametrize(
    "text",
    [
        "arange(10**12)",
        "arange(10**5)[:, None] * arange(10**5)",
        "arange(10**5)[:, None] @ arange(10**5)[None]",
        "arange(10**5)[None][arange(10**5) * 0]",
        "pad(x, 10**6)",
        "bincount(k, 10**12)",
        "correlate(arange(10**6), arange(10**5))",
    ],
)
def test_too_much_is_refused_before_it_is_made(text):
    with pytest.raises(InputError, match=r"more than|too much work"):
        array(text)


def test_a_step_that_the_machine_has_no_room_for_is_refused(monkeypatch):
    monkeypatch.setattr(host_memory, "available_host_bytes", lambda: 2**25)
    assert array("sum(arange(2**22))") == 2**21 * (2**22 - 1)
    with pytest.raises(TooLarge):
        array("arange(2**22 + 1)")
    with pytest.raises(TooLarge):
        ArrayInterpreter({"narrow": np.zeros(2**22 + 1, np.int8)}).array("sum(narrow)", "key")


def expressions(parts):
    calls = st.tuples(st.sampled_from(sorted(ArrayInterpreter.functions)), st.lists(parts, max_size=3))
    return st.one_of(
        st.tuples(parts, st.sampled_from(["+", "**", "@", "//", "<<", "<", ","]), parts).map(
            lambda each: f"({' '.join(each)})"
        ),
        st.tuples(parts, parts).map(lambda each: f"({each[0]})[{each[1]}]"),
        calls.map(lambda each: f"{each[0]}({', '.join(each[1])})"),
    )


LEAVES = st.sampled_from(["x", "k", "N", "0", "-1", "0.5", "nan", "2**70", "None", "'edge'", "[]"])


def test_any_expression_gives_numbers_or_an_input_error():
    kinds = []

    @settings(max_examples=400)
    @given(st.recursive(LEAVES, expressions, max_leaves=5))
    def evaluate(text):
        with contextlib.suppress(InputError):
            kinds.append(array(text).dtype.kind)

    evaluate()
    assert len(kinds) > 20
    assert set(kinds) <= set("fiu")


def test_a_list_can_be_correlated():
    assert array("correlate([1, 2, 3], [1, 1])").tolist() == [3, 5]
