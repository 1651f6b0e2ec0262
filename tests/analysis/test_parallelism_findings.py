"""Idle lanes, threads and cores in real compilers' code, beside the near misses that must stay silent."""

import pytest

import isatool
from tests.analysis.launched import findings_of, shader

pytestmark = pytest.mark.slow

NVIDIA, INTEL, AMD = "sm_90", "bmg", "navi21"
GROUPS = 2048
EVERY_WAY = pytest.mark.parametrize(("target", "groups"), [(NVIDIA, GROUPS), (INTEL, GROUPS), (AMD, None)])
CHAIN = "for (int k = 0; k < n * 8; k++) s = s * s + .1f;"
OTHER_CHAIN = "for (int k = 0; k < n * 8; k++) s = s * .3f + .2f * k;"
TREE = """local float t[256]; float s = 0;
    for (int r = 0; r < n; r++) {
        t[me] = x[id + r * 64]; sync();
        for (int d = FIRST; d; d /= 2) { if (me < d) t[me] += t[me + d]; sync(); }
        s += t[0]; sync();
    } y[id] = s;"""
STENCIL = """local float t[256]; float v = x[id];
    for (int k = 0; k < n; k++) {
        t[me] = v; SYNC(); v = t[(me + 1) & 255] + t[(me + 255) & 255]; SYNC();
    } y[id] = v;"""


def computed(code):
    return f"float s = x[id]; {code} y[id] = s;"


class TestLowOccupancy:
    ID = "low-occupancy"
    BODY = """local float t[WORDS]; float s = 0;
        for (int k = 0; k < n; k++) {
            t[(k * 64 + me) & (n * 8 - 1)] = x[id + k * 256]; sync();
            s += t[(k * 64 + 63 - me) & (n * 8 - 1)]; sync();
        } y[id] = s;"""

    @pytest.mark.parametrize(("target", "groups"), [(NVIDIA, 8192), (INTEL, None), (AMD, None)])
    def test_the_advised_size_fits_one_more_workgroup(self, tmp_path, target, groups):
        def found(size):
            body = self.BODY.replace("WORDS", str(size // 4))
            return findings_of(tmp_path, body, target, groups=groups, group=64)

        large = found(40960)
        assert next(iter(large)) == self.ID
        assert (large[self.ID].limit, large[self.ID].used) == ("local memory", 40960)
        assert found(large[self.ID].next_step)[self.ID].workgroups > large[self.ID].workgroups

    def test_silent_for_a_small_array(self, tmp_path):
        assert not findings_of(tmp_path, self.BODY.replace("WORDS", "256"), NVIDIA, groups=8192, group=64)

    def test_workgroups_of_one_warp(self, tmp_path):
        body = "int i = id; for (int k = 0; k < n; k++) i = keys[i & -32] % 32768 * 32 + me; y[id] = i;"
        found = findings_of(tmp_path, body, NVIDIA, groups=16384, group=32, n=256)[self.ID]
        assert (found.limit, found.next_step) == ("workgroup size", 64)


class TestSmallLaunch:
    ID = "small-launch"

    @pytest.mark.parametrize("target", [NVIDIA, INTEL])
    def test_two_workgroups(self, tmp_path, target):
        found = findings_of(tmp_path, computed(CHAIN), target, groups=2, n=512)
        assert next(iter(found)) == self.ID
        assert (found[self.ID].shape, found[self.ID].workgroups) == ("few", 2)

    def test_silent_for_a_few_elements_that_take_long_code(self, tmp_path):
        body = f"int i = keys[id]; {'i = i / n + i % (n + me);' * 12} y[id] = i;"
        assert self.ID not in findings_of(tmp_path, body, INTEL, groups=2)

    def test_as_few_workgroups_at_another_width_explain_no_gap(self, tmp_path):
        source = shader(
            tmp_path, "k", "float s = x[id]; for (uint j = 0; j < n; j++) s = s * s * 0.1; y[id] = s;"
        )
        (tmp_path / "k.toml").write_text(
            f'format = 1\nleft = {{ source = "{source.name}", simd = 32 }}\n'
            f'right = {{ source = "{source.name}", simd = 8 }}\nlaunch = {{ items = 256 }}\n[arguments]\n'
            'x = { type = "float32", shape = 256 }\ny = { type = "float32", shape = 256, output = true }'
            "\nn = 512"
        )
        diff = isatool.diff(
            isatool.compare(tmp_path / "k.toml", target="dg2", run=False, out=tmp_path / "run")
        )
        assert diff.gap.slower == "left"
        assert self.ID in {each.id for each in diff.left.findings} - {each.id for each in diff.findings}

    def test_no_width_is_advised_that_the_workgroup_cannot_fill(self, tmp_path):
        source = shader(
            tmp_path, "k", "float s = x[id]; for (uint j = 0; j < n; j++) s = s * s + 1; y[id] = s;"
        )
        source.write_text(source.read_text().replace("local_size_x = 128", "local_size_x = 8"))
        (program,) = isatool.inspect(source, target="dg2").programs
        assert program.simd_width == 8
        assert "simd-choice" not in {each.id for each in program.findings}

    @EVERY_WAY
    def test_a_narrow_workgroup_is_not_divergence(self, tmp_path, target, groups):
        found = findings_of(tmp_path, computed(CHAIN), target, groups=groups and 65536, group=4)
        assert found[self.ID].shape == "narrow"
        assert not {"divergence", "low-occupancy"} & found.keys()


class TestDivergence:
    ID = "divergence"

    @EVERY_WAY
    def test_odd_and_even_lanes(self, tmp_path, target, groups):
        found = findings_of(
            tmp_path, computed(f"if (me & 1) {CHAIN} else {OTHER_CHAIN}"), target, groups=groups
        )
        assert next(iter(found)) == self.ID
        assert found[self.ID].shape == "branches"

    @EVERY_WAY
    def test_one_lane_adds_up_for_its_workgroup(self, tmp_path, target, groups):
        body = """local float t[256]; t[me] = x[id]; sync();
            if (me == 0) { float s = 0; for (int k = 0; k < 256; k++) s += t[k]; y[id] = s; }"""
        found = findings_of(tmp_path, body, target, groups=groups)
        assert next(iter(found)) == self.ID
        assert (found[self.ID].shape, found[self.ID].active_lanes) == ("one lane", 1)

    def test_uneven_trip_counts(self, tmp_path):
        body = computed("\n#pragma unroll 1\nfor (int k = 0; k < 8 << keys[id] % 7; k++) s = s * s + .1f;")
        assert findings_of(tmp_path, body, NVIDIA, groups=GROUPS)[self.ID].shape == "trip counts"

    @pytest.mark.parametrize(
        "code",
        [f"if (me & 64) {CHAIN} else {OTHER_CHAIN}", f"if (id >= {GROUPS} * 256 - 100) return; {CHAIN}"],
    )
    def test_silent_for_whole_threads_and_for_the_edge(self, tmp_path, code):
        assert not findings_of(tmp_path, computed(code), NVIDIA, groups=GROUPS)


class TestCostlySync:
    ID = "costly-sync"

    @EVERY_WAY
    @pytest.mark.parametrize("first", ["128", "n * 4"])
    def test_a_tree_is_not_divergence(self, tmp_path, target, groups, first):
        found = findings_of(tmp_path, TREE.replace("FIRST", first), target, groups=groups)
        assert found[self.ID].shape == "local exchange"
        assert "divergence" not in found

    @EVERY_WAY
    def test_a_barrier_around_no_memory(self, tmp_path, target, groups):
        body = computed("for (int k = 0; k < n * 8; k++) { s = s * s + .1f; sync(); }")
        assert findings_of(tmp_path, body, target, groups=groups)[self.ID].shape == "needless barrier"

    def test_only_one_of_two_barriers_in_a_row(self, tmp_path):
        found = findings_of(tmp_path, STENCIL.replace("SYNC()", "sync(); sync()"), NVIDIA, groups=GROUPS)
        barriers = isatool.dump(tmp_path / "k.cu", target=NVIDIA).text.count("BAR.SYNC")
        assert 0 < found[self.ID].count <= barriers / 2

    @pytest.mark.parametrize("target", [NVIDIA, INTEL])
    def test_a_global_fence_around_local_memory(self, tmp_path, target):
        assert (
            findings_of(tmp_path, STENCIL.replace("SYNC", "wide_sync"), target)[self.ID].shape == "wide fence"
        )

    @pytest.mark.parametrize("target", [NVIDIA, INTEL])
    def test_silent_for_a_stencil(self, tmp_path, target):
        assert self.ID not in findings_of(tmp_path, STENCIL.replace("SYNC", "sync"), target)

    def test_silent_for_an_exchange_through_global_memory(self, tmp_path):
        body = computed(
            "for (int k = 0; k < n; k++) { y[id] = s; wide_sync(); s += y[id ^ 255]; wide_sync(); }"
        )
        assert self.ID not in findings_of(tmp_path, body, INTEL)

    @pytest.mark.parametrize(("type", "is_found"), [("int", True), ("float", False)])
    def test_shuffles_only_where_the_gpu_reduces_faster(self, tmp_path, type, is_found):
        body = f"""{type} s = 0; for (int k = 0; k < n; k++) {{ {type} v = keys[me] * k;
            for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d); s += v; }} y[id] = s;"""
        assert (self.ID in findings_of(tmp_path, body, NVIDIA)) == is_found
