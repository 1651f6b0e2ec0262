"""The case that `tune` writes gives the very side that was tuned, whichever edits won."""

from types import SimpleNamespace

import pytest

from isatool.case.load import load_case
from isatool.case.variant import variant_of
from isatool.compilers.targets import INTEL, NVIDIA
from isatool.engine.reflection import interface_of
from isatool.tuning.edits.catalogue import propose
from isatool.tuning.edits.protocol import Context, Draft, applied
from isatool.tuning.export import export_tuned
from isatool.tuning.lab import Recipe
from isatool.tuning.variants import with_own_group_sizes

pytestmark = pytest.mark.slow


def essence(side):
    launches = [
        (each.size, each.in_groups, each.group_size, each.arguments, each.options) for each in side.launches
    ]
    return variant_of(side).content, launches, side.arguments


@pytest.mark.parametrize("name", ["matvec_int8", "scan"])
@pytest.mark.parametrize(("side", "vendor"), [("left", NVIDIA), ("left", INTEL), ("right", NVIDIA)])
def test_each_kind_of_edit_survives_the_trip(name, side, vendor, tmp_path):
    def interface(of, launch):
        return interface_of(variant_of(loaded.sides[of].launches[launch]), 60)

    loaded = load_case(name)
    case = with_own_group_sizes(loaded, lambda *where: interface(*where).workgroup_size)
    draft = Draft(case.sides[side], interface(side, case.sides[side].listed))
    lab = SimpleNamespace(case=case, side=side, draft=draft, offline_build=None)
    edits = {each.id: each for each in propose(draft, Context(vendor=vendor, widths=(8, 16)))}
    assert len(edits) > 1
    for kind, edit in edits.items():
        exported = export_tuned(lab, Recipe([edit]), tmp_path / kind)
        tuned, pair = (load_case(tmp_path / kind / file).sides for file in exported)
        wanted = case.sides | {side: applied(draft, [edit])}
        assert [*map(essence, tuned.values())] == [*map(essence, wanted.values())]
        assert [*map(essence, pair.values())] == [essence(draft.side), essence(wanted[side])]
