"""The files in data/ are what driver 580 made of the bundled scan pair on an H100."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from isatool.apis.binary import Binary, UnreadableDump
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.compilers import live
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.nvidia import opencl, vulkan
from isatool.compilers.targets import find_target
from isatool.isa.read import read_programs
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve
from tests.engine.running import execute

DATA = Path(__file__).with_name("data")
PIPELINE_CACHE = (DATA / "scan.vkcache").read_bytes()
COMPUTE_CACHE = (DATA / "scan.cudacache").read_bytes()
PROGRAM = Binary(data=(DATA / "scan.ptx").read_bytes(), log=(DATA / "scan.log.txt").read_text())


def from_vulkan(data=PIPELINE_CACHE, size=896, architecture="sm_90"):
    built = Binary(data=data, statistics={"Binary Size": size, "Register Count": 14})
    return vulkan.dump_of(built, "main", architecture, 60)


def from_opencl(folder, contents, entry="scan"):
    for number, content in enumerate(contents):
        (folder / str(number)).write_bytes(content)
    return opencl.dump_of(PROGRAM, entry, folder, 60)


def test_both_caches_give_whole_programs_that_can_be_compared(tmp_path):
    another_kernels = COMPUTE_CACHE.replace(b"scan", b"copy")
    dumps = (
        from_opencl(tmp_path, [another_kernels, PROGRAM.data, COMPUTE_CACHE, another_kernels]),
        from_vulkan(),
    )
    left, right = (read_programs(dump.text)[0] for dump in dumps)
    assert (left.name, left.reported.registers, left.reported.spill_bytes) == ("scan", 14, 0)
    assert (right.reported.registers, right.reported.spill_bytes, len(right.instructions)) == (
        14,
        None,
        896 // 16,
    )
    for program in (left, right):
        assert (program.generation, program.fragment, program.unparsed_lines) == ("sm_90", False, [])
        analysis = analyse_as_stated(program)
        for load in analysis.loads:
            between = program.instructions[load.index : load.first_use + 1]
            assert any(each.sync.waits_for_results for each in between[1:])
    assert diff_programs(analyse_as_stated(left), analyse_as_stated(right)).gap is not None


def test_figures_are_those_of_the_chosen_kernel(tmp_path):
    (tmp_path / "entry").write_bytes(COMPUTE_CACHE)
    log = PROGRAM.log.replace("scan", "scan2").replace("Used 14", "Used 99") + "\n" + PROGRAM.log
    assert (
        "Used 14 registers" in opencl.dump_of(Binary(data=PROGRAM.data, log=log), "scan", tmp_path, 60).text
    )


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"data": PIPELINE_CACHE[:32]}, "not recognised"),
        ({"data": PIPELINE_CACHE[:300]}, "not recognised"),
        ({"size": 880}, "896 bytes.* 880"),
        ({"architecture": "sm_999"}, "cannot read the code"),
    ],
)
def test_a_pipeline_cache_is_not_guessed_at(arguments, reason):
    with pytest.raises(UnreadableDump, match=reason):
        from_vulkan(**arguments)


def test_a_compute_cache_is_not_guessed_at(tmp_path):
    with pytest.raises(UnreadableDump, match="not recognised"):
        from_opencl(tmp_path, [COMPUTE_CACHE.replace(b"scan", b"copy")])
    with pytest.raises(UnreadableDump, match="no code for other"):
        from_opencl(tmp_path, [COMPUTE_CACHE], entry="other")


@pytest.mark.slow
def test_a_run_goes_on_without_its_listing(monkeypatch):
    """ANV on the stand-in device plays a driver whose cache has another format."""
    system = resolve("mesa-25.0", "mesa").environment + stand_in(find_target("tgl"))
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: system)
    monkeypatch.setattr(live, "driver_for", lambda *_: vulkan)
    result = execute(
        replace(load_case("matmul", BuildOptions(defines={"N": "64"})), left=None), listings=True
    )
    assert result.listings == {}
    assert sum("no listing" in note for note in result.notes) == 1


def test_a_cache_entry_moves_between_workers_and_tells_its_code_without_its_options(tmp_path):
    builder, timer = (SimpleNamespace(folder=tmp_path / name) for name in ("builder", "timer"))

    def code_of(entry):
        opencl.put_cache(builder, {Path("cuda-cache/a/b/c"): entry})
        return opencl.machine_code(PROGRAM, builder)

    (instructions, *_), figures = code = code_of(COMPUTE_CACHE)
    assert "Used 14 registers" in figures
    assert code_of(COMPUTE_CACHE.replace(instructions, instructions[::-1])) != code
    assert code_of(COMPUTE_CACHE.replace(b"-arch", b"-hcra")) == code
    (builder.folder / "cuda-cache/index").touch()
    opencl.put_cache(timer, opencl.take_cache(builder))
    assert (opencl.machine_code(PROGRAM, timer), opencl.take_cache(builder)) == (code, {})
    assert len(vulkan.machine_code(Binary(data=PIPELINE_CACHE), builder)[0]) == 896
