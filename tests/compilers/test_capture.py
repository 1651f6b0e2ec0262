import json
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isatool.apis.vulkan.compile_job import compile_shader
from isatool.case.build_options import BuildOptions
from isatool.compilers.intel import mesa
from isatool.compilers.intel.mesa_log import MesaLog
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import TARGETS
from isatool.isa.files import read_listings
from isatool.languages.spirv.front_end import load_shader, to_spirv
from isatool.toolchain.resolve import resolve
from isatool.worker.process import Worker

OPENCL_PROGRAM = """
    import sys
    import numpy
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    for gain in (2, 3):
        program = cl.Program(context, f"kernel void scale(global float *x) {{ x[0] *= {gain}; }}").build()
    print("built", flush=True)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)
    program.scale(queue, (64,), None, buffer)
    cl.enqueue_copy(queue, numpy.empty(64, "f4"), buffer)
    print("done")
"""
VULKAN_PROGRAM = """
    import struct
    import sys
    from concurrent.futures import ThreadPoolExecutor
    import vulkan as vk

    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    queue = vk.VkDeviceQueueCreateInfo(pQueuePriorities=[1.0])
    physical = vk.vkEnumeratePhysicalDevices(instance)[0]
    device = vk.vkCreateDevice(physical, vk.VkDeviceCreateInfo(pQueueCreateInfos=[queue]), None)
    binding = vk.VkDescriptorSetLayoutBinding(descriptorType=7, descriptorCount=1, stageFlags=32)
    info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=[binding])
    layout = vk.vkCreateDescriptorSetLayout(device, info, None)
    layout = vk.vkCreatePipelineLayout(device, vk.VkPipelineLayoutCreateInfo(pSetLayouts=[layout]), None)

    def build(name, number=128):
        code = open(name, "rb").read()
        info = vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code)
        module = vk.vkCreateShaderModule(device, info, None)
        data = vk.ffi.from_buffer(struct.pack("<If", number, 2.5))
        entries = [vk.VkSpecializationMapEntry(constantID=n, offset=4 * n, size=4) for n in (0, 1)]
        spec = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=8, pData=data)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=32, module=module, pName="main", pSpecializationInfo=spec if "spec" in name else None
        )
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        vk.vkCreateComputePipelines(device, None, 1, [info], None)

    if sys.argv[1] == "--threads":
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(build, sys.argv[2:] * 12, range(10, 22)))
        sys.exit()
    for name in sys.argv[1:]:
        sys.stderr.write("compiling... ")
        sys.stderr.flush()
        build(name)
        print("ok", file=sys.stderr)
    print("result")
    sys.exit(7)
"""


@pytest.mark.parametrize("toolchain", ["mesa-22.3", "mesa-25.0", "mesa-latest"])
def test_a_vulkan_program(cli, shader, write, tmp_path, toolchain):
    for name, body in (("a.spv", "x[i] *= 2;"), ("b.spv", "x[i] = sqrt(x[i]);")):
        (tmp_path / name).write_bytes(to_spirv(shader(body), BuildOptions()))
    script = write("program", f"    #!{sys.executable}{VULKAN_PROGRAM}")
    script.chmod(0o755)
    done = cli("capture", "--toolchain", toolchain, "--out", "saved", "--", script, "a.spv", "b.spv", "a.spv")
    assert (done.returncode, done.stdout) == (7, "result\n")
    assert "compiling... ok\n" * 3 + "Compiled by" in done.stderr
    assert "NIR" not in done.stderr
    texts = [listing.text for listing in read_listings(tmp_path / "saved")]
    assert len(texts) == 2
    assert compile_offline(tmp_path / "b.spv", BuildOptions(), toolchain, "tgl").text in texts


def test_specialisation_values_are_saved_as_spec_takes_them(cli, shader, write, tmp_path):
    head = "layout(constant_id = 0) const uint N = 1; layout(constant_id = 1) const float GAIN = 1;"
    (tmp_path / "spec.spv").write_bytes(to_spirv(shader("x[i + N] *= GAIN;", head), BuildOptions()))
    script = write("program.py", VULKAN_PROGRAM)
    done = cli("capture", "--toolchain", "mesa-latest", "--json", "--", sys.executable, script, "spec.spv")
    assert "".join(done.stderr.replace("result", "").split()) == "compiling...ok"
    result = json.loads(done.stdout)
    (listing,) = result["listings"]
    assert listing["spec"] == {"0": "128", "1": "0x40200000"}
    again = compile_offline(tmp_path / "spec.spv", BuildOptions(spec=listing["spec"]), "mesa-latest", "tgl")
    assert again.text == (tmp_path / result["folder"] / listing["file"]).read_text()


def test_threads_that_compile_at_once_lose_and_leak_nothing(cli, shader, write, tmp_path):
    head = "layout(constant_id = 0) const uint N = 1;"
    body = "for (uint k = 0; k < N; k++) x[i] += sin(x[i + 64 * k]);"
    (tmp_path / "spec.spv").write_bytes(to_spirv(shader(body, head), BuildOptions()))
    program = sys.executable, write("program.py", VULKAN_PROGRAM), "--threads", "spec.spv"
    done = cli("capture", "--toolchain", "mesa-latest", "--json", "--", *program)
    assert done.stderr == ""
    assert sorted(int(each["spec"]["0"]) for each in json.loads(done.stdout)["listings"]) == [*range(10, 22)]


def test_a_width_that_mesa_gives_up_is_not_passed_on():
    log = MesaLog(None, is_shared=True)
    assert log.feed("mine\nSIMD16 CS compile failed: Failure to register allocate.\nmore\n") == "mine\nmore\n"


def test_a_program_finds_an_opencl_loader_on_a_machine_that_has_none(cli):
    program = (
        "import ctypes as c; n = c.c_uint(); c.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, c.byref(n))"
    )
    done = cli("capture", "--target", "bmg", "--", sys.executable, "-c", f"{program}; print(n.value)")
    assert done.stdout == "1\n"


def test_an_opencl_program_runs_to_its_end(cli, write, tmp_path):
    done = cli(
        "capture", "--target", "bmg", "--json", sys.executable, write("p.py", OPENCL_PROGRAM), timeout=120
    )
    result = json.loads(done.stdout)
    assert (result["exit_status"], result["target"]) == (0, "bmg")
    assert "done\n" in done.stderr
    assert [each["file"] for each in result["listings"]] == ["scale.opencl.asm", "scale.opencl.2.asm"]
    assert [each.programs[0].name for each in read_listings(tmp_path / result["folder"])] == ["scale"] * 2


def test_a_program_that_is_stopped_keeps_its_listings(write, tmp_path):
    command = [
        "capture",
        "--toolchain",
        "igc-1.0",
        "--out",
        "saved",
        sys.executable,
        write("p.py", OPENCL_PROGRAM),
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "isatool", *command], cwd=tmp_path, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.readline() == b"built\n"
        run.terminate()
    assert run.returncode == 128 + signal.SIGTERM
    assert len(read_listings(tmp_path / "saved")) == 2


def test_a_program_that_compiles_nothing_keeps_its_input_and_output(tmp_path):
    command = [
        sys.executable,
        "-m",
        "isatool",
        "capture",
        "--",
        "sh",
        "-c",
        r"cat; printf '\377 NIR' >&2; exit 4",
    ]
    done = subprocess.run(command, input=b"typed", capture_output=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (4, b"typed")
    assert done.stderr.startswith(b"\xff NIRThe program ended with status 4")
    assert list(tmp_path.iterdir()) == []


def test_a_program_that_is_not_there(cli):
    done = cli("capture", "--", "./nothing")
    assert done.returncode == 2
    assert "./nothing" in done.stderr


class Printed(str):
    def __repr__(self):
        return "what Mesa printed"


@pytest.fixture(scope="module", params=["mesa-22.3", "mesa-latest"])
def printed(request, root):
    environment = (
        resolve(request.param, "mesa").environment + stand_in(TARGETS["tgl"]) + mesa.dump_environment()
    )
    with Worker(environment, "ANV") as worker:
        worker.call(compile_shader, load_shader(root / "shaders/histogram.comp", BuildOptions()))
        return Printed(worker.output())


def read(*pieces):
    log = MesaLog(None, is_shared=True)
    return "".join(map(log.feed, pieces)) + log.finish(), log


@settings(max_examples=20)
@given(st.data())
def test_the_log_does_not_depend_on_how_the_pipe_cuts_it(printed, data):
    text = f"before\n{printed}between: 1\n{printed}after"
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)) | st.integers(0, 60), max_size=8)))
    others, log = read(*(text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)))
    assert others == "before\nbetween: 1\nafter"
    assert log.dumps == read(printed)[1].dumps * 2 != []


def test_a_line_of_the_program_inside_a_listing_is_passed_on(printed):
    lines = printed.splitlines(keepends=True)
    others, log = read(*lines[:-20], "Progress: 50%\n", *lines[-20:])
    assert (others, log.dumps) == ("Progress: 50%\n", read(printed)[1].dumps)


def test_a_prompt_after_a_listing_is_not_held_back(printed):
    log = MesaLog(None, is_shared=True)
    assert log.feed(printed + "Continue? ") + log.pause() == "Continue? "
    assert log.dumps == read(printed)[1].dumps


def test_listings_that_two_threads_mixed_are_dropped(printed):
    lines = printed[printed.index("Native code") :].splitlines(keepends=True)
    _, log = read(*lines[:20], *lines[:10], *lines[20:], *lines[10:])
    assert (log.dumps, log.damaged) == ([], 2)
