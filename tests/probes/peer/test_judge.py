import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from isatool.probes.limits import topology_of
from isatool.probes.tests.peer_route import TOPOLOGIES, infer_route
from isatool.results.peer import PeerEvidence
from tests.probes.made_up.rig import TREES, plug_in

QUIET = PeerEvidence(
    declared=True,
    topology="one-host-bridge",
    in_host_memory=False,
    to_host=10,
    from_host=10,
    seen_on_host=None,
    host_growth=0,
    cpu_share=0.02,
    hops_cpu_share=0.02,
)
POLLS = {"cpu_share": 1, "hops_cpu_share": 1}
RATES, SHARES = st.floats(0.01, 1000), st.floats(0, 2)
ANY = st.builds(
    PeerEvidence,
    topology=st.sampled_from(list(TOPOLOGIES)),
    to_host=RATES,
    from_host=RATES,
    host_growth=SHARES,
    cpu_share=SHARES,
    hops_cpu_share=SHARES,
)


@pytest.mark.parametrize(
    ("value", "changes", "answer", "proven"),
    [
        (20, {}, "direct", True),
        (20, {"host_growth": 1, "cpu_share": 1}, "direct", True),
        (9.5, {}, "direct", False),
        (3.5, POLLS, "direct", False),
        (9.5, {**POLLS, "topology": "one-switch"}, "direct", False),
        (9.5, POLLS, "unknown", False),
        (9.5, {"declared": None}, "unknown", False),
        (9.5, {"host_growth": 1}, "unknown", False),
        (5, {}, "unknown", False),
        (5, POLLS, "unknown", False),
        (5, {"cpu_share": 0.9}, "staged", False),
        (5, {"host_growth": 1}, "staged", False),
        (9.5, {"host_growth": 1, "cpu_share": 0.9}, "staged", False),
        (9.5, {"seen_on_host": True}, "staged", True),
        (20, {"in_host_memory": True}, "unknown", False),
    ],
)
def test_answers(value, changes, answer, proven):
    route = infer_route(value, replace(QUIET, **changes))
    assert (route.answer, route.proven) == (answer, proven)


@given(RATES, ANY)
def test_only_the_data_or_the_rate_prove_anything(value, evidence):
    route = infer_route(value, evidence)
    assert route.reasons
    assert evidence.in_turn < evidence.overlapped
    if route.proven:
        assert evidence.seen_on_host if route.answer == "staged" else value > evidence.overlapped
    elif route.answer == "direct":
        assert evidence.declared


@pytest.mark.parametrize("tree", TREES)
def test_topology(tree, tmp_path):
    first, second = (folder.name for folder in plug_in(tmp_path, tree, 2))
    devices = tmp_path / "sys/bus/pci/devices"
    assert topology_of(first, second, devices) == tree
    assert topology_of(first, first[:-1] + "1", devices) == "one-card"
    assert topology_of(first, "0000:ff:00.0", devices) is None
    assert topology_of(first, None, devices) is None
