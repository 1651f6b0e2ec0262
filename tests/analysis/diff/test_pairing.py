import pytest

from isatool.analysis.diff.pairing import choose_pair, pair_programs
from isatool.base.errors import InputError
from isatool.isa.read import read_programs
from tests.analysis.diff.kernels import results, staging, steps
from tests.analysis.snippets import listing

PRODUCT, COPY = [*steps(4), *results()], staging() * 2


def log(*entries):
    """Each entry is a body, a name or a hash, a width, and a count of spills."""
    texts = []
    for body, name, width, spills in entries:
        title = f"(null) (sha1 {name:08x})" if isinstance(name, int) else f"{name} (sha1 0)"
        text = listing(*body, spills=spills).replace("(null) (sha1 0)", title)
        texts.append(text.replace("SIMD16 shader", f"SIMD{width} shader"))
    return read_programs("\n".join(texts))


def names(programs):
    return [program.name for program in programs]


def test_names_come_before_likeness():
    left = log((PRODUCT, "one", 16, 0), (COPY, "two", 16, 0))
    right = log((PRODUCT, "two", 16, 0), (COPY, "one", 16, 0))
    assert pair_programs(left, right) == ([(left[0], right[1]), (left[1], right[0])], [], [])


def test_nameless_kernels_go_by_what_they_do():
    left = log((PRODUCT, 1, 16, 0), (COPY, 2, 16, 0))
    right = log((COPY, 3, 16, 0), ([*steps(8), *results()], 4, 16, 0))
    assert pair_programs(left, right).pairs == [(left[0], right[1]), (left[1], right[0])]


def test_kernels_with_no_partner_are_reported():
    left = log((PRODUCT, "kept", 16, 0), (COPY, "gone", 16, 0))
    right = log((PRODUCT, "kept", 16, 0), (steps(2), "new", 16, 0))
    pairing = pair_programs(left, right)
    assert (len(pairing.pairs), names(pairing.left_only), names(pairing.right_only)) == (1, ["gone"], ["new"])


def test_one_kernel_on_each_side_is_paired_whatever_it_is():
    assert len(pair_programs(log((PRODUCT, "one", 16, 0)), log((COPY, "two", 16, 0))).pairs) == 1


def test_the_widest_variant_that_does_not_spill_is_paired():
    left = log((PRODUCT, "one", 8, 0), (PRODUCT, "one", 16, 0), (PRODUCT, "one", 32, 5))
    right = log((PRODUCT, "one", 8, 3), (PRODUCT, "one", 16, 9))
    assert pair_programs(left, right) == ([(left[1], right[0])], [], [])


def test_one_text_gives_its_two_kernels_or_its_two_best_widths():
    two = log((COPY, "one", 8, 0), (COPY, "one", 16, 0), (PRODUCT, "two", 16, 0))
    assert choose_pair(two) == (two[1], two[2])
    widths = log((PRODUCT, "one", 8, 0), (PRODUCT, "one", 16, 0), (PRODUCT, "one", 32, 0))
    assert choose_pair(widths) == (widths[1], widths[2])


def test_too_few_or_too_many_kernels_are_refused_with_the_fix():
    with pytest.raises(InputError, match="Give a second listing"):
        choose_pair(log((COPY, "one", 16, 0)))
    with pytest.raises(InputError, match=r"3 kernels \(one SIMD16 at line \d+; two"):
        choose_pair(log(*((COPY, name, 16, 0) for name in ("one", "two", "three"))))
