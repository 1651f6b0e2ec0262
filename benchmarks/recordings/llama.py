"""llama.cpp's test-backend-ops from Debian sid, and a sample of its operations for each family of kernels."""

import csv
import os
import re
import subprocess
from pathlib import Path
from zlib import crc32

from isatool.toolchain.cache import ToolchainCache
from isatool.toolchain.catalogue import Component, Source
from isatool.toolchain.installer import install
from isatool.toolchain.request import Request

_PACKAGES = Source("sid", ("llama.cpp-tests", "libggml0-backend-vulkan"))
_COMPONENT = Component("llama-cpp", "llama.cpp's tests", (_PACKAGES,), "usr/**/test-backend-ops")
FAMILIES = {
    "mul_mat_vec": (r"MUL_MAT\(.*,n=1,", 10),
    "mul_mm": (r"MUL_MAT\(.*,n=\d\d+,", 8),
    "mul_mat_id": (r"MUL_MAT_ID\(", 4),
    "flash_attention": (r"FLASH_ATTN_EXT\(", 5),
    "soft_max": (r"SOFT_MAX\(", 4),
    "rms_norm": (r"RMS_NORM\(", 3),
    "norm": (r"(GROUP_|L2_)?NORM\(", 3),
    "rope": (r"ROPE\(", 3),
    "get_rows": (r"GET_ROWS\(", 3),
    "copy": (r"(CPY|CONT)\(", 3),
    "binary": (r"(ADD|MUL|DIV)\(", 3),
    "unary": (r"(GELU|SILU|TANH|EXP)\(", 3),
    "glu": (r"(SWIGLU|GEGLU)\(", 2),
    "im2col": (r"IM2COL\(", 2),
    "conv_2d": (r"CONV_2D\(", 3),
    "conv_2d_dw": (r"CONV_2D_DW\(", 2),
    "sort": (r"(ARGSORT|TOP_K)\(", 3),
    "row_sums": (r"(SUM_ROWS|MEAN|ARGMAX)\(", 3),
    "cumsum": (r"CUMSUM\(", 2),
    "ssm": (r"SSM_(CONV|SCAN)\(", 2),
    "resample": (r"(UPSCALE|POOL_2D)\(", 3),
}
"""A pattern for its tests, and how many of those are run."""


class Llama:
    """It loads its back ends from its working directory, which is `folder`."""

    def __init__(self, folder: Path) -> None:
        (installation,) = install(ToolchainCache.locate(), [Request(_COMPONENT, None)])
        self.environment, self.program = installation.environment(), str(installation.main_file)
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("libggml-vulkan.so", "libggml-cpu-haswell.so"):
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(
                next(file for each in installation.folders for file in each.rglob(name))
            )

    def run(self, arguments, drivers, **variables):
        environment = (self.environment + drivers).with_variables(GGML_VK_VISIBLE_DEVICES="0", **variables)
        command = environment.command(self.program, *arguments)
        variables = environment.applied_to(dict(os.environ))
        return subprocess.run(command, env=variables, cwd=self.folder, capture_output=True, text=True)

    def tests(self, mode, drivers):
        """Lists them without running any. `perf` skips those whose buffers are over the limit: all."""
        limit = {"GGML_VK_FORCE_MAX_BUFFER_SIZE": "1"} if mode == "perf" else {}
        listed = self.run(
            ["perf" if limit else "support", "-b", "Vulkan0", "--output", "csv"], drivers, **limit
        )
        rows = csv.DictReader(line for line in listed.stdout.splitlines() if line.startswith('"'))
        return [f"{row['op_name']}({row['op_params']})" for row in rows if limit or row["supported"] == "1"]


def arguments_for(family, mode, tests):
    """The sample is by a hash of each test's text, so nobody chose it. Empty if the mode has none."""
    pattern, count = FAMILIES[family]
    sample = sorted(
        {test for test in tests if re.match(pattern, test)}, key=lambda test: crc32(test.encode())
    )
    return [mode, "-b", "Vulkan0", "-o", ",".join(sample[:count])] if sample else []
