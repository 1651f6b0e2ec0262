import isatool


def test_a_repeated_comparison_analyses_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("ISATOOL_NO_COMPILE_CACHE", raising=False)
    first = isatool.compare("matmul_rows", run=False, out=tmp_path / "first")
    monkeypatch.delattr("isatool.engine.analysis.analyse")
    assert isatool.compare("matmul_rows", run=False, out=tmp_path / "again").findings == first.findings
