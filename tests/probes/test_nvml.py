"""NVML's answers, from a library that stands in for the GPU's."""

from isatool.apis import nvml
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker
from tests.probes.made_up.rig import cc

KNOWN, UNKNOWN = "0123456789abcdef0123456789abcdef", "f" * 32
LIBRARY = """
#include <string.h>
int nvmlInitWithFlags(unsigned flags) { return 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, const void **gpu) {
    *gpu = "";
    return strcmp(uuid, "GPU-01234567-89ab-cdef-0123-456789abcdef") ? 6 : 0;
}
int nvmlDeviceGetCudaComputeCapability(void *gpu, int *major, int *minor) {
    *major = 8, *minor = 6;
    return 0;
}
int nvmlDeviceGetMaxPcieLinkGeneration(void *gpu, unsigned *generation) { *generation = 4; return 0; }
int nvmlDeviceGetCurrPcieLinkWidth(void *gpu, unsigned *lanes) { return 3; /* Not supported. */ }
int nvmlDeviceGetMaxClockInfo(void *gpu, int clock, unsigned *mhz) { *mhz = clock == 2 ? 1000 : 1; return 0; }
int nvmlDeviceGetMemoryBusWidth(void *gpu, unsigned *bits) { *bits = 256; return 0; }
"""


def answers(uuid, environment):
    with Worker(environment, "NVML") as worker:
        return worker.call(nvml.compute_capability, uuid), worker.call(nvml.bus_facts, uuid)


def test_a_query_that_fails_costs_only_its_own_answer(tmp_path):
    (tmp_path / "nvml.c").write_text(LIBRARY)
    flags = "-shared", "-fPIC", "-Wl,-soname,libnvidia-ml.so.1"
    environment = Environment(preload=(cc(tmp_path / "nvml.so", *flags, tmp_path / "nvml.c"),))
    assert answers(KNOWN, environment) == ((8, 6), (4, 0, 64.0))
    assert answers(UNKNOWN, environment) == (None, (0, 0, None))


def test_there_are_no_answers_without_the_library_or_the_gpu():
    assert answers(UNKNOWN, Environment()) == (None, (0, 0, None))
