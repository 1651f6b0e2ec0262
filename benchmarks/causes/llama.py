"""Records shaders of llama.cpp's test-backend-ops, as cases that are small enough to keep."""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import environ
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.causes.sets import runs_folder
from benchmarks.causes.timing import Job
from isatool.results.recording import RECORDING_FILE, Recording

_LARGEST_KEPT_BYTES = 256 << 10
_LONGEST_SECONDS = 40
_NO_MATRICES = {"GGML_VK_DISABLE_COOPMAT": "1", "GGML_VK_DISABLE_COOPMAT2": "1"}


class Shapes(NamedTuple):
    family: str
    mode: str
    operations: str
    parameters: str
    """A pattern."""
    cooperative_matrices: bool = False


SHAPES = [
    Shapes("mul_mat_vec", "perf", "MUL_MAT", "a=(q4_0|q8_0|f16),type_b=f32,m=4096,n=1,k=14336"),
    Shapes("mul_mat_vec", "perf", "MUL_MAT", "a=q6_K,type_b=f32,m=4096,n=1,|q4_K.*m=14336,n=[14],"),
    Shapes("mul_mm", "perf", "MUL_MAT", "a=(q4_0|f16),type_b=f32,m=4096,n=512,k=14336"),
    Shapes("mul_mm", "perf", "MUL_MAT", "a=q8_0,type_b=f32,m=4096,n=512,k=14336", True),
    Shapes(
        "flash_attention", "perf", "FLASH_ATTN_EXT", "hsk=128.*=.4,1.,kv=4096,nb=1,|kv=7680,nb=1,.*K=q4_0"
    ),
    Shapes("flash_attention", "perf", "FLASH_ATTN_EXT", "hsk=64.*=.1,1.,kv=4096,nb=4096,", True),
    Shapes("rope", "perf", "ROPE", "f32,ne_a=.(128,32|512,8),512,.*ff=0,v=0"),
    Shapes("binary", "perf", "ADD", "nr=.1,512"),
    Shapes("glu", "perf", "SWIGLU", "=f16,ne_a=.17408,512,"),
    Shapes("conv_2d", "perf", "CONV_2D", "16,16,128,8.*=f32.*cwhn=0"),
    Shapes("row_sums", "perf", "SUM_ROWS,ARGMAX", "ne=.(128,8192|32000,512)"),
    Shapes("ssm", "perf", "SSM_CONV,SSM_SCAN", "ne_a=.937,|n_head=48.*tokens=512"),
    Shapes("norm", "test", "GROUP_NORM", "64,64,320"),
    Shapes("conv_2d_dw", "perf", "CONV_2D_DW", "112,112,32"),
    Shapes("copy", "perf", "CPY", "ne_src=.(512,3072|3072,512)|q4_0"),
    Shapes("im2col", "perf", "IM2COL", "64,64,256,1.,ne_kernel=.3,3"),
    Shapes("mul_mat_id", "perf", "MUL_MAT_ID", "a=q4_0.*m=1792,n=(4|128),"),
    Shapes(
        "resample",
        "test",
        "UPSCALE",
        "512,512,3,2.,scale_factor=2,mode=(nearest|bilinear|bicubic),transpose=0",
    ),
    Shapes("resample", "perf", "POOL_2D", "8192,4,512"),
    Shapes("soft_max", "perf", "SOFT_MAX", "ne=.(12888,256,5|1024,1024,10)"),
    Shapes("sort", "test", "ARGSORT", "2048,512,1,1.,order=0"),
    Shapes("unary", "perf", "LEAKY_RELU", "17408,512,"),
    Shapes("unary", "test", "SIN", "=f32,ne=.1024,1024"),
]


def _record(program: Path, shapes: Shapes, folder: Path) -> list[Path]:
    """Returns the first case of each pipeline."""
    if not folder.exists():
        isatool = [sys.executable, "-m", "isatool", "record", "--api", "vulkan", "--max-size", "4G"]
        filters = [shapes.mode, "-b", "Vulkan0", "-o", shapes.operations, "-p", shapes.parameters]
        limited = ["timeout", str(_LONGEST_SECONDS), program, *filters]
        variables = environ | ({} if shapes.cooperative_matrices else _NO_MATRICES)
        with folder.with_suffix(".log").open("w") as log:
            subprocess.run([*isatool, "--out", folder, "--", *limited], env=variables, stdout=log, stderr=log)
    if not (folder / RECORDING_FILE).exists():
        print(f"Nothing was recorded. See {folder.with_suffix('.log')}.")
        return []
    recording = msgspec.json.decode((folder / RECORDING_FILE).read_bytes(), type=Recording)
    return [*{case.pipeline: folder / case.path for case in reversed(recording.cases)}.values()]


def _with_generated_inputs(case: Path) -> Path:
    """Replaces the large buffers. Small ones stay, since they may hold indices."""
    table = msgspec.toml.decode(case.read_bytes())
    arrays = [each for each in table["arguments"].values() if isinstance(each, dict)]
    for array in arrays:
        if "fill" in array and (size := (case.parent / array["fill"]).stat().st_size) > _LARGEST_KEPT_BYTES:
            del array["fill"]
            table["recording"]["generated"] = True
            if "float" not in array["type"]:
                # Quantised blocks hold scales, which such bytes keep finite.
                array |= {"type": "uint8", "shape": [size], "high": 0x3C}
    for array in arrays if table["recording"].get("generated") else []:
        array.pop("expect", None)
    smaller = case.with_suffix(".generated.toml")
    smaller.write_bytes(msgspec.toml.encode(table))
    return smaller


def llama_jobs(program: Path, root: Path) -> Iterator[Job]:
    """A saved run has two sides, so the shaders are timed in twos, which need not be related."""
    (root / "recordings").mkdir(parents=True, exist_ok=True)
    folders = [root / "recordings" / f"{each.family}-{number}" for number, each in enumerate(SHAPES)]
    with ThreadPoolExecutor(len(SHAPES)) as threads:
        recorded = threads.map(_record, [program] * len(SHAPES), SHAPES, folders)
    by_split: dict[Path, dict[str, Path]] = defaultdict(dict)
    for shapes, cases in zip(SHAPES, recorded, strict=True):
        for case in cases:
            name = re.sub(r"\W", "_", case.stem) + "_coopmat" * shapes.cooperative_matrices
            by_split[runs_folder(root, "llama", shapes.family)].setdefault(name, _with_generated_inputs(case))
    for folder, cases in by_split.items():
        names = [*cases]
        for left, right in zip(names[::2], [*names[1::2], names[0]], strict=False):
            yield Job((cases[left], cases[right]), folder / f"{left}-{right}")
