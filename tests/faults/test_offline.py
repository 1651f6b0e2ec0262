"""A first run with no network."""

import socket

import pytest


@pytest.fixture
def no_network(monkeypatch, tmp_path):
    """The only mirror is a port on which nothing listens, and the machine's drivers are hidden."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ISATOOL_MIRROR", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
        monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path))
        yield


@pytest.mark.parametrize(
    ("arguments", "needs"),
    [
        (["compare"], "igc-1.0, mesa-22.3, pocl, lavapipe, shaderc"),
        (["compare", "--no-run", "--right", "mesa-25.0"], "igc-1.0, mesa-25.0, shaderc"),
        (["time"], "pocl, lavapipe, shaderc"),
    ],
)
def test_a_first_run_asks_for_all_that_it_needs_at_once(
    no_network, cli, tmp_path, monkeypatch, arguments, needs
):
    monkeypatch.setenv("ISATOOL_CACHE", str(tmp_path / "cache"))
    done = cli(*arguments, "matmul")
    assert (done.returncode, (tmp_path / "reports").exists()) == (3, False)
    assert f"install {needs}." in done.stderr
    assert "Connection refused" in done.stderr
    assert "ISATOOL_MIRROR" in done.stderr


@pytest.mark.slow
def test_a_filled_cache_needs_no_network(matmul_run, no_network, cli):
    assert cli("compare", "matmul", "--no-run").returncode == 0
