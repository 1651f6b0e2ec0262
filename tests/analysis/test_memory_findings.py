"""Causes in how data moves, in real compilers' code, each beside the near misses that must stay silent."""

import pytest

from tests.analysis.launched import findings_of, program_of

pytestmark = pytest.mark.slow

NVIDIA, INTEL, AMD = "sm_90", "bmg", "navi21"
GROUPS = 2048
EVERY_WAY = pytest.mark.parametrize(
    ("target", "groups"), [(NVIDIA, GROUPS), (NVIDIA, None), (INTEL, GROUPS), (AMD, None)]
)


def summed(term, before=""):
    return f"{before} float s = 0; for (int k = 0; k < n; k++) s += {term}; y[id] = s;"


def staged(words):
    return f"local float t[{words}]; for (int k = 0; k < {words}; k += 256) t[me + k] = x[id + k]; sync();"


class TestUncoalescedAccess:
    ID = "uncoalesced-access"

    @EVERY_WAY
    def test_lanes_that_each_walk_a_row(self, tmp_path, target, groups):
        found = findings_of(tmp_path, summed("x[me * 1024 + k]"), target, groups=groups)
        assert next(iter(found)) == self.ID
        assert found[self.ID].lines >= 16
        assert found[self.ID].lines >= 8 * found[self.ID].fewest_lines

    def test_a_stride_that_is_set_at_run_time_is_an_assumption(self, tmp_path):
        assert findings_of(tmp_path, summed("x[id * n + k]"), NVIDIA)[self.ID].assumes_stride

    def test_lanes_that_each_gather_a_row(self, tmp_path):
        body = "y[id] = x[keys[id / 2048 * 32 + id % 32] % 8192 * 64 + id / 32 % 8];"
        assert self.ID in findings_of(tmp_path, body, NVIDIA, groups=4096)

    @pytest.mark.parametrize(
        ("term", "target", "groups"),
        [
            ("x[id + k * 4096 + 1]", NVIDIA, GROUPS),
            ("x[id + k * 4096 + 1]", INTEL, GROUPS),
            ("x[keys[id + k * 4096]]", NVIDIA, GROUPS),
        ],
    )
    def test_silent_for_misalignment_and_gathers(self, tmp_path, term, target, groups):
        assert self.ID not in findings_of(tmp_path, summed(term), target, groups=groups)

    def test_silent_where_every_stride_is_set_at_run_time(self, tmp_path):
        assert self.ID not in findings_of(tmp_path, "y[id * n] = x[id * n];", NVIDIA)


class TestLocalBankConflicts:
    ID = "local-bank-conflicts"

    @EVERY_WAY
    def test_a_column_of_a_tile(self, tmp_path, target, groups):
        body = summed("t[(me & 31) * 32 + (k * 5 & 31)]", staged(1024))
        found = findings_of(tmp_path, body, target, groups=groups)
        assert next(iter(found)) == self.ID
        assert found[self.ID].passes >= 16 * found[self.ID].fewest_passes

    @pytest.mark.parametrize("term", ["t[(me & 31) * 33 + (k & 31)]", "t[keys[id + 4096 * k] & 1023]"])
    def test_silent_for_padding_and_for_a_table(self, tmp_path, term):
        assert self.ID not in findings_of(tmp_path, summed(term, staged(1280)), NVIDIA, groups=GROUPS)

    def test_silent_for_wide_loads_of_padded_rows_on_intel(self, tmp_path):
        term = " + ".join(f"t[(me & 31) * 33 + (k & 7) * 4 + {part}]" for part in range(4))
        assert self.ID not in findings_of(tmp_path, summed(term, staged(1280)), "dg2", groups=GROUPS)


class TestNarrowAccess:
    ID = "narrow-access"

    @EVERY_WAY
    def test_four_words_that_may_alias(self, tmp_path, target, groups):
        body = """for (int k = 0; k < n; k++) {
            global float *to = y + (id + k * 256) * 4; global const float *from = x + (id + k * 256) * 4;
            for (int j = 0; j < 4; j++) to[j] = from[j] * 3; }"""
        found = findings_of(tmp_path, body, target, groups=groups and 512)
        assert next(iter(found)) == self.ID
        assert "uncoalesced-access" not in found
        narrow = found[self.ID]
        assert (narrow.bytes, narrow.wide_bytes, narrow.messages) == (4, 16, 4 * narrow.merged)
        assert narrow.assumes_alignment == (groups is None)

    def test_a_byte_for_each_lane(self, tmp_path):
        body = """for (int k = 0; k < n; k++)
            ((global uchar *)y)[id + k * 65536] = ((global const uchar *)x)[id + k * 65536] + 1;"""
        narrow = findings_of(tmp_path, body, NVIDIA, groups=GROUPS)[self.ID]
        assert (narrow.bytes, narrow.merged) == (1, None)

    @pytest.mark.parametrize("groups", [GROUPS, None])
    def test_silent_for_a_stencil_whose_lanes_overlap(self, tmp_path, groups):
        body = summed("(x + id + k * 4096)[0] * (x + id + k * 4096)[1] * (x + id + k * 4096)[2]")
        assert self.ID not in findings_of(tmp_path, body, NVIDIA, groups=groups)


class TestRedundantAccess:
    ID = "redundant-access"

    @EVERY_WAY
    def test_a_sum_that_is_kept_in_memory(self, tmp_path, target, groups):
        body = "for (int k = 0; k < n; k++) y[id] += x[me + k * 256];"
        found = findings_of(tmp_path, body, target, groups=groups)
        assert next(iter(found)) == self.ID
        assert (found[self.ID].may_alias, found[self.ID].repeats) == (True, groups and 32)

    def test_silent_for_an_exchange(self, tmp_path):
        body = """local float t[256]; float v = x[id];
            for (int k = 0; k < n; k++) { t[me] = v; sync(); v += t[255 - me]; sync(); } y[id] = v;"""
        assert self.ID not in findings_of(tmp_path, body, NVIDIA, groups=GROUPS)

    def test_silent_for_a_loop_that_polls(self, tmp_path):
        body = "while (((global const volatile int *)keys)[me] != n) {} y[id] = 1;"
        assert self.ID not in findings_of(tmp_path, body, NVIDIA)


class TestPrivateArray:
    ID = "private-array"
    BODY = """float a[SIZE]; for (int k = 0; k < SIZE; k++) a[k] = 0;
        for (int k = 0; k < n; k++) a[keys[me + k * 256] & SIZE - 1] += 1;
        y[id] = a[keys[id] & SIZE - 1];"""

    @pytest.mark.parametrize("target", [NVIDIA, "tgl", "dg2", INTEL, AMD])
    def test_it_is_not_a_spill(self, tmp_path, target):
        found = findings_of(tmp_path, self.BODY.replace("SIZE", "128"), target)
        assert not found[self.ID].is_indirect
        assert not {"spills", "uncoalesced-access"} & found.keys()

    def test_behind_indirect_moves(self, tmp_path):
        assert findings_of(tmp_path, self.BODY.replace("SIZE", "8"), INTEL)[self.ID].is_indirect

    def test_silent_for_constant_indices(self, tmp_path):
        body = """float a[4] = {0};
            for (int k = 0; k < n; k++) for (int j = 0; j < 4; j++) a[j] += x[id + k] * j;
            y[id] = a[1] * a[2] * a[3];"""
        assert self.ID not in findings_of(tmp_path, body, NVIDIA)


class TestAtomicContention:
    ID = "atomic-contention"
    IN_LOCAL_MEMORY = """local int t[256]; t[me] = 0; sync();
        for (int k = 0; k < n; k++) add_to(t + (keys[id + k * 256] & MASK), me);
        sync(); add_to(sums + me, t[me]);"""

    @pytest.mark.parametrize("target", [NVIDIA, INTEL])
    def test_two_bins_in_local_memory(self, tmp_path, target):
        found = findings_of(tmp_path, self.IN_LOCAL_MEMORY.replace("MASK", "1"), target, groups=GROUPS)
        assert next(iter(found)) == self.ID
        assert found[self.ID].is_local
        assert found[self.ID].addresses <= 2
        assert "local-bank-conflicts" not in found

    def test_threads_that_meet_though_their_lanes_do_not(self, tmp_path):
        found = findings_of(tmp_path, "add_to(sums + (me & 31), keys[id]);", NVIDIA, groups=GROUPS)[self.ID]
        assert found.addresses == found.lanes
        assert found.busiest >= GROUPS * 8

    def test_one_total_needs_no_launch(self, tmp_path):
        found = findings_of(tmp_path, "add_to(y, x[id]);", NVIDIA)[self.ID]
        assert (found.lanes, found.addresses) == (32, 1)

    def test_silent_for_a_histogram_that_is_kept_by_workgroup(self, tmp_path):
        body = self.IN_LOCAL_MEMORY.replace("MASK", "255")
        assert self.ID not in findings_of(tmp_path, body, NVIDIA, groups=GROUPS)

    def test_silent_where_the_compiler_combines_the_lanes_and_no_launch_tells_more(self, tmp_path):
        assert self.ID not in findings_of(tmp_path, "add_to(sums, keys[id]);", NVIDIA)


@pytest.mark.parametrize("qualifier", ["", "volatile"])
def test_a_volatile_access_must_be_repeated(tmp_path, qualifier):
    body = f"{qualifier} float *sum = y + id; for (int i = 0; i < 64; i++) *sum += x[id + i * n];"
    assert ("redundant-access" in findings_of(tmp_path, body, NVIDIA, groups=GROUPS)) == (not qualifier)


def test_narrow_loads_of_two_sizes_are_counted_apart(tmp_path):
    terms = " + ".join(f"((const uchar *)keys)[at + {each}] * x[at + {each}]" for each in range(4))
    body = "float s = 0;\n#pragma unroll 1\n"
    body += f"for (int i = 0; i < n; i++) {{ int at = 4 * me + 1024 * i; s += {terms}; }}"
    found = findings_of(tmp_path, f"{body} y[id] = s;", NVIDIA, groups=GROUPS)["narrow-access"]
    assert (found.messages, found.merged, found.others, found.wide_bytes) == (4, 1, 4, 4 * found.bytes)


def test_the_padding_that_is_advised_for_a_thread_of_two_rows_works(tmp_path):
    def advice(row):
        body = f"""local float tile[20 * {row}];
        for (int i = threadIdx.y * 16 + me; i < 400; i += 256) tile[i / 20 * {row} + i % 20] = x[i];
        sync(); float s = 0;
        for (int down = 0; down < 5; down++)
            for (int at = 0; at < 5; at++) s += tile[(threadIdx.y + down) * {row} + me + at];
        y[id + 16 * threadIdx.y] = s;"""
        program = program_of(tmp_path, body, NVIDIA, groups=GROUPS, rows=16)
        return [each.advice for each in program.findings if each.id == "local-bank-conflicts"]

    assert "16 words longer than a multiple of 32" in advice(21)[0]
    assert advice(48) == []
