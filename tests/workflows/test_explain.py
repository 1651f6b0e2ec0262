from itertools import permutations

import isatool
from isatool.case.load import load_case
from isatool.workflows.compare.explain import Explainer
from isatool.workflows.compare.listings import gather_listings


def test_the_order_in_which_listings_arrive_changes_nothing():
    case = load_case("matmul_rows", isatool.BuildOptions())
    gathered = gather_listings(case, None, {"right": "mesa-25.0"}, "tgl", 60, lambda: None)
    expected = Explainer(gathered.listings, gathered.other_widths).explain()
    assert "simd-choice" in [finding.id for finding in expected[0].findings]
    for arrivals in permutations([*gathered.listings.values(), gathered.other_widths["right"][0]]):
        explainer = Explainer(gathered.listings, gathered.other_widths)
        for listing in arrivals:
            explainer.work_ahead(listing)
        assert [explainer.explain(), explainer.explain()] == [expected, expected]


def test_a_repeated_comparison_analyses_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("ISATOOL_NO_COMPILE_CACHE", raising=False)
    first = isatool.compare("matmul_rows", run=False, out=tmp_path / "first")
    monkeypatch.delattr(Explainer, "_analysis")
    assert isatool.compare("matmul_rows", run=False, out=tmp_path / "again").findings == first.findings
