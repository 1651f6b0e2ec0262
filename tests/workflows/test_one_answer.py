"""Every command gives the same figures for one build."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import asdict, replace

import isatool
from isatool.base.run_folder import seal
from isatool.report.view.figures import program_figures
from isatool.workflows.diff import diff_listings

ROOT = Path(__file__).parents[2]
# The workgroups of this shader limit its occupancy, which no compiler's own text shows.
SHADER = ROOT / "shaders/matmul.comp"
# On tgl, the right toolchain gives the worse code, for which `corpus` makes a page.
BUILDS = [("tgl", "mesa-25.0", "mesa-22.3"), ("navi21", "radv-25.0", "radv-22.3")]


def without_names(program):
    return replace(program, name=None, file=None)


def figures(diff):
    """All but the sentences that name the sides."""
    gap = diff.gap and replace(diff.gap, assumption=None)
    return without_names(diff.left), without_names(diff.right), diff.findings, gap, diff.conclusion


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: build[0])
def run(request, tmp_path_factory):
    target, left, right = request.param
    out = tmp_path_factory.mktemp("one") / "run"
    return isatool.compare(SHADER, left=left, right=right, target=target, out=out)


def listing_files(run):
    return [Path(run.folder, side.files.listing) for side in run.sides.values()]


def test_inspect_agrees_with_the_report(run):
    saved = isatool.load_run(run.folder)
    expected = [without_names(saved.left), without_names(saved.right)]
    assert all(each.estimated.hot_loop.knows_workgroup for each in expected)
    for inputs in ([run.folder], [Path(run.folder, "listings")], listing_files(run)):
        assert [
            without_names(each) for given in inputs for each in isatool.inspect(given).programs
        ] == expected


def test_a_source_and_a_case_agree_with_the_report(run):
    build = run.sides["right"].build
    (program,) = isatool.inspect(SHADER, target=build.target, toolchain=build.toolchain).programs
    assert without_names(program) == without_names(run.right)
    sides = isatool.inspect(Path(run.folder, run.case_file), target=build.target).programs
    assert [without_names(each) for each in sides] == [without_names(run.left), without_names(run.right)]


def test_a_case_is_analysed_with_its_launch_alone_and_in_a_folder(matmul_run, tmp_path):
    """Only the other side gives the OpenCL kernel its workgroup size."""
    expected = [matmul_run.left, matmul_run.right]
    assert [*map(without_names, isatool.inspect("matmul").programs)] == [*map(without_names, expected)]
    shutil.copytree(Path(matmul_run.folder, "sources"), tmp_path / "sources")
    shutil.copy(Path(matmul_run.folder, matmul_run.case_file), tmp_path)
    ranked = isatool.inspect(tmp_path)
    programs = [ranked.programs[row.program] for row in sorted(ranked.rows, key=lambda row: row.side)]
    for ours, theirs in zip(programs, expected, strict=True):
        assert (ours.launch, ours.reported, ours.counted) == (theirs.launch, theirs.reported, theirs.counted)
        assert ours.estimated.hot_loop.bounds == theirs.estimated.hot_loop.bounds


def test_diff_agrees_with_the_report(run):
    assert run.gap
    assert figures(isatool.diff(*listing_files(run))) == figures(isatool.diff(run.folder)) == figures(run)


def test_a_piped_dump_agrees_with_the_report(run, cli):
    build = run.sides["right"].build
    dumped = cli("dump", SHADER, "--target", build.target, "--toolchain", build.toolchain)
    (program,) = json.loads(cli("inspect", "-", "--json", input=dumped.stdout).stdout)["programs"]
    expected = json.loads(isatool.to_json(run))["right"]
    for field in ("generation", "launch", "reported", "counted", "estimated", "lines", "unparsed_lines"):
        assert program[field] == expected[field]


def test_a_listing_with_no_launch_gets_no_advantage_over_one_with_a_launch(run):
    (left, right), bare = listing_files(run), [file.read_text() for file in listing_files(run)]
    states_local_memory = isatool.inspect(bare[0]).programs[0].launch.local_memory_bytes is not None
    expected = run if states_local_memory else isatool.diff(*bare)
    for pair in ((left, bare[1]), (bare[0], right)):
        assert isatool.diff(*pair).gap.ratio == expected.gap.ratio


def test_a_dumped_opencl_kernel_takes_the_shader_s_workgroup_as_in_compare(tmp_path):
    sources = tmp_path / "k.cl", tmp_path / "k.comp"
    body = "tile[i] = y[i]; BARRIER; y[i] = tile[4095 - i];"
    sources[0].write_text(
        "#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
        f"kernel void k(global float *y) {{ local float tile[4096]; uint i = get_local_id(0); {body} }}"
    )
    sources[1].write_text(
        "#version 450\n#define BARRIER barrier()\nlayout(local_size_x = 32) in;\n"
        "layout(binding = 0) buffer Y { float y[]; };\nshared float tile[4096];\n"
        f"void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    )
    compared = isatool.compare(*sources, out=tmp_path / "run")
    diffed = isatool.diff(*(isatool.dump(each).text for each in sources))
    assert (diffed.left.launch, diffed.gap.ratio) == (compared.left.launch, compared.gap.ratio)


@pytest.fixture
def corpus(run, tmp_path):
    (tmp_path / "shaders").mkdir()
    shutil.copy(SHADER, tmp_path / "shaders")
    left, right = (side.build for side in run.sides.values())
    return isatool.corpus(
        tmp_path / "shaders",
        left=left.toolchain,
        right=right.toolchain,
        target=left.target,
        out=tmp_path / "out",
    )


def test_a_corpus_row_agrees_with_the_report(run, corpus):
    (row,) = corpus.rows
    assert (row.cost_ratio, row.core_ratio) == (run.gap.ratio, run.gap.core_ratio)
    for side, program in ((row.left, run.left), (row.right, run.right)):
        hot = program.estimated.hot_loop
        assert side.estimated.cycles_per_lane[1] == pytest.approx(hot.cycles_per_lane, abs=1e-3)
        assert (side.estimated.guesses, side.estimated.assumption) == (hot.guesses, hot.assumption)
        # Only `compare` builds the other SIMD widths.
        assert side.findings == [each.id for each in program.findings if each.id != "simd-choice"]


def test_a_ranked_row_agrees_with_the_corpus(corpus, tmp_path):
    expected = corpus.rows[0].right
    (row,) = isatool.inspect(tmp_path / "shaders", target=expected.target, toolchain=expected.toolchain).rows
    assert asdict(expected).items() <= asdict(row).items()


@pytest.mark.parametrize("run", BUILDS[:1], indirect=True, ids=["tgl"])
def test_a_corpus_page_agrees_with_the_report(run, corpus):
    page = Path(corpus.folder, corpus.rows[0].diff).read_text()
    shown = [text for figure in program_figures([run.left, run.right], run.gap) for text in figure.values]
    assert [text for text in shown if text not in page] == []


def test_a_run_that_an_old_release_saved_has_one_answer(tmp_path):
    shutil.unpack_archive(ROOT / "tests/report/data/saved-by-0.1.0.tar.xz", tmp_path, filter="data")
    old = isatool.load_run(tmp_path / "example")
    whole = isatool.inspect(old.folder).programs
    assert [isatool.inspect(file).programs[0] for file in listing_files(old)] == whole
    assert [each.launch for each in whole] == [side.build.launch for side in old.sides.values()]
    assert figures(isatool.diff(*listing_files(old))) == figures(isatool.diff(old.folder))


@pytest.mark.parametrize("saved_ratio", [None, (7.25, 9.5)])
def test_diff_says_so_if_the_run_saved_another_estimate(run, tmp_path, saved_ratio):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    saved = replace(run, folder=None, gap=replace(run.gap, ratio=saved_ratio or run.gap.ratio))
    (folder / "run.json").write_bytes(isatool.to_json(saved))
    seal(folder)
    _, (pair,) = diff_listings(folder, None, None, None, run=True)
    assert ["7.25" in note for note in pair.view().notes] == [True] * bool(saved_ratio)


def test_a_listing_that_was_edited_in_its_run_is_read_without_the_build(run, tmp_path):
    edited = shutil.copytree(run.folder, tmp_path / "run") / "listings/right.asm"
    edited.write_text("// edited\n" + edited.read_text())
    assert isatool.inspect(edited).programs[0].launch.workgroup_size is None


def test_an_unknown_launch_is_on_the_first_screen(run, cli):
    shown = " ".join(cli("inspect", "-", input=listing_files(run)[1].read_text()).stdout.split())
    assert "workgroup size is not known" in shown
