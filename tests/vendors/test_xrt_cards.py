import pytest

from isatool.probes.backends.xrt import cards


@pytest.mark.parametrize(
    ("config", "state"),
    [
        ("bar:4096\nexp_bar:4096\nrbar:4096\n", "enabled"),
        ("bar:256\nexp_bar:4096\nrbar:256\n", "disabled"),
        ("bar:256\nexp_bar:4096\nrbar:4096\n", "reboot"),
        ("bar:256\nexp_bar:256\nrbar:4096\n", "reboot"),
        ("max_bar:4096\n", "not supported"),
    ],
)
def test_the_state_of_p2p_is_xbutils(config, state, tmp_path, monkeypatch):
    (tmp_path / "card/p2p.u.9").mkdir(parents=True)
    (tmp_path / "card/p2p.u.9/config").write_text(config)
    monkeypatch.setattr(cards, "CARDS", tmp_path)
    assert cards.Card("card").p2p_state() == state
