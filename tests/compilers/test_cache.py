import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.toolchain import compile_cache as cache
from isatool.toolchain.cache import cache_root
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker

PLAIN = BuildOptions()


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path, no_compile_cache):
    monkeypatch.delenv("ISATOOL_NO_COMPILE_CACHE")
    monkeypatch.setattr(cache, "cache_root", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def compiles(monkeypatch):
    """Whether a compile needed any worker."""
    calls, call = [], Worker.call
    monkeypatch.setattr(Worker, "call", lambda *arguments: calls.append(1) or call(*arguments))

    def run(source, options=PLAIN, toolchain=None, target="tgl"):
        calls.clear()
        compile_offline(source, options, toolchain, target)
        return bool(calls)

    return run


@pytest.fixture(params=["shader", "kernel"])
def source(request):
    return request.getfixturevalue(request.param)


def entries(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_hit_is_equal_and_starts_no_worker(source, monkeypatch):
    first = compile_offline(source(), PLAIN, None, "tgl")
    monkeypatch.delattr(Worker, "call")
    monkeypatch.delattr(Worker, "__init__")
    assert compile_offline(source(), PLAIN, None, "tgl") == first


def test_a_refused_width_is_refused_again_without_a_worker(shader, monkeypatch):
    def refusal():
        with pytest.raises(InputError, match="SIMD8") as error:
            compile_offline(shader(size="local_size_x = 1024"), BuildOptions(simd=8), None, "tgl")
        return str(error.value)

    first = refusal()
    monkeypatch.delattr(Worker, "call")
    assert refusal() == first


def test_all_that_changes_the_output_misses(source, compiles, write, tmp_path, monkeypatch):
    write("far/gain.h", "#define GAIN 2\n")
    path, options = (
        source("x[i] *= GAIN;", '#include "gain.h"'),
        BuildOptions(include_dirs=(tmp_path / "far",)),
    )
    assert [compiles(path, options), compiles(path, options)] == [True, False]
    write("far/gain.h", "#define GAIN 3\n")
    assert compiles(path, options)
    # This one now hides the other.
    write("gain.h", "#define GAIN 4\n")
    assert compiles(path, options)
    assert compiles(path, options.overridden_by(BuildOptions(simd=8)))
    assert compiles(path, options, target="dg2")
    assert compiles(path, options, toolchain="igc-1.0" if path.suffix == ".cl" else "mesa-25.0")
    monkeypatch.setenv("IGC_DisableIGCOptimizations", "0")
    monkeypatch.setenv("INTEL_DEBUG", "no16")
    assert compiles(path, options)


@pytest.mark.parametrize(
    "head", ['#define NAME "gain.h"\n#include NAME', '#inc\\\nlude "gain.h"', '%:include "gain.h"']
)
def test_an_include_that_cannot_be_seen_is_never_cached(kernel, compiles, write, head):
    write("gain.h", "\n")
    assert [compiles(kernel(head=head)), compiles(kernel(head=head))] == [True, True]


def cached_and_fresh(path, monkeypatch, toolchain=None):
    kept = compile_offline(path, PLAIN, toolchain, "tgl").text
    with monkeypatch.context() as patch:
        patch.setenv("ISATOOL_NO_COMPILE_CACHE", "1")
        assert compile_offline(path, PLAIN, toolchain, "tgl").text == kept
    return kept


def test_a_header_behind_a_link_and_dots_is_in_the_key(source, write, tmp_path, monkeypatch):
    for folder in ("one", "two"):
        write(f"{folder}/deep/a.h", '#include "../gain.h"\n')
    write("gain.h", "#error This is where the dots lead if the link is not followed.\n")
    (tmp_path / "inc").symlink_to("one/deep")
    path, texts = source("x[i] *= GAIN;", '#include "inc/a.h"'), set()
    for folder, gain in (("one", 3), ("one", 5), ("two", 7)):
        write(f"{folder}/gain.h", f"#define GAIN {gain}\n")
        (tmp_path / "inc").unlink()
        (tmp_path / "inc").symlink_to(f"{folder}/deep")
        texts.add(cached_and_fresh(path, monkeypatch))
    assert len(texts) == 3


def test_driconf_is_in_the_key_as_a_variable_and_as_a_file(shader, tmp_path, monkeypatch):
    monkeypatch.setenv("ISATOOL_CACHE", str(cache_root()))
    monkeypatch.setenv("HOME", str(tmp_path))
    path = shader("x[i] = sin(x[i] + 1);")
    with monkeypatch.context() as patch:
        patch.setenv("limit_trig_input_range", "true")
        limited = compile_offline(path, PLAIN, "mesa-25.0", "tgl")
    assert limited.build.variables == {"limit_trig_input_range": "true"}
    assert cached_and_fresh(path, monkeypatch, "mesa-25.0") != limited.text
    option = '<option name="limit_trig_input_range" value="true"/>'
    (tmp_path / ".drirc").write_text(
        f'<driconf><device><application name="all">{option}</application></device></driconf>'
    )
    assert cached_and_fresh(path, monkeypatch, "mesa-25.0") == limited.text


def test_other_variables_still_hit_and_replaced_shaders_never_do(shader, compiles, tmp_path, monkeypatch):
    assert compiles(shader())
    monkeypatch.setenv("CI_JOB_ID", "7")
    assert not compiles(shader())
    monkeypatch.setenv("INTEL_SHADER_ASM_READ_PATH", str(tmp_path))
    assert [compiles(shader()), compiles(shader())] == [True, True]


def test_a_mesa_rebuilt_at_the_same_path_misses(shader, compiles, tmp_path):
    library = tmp_path / "build" / "libvulkan_intel.so"
    library.parent.mkdir()
    packaged = resolve("mesa-22.3", "mesa")
    for needed in packaged.environment.library_dirs[0].glob("*.so.*"):
        library.with_name(needed.name).symlink_to(needed)
    shutil.copy(packaged.library, library)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", packaged.environment.applied_to({}).get("LD_LIBRARY_PATH", ""))
        assert [compiles(shader(), toolchain=str(library)) for _ in range(2)] == [True, False]
        rebuilt = library.read_bytes() + b"\0"
        library.unlink()
        library.write_bytes(rebuilt)
        assert compiles(shader(), toolchain=str(library))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-3], lambda data: data[:20] + b"?" + data[21:]]
)
def test_damage_is_a_miss(folder, damage):
    text = bytes(range(256)).hex()
    cache.cached("key", str, lambda: text)
    (entry,) = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached("key", str, lambda: "anew") == "anew"
    assert cache.cached("key", str, lambda: "again") == "anew"


def test_the_size_is_bounded_and_what_is_used_stays(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 10_000)
    monkeypatch.setattr(cache, "_FOLDERS", 1)
    for number in range(40):
        assert cache.cached("used", int, lambda number=number: number) == 0
        cache.cached(number, bytes, lambda: os.urandom(1000))
    assert 8000 < sum(entry.stat().st_size for entry in entries(folder)) <= 10_000


def test_a_cache_that_cannot_be_written_does_no_harm(folder):
    folder.write_text("a file where the folder should be")
    assert cache.cached("key", int, lambda: 5) == 5


def test_processes_share_it_safely(folder, monkeypatch):
    monkeypatch.setenv("ISATOOL_CACHE", str(folder))
    keys = [number % 5 for number in range(300)]
    makers = [(bytes([key]) * 100_000).upper for key in keys]
    with ProcessPoolExecutor(3, get_context("spawn")) as processes:
        values = list(processes.map(cache.cached, keys, [bytes] * len(keys), makers))
    assert values == [make() for make in makers]
    assert len(entries(folder)) == 5
