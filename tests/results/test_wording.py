from isatool.base.wording import as_clause, counted


def test_counts_take_the_right_plural():
    said = [counted(*each) for each in [(1, "prefetch"), (4, "prefetch"), (2, "access"), (1200, "mad")]]
    assert said == ["1 prefetch", "4 prefetches", "2 accesses", "1,200 mads"]


def test_only_an_acronym_keeps_its_capital_in_a_clause():
    titles = ["SIMD8 would be better", "A private array", "Loads wait"]
    assert list(map(as_clause, titles)) == ["SIMD8 would be better", "a private array", "loads wait"]
