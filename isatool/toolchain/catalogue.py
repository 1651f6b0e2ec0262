"""All that isatool can install. One entry adds a component."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from isatool.base.registry import Api

LIBRARIES = "usr/lib/x86_64-linux-gnu"


class Source(NamedTuple):
    suite: str
    packages: tuple[str, ...]
    """Names or shell patterns, of which the newest match is taken. The first gives the version."""
    series: str | None = None
    """The series that a released suite keeps for good. None where the suite moves on."""


class Compiles(NamedTuple):
    api: Api
    what: str
    shipped_in: str | None = None
    """Another family whose releases hold this one too, so that its names will do."""


@dataclass(frozen=True)
class Component:
    name: str
    title: str
    sources: tuple[Source, ...]
    """They are oldest first. With several, the component is named NAME-VERSION or NAME-latest."""
    main_file: str
    """The library or program that callers load, as a pattern under the prefix."""
    variables: dict[str, str] = field(default_factory=dict)
    """Each value is a pattern under the prefix."""
    never_loaded: tuple[str, ...] = ()
    """Dependencies that the main file does without. Each pattern fits a package and its soname."""
    needs_linker: bool = False
    compiles: Compiles | None = None
    """Setting it makes the component a family of toolchains, with a module in `own/`."""

    @property
    def versioned(self) -> bool:
        return len(self.sources) > 1


_MESA = ("mesa-vulkan-drivers",)
_IGC = ("libigc[2-9]", "libigdfcl[2-9]", "intel-ocloc", "intel-opencl-icd")
# RADV has had no null device of its own since Mesa 26.0.
_MESA_AND_SHIM = (*_MESA, "mesa-drm-shim")
_CLANG = ("clang-[2-9][0-9]", "libclang-common-[2-9][0-9]-dev", "rocm-device-libs-*")

_POCL_PARTS = ("libpocl2-common", "pocl-opencl-icd", "binutils-x86-64-linux-gnu")
_POCL = Component(
    "pocl",
    "OpenCL on the CPU",
    (Source("bookworm", ("libpocl2", *_POCL_PARTS)),),
    f"{LIBRARIES}/libpocl.so.2",
    {"OCL_ICD_VENDORS": "etc/OpenCL/vendors", "COMPILER_PATH": "linker"},
    never_loaded=("libgprofng*", "libctf-nobfd*"),
    needs_linker=True,
)
_COMPONENTS = (
    Component(
        "mesa",
        "Mesa ANV: Vulkan on Intel",
        (
            Source("bookworm", _MESA, series="22.3"),
            Source("trixie", _MESA, series="25.0"),
            Source("trixie-backports", _MESA),
            Source("forky", _MESA),
            Source("sid", _MESA),
        ),
        f"{LIBRARIES}/libvulkan_intel.so",
        {"VK_DRIVER_FILES": "usr/share/vulkan/icd.d/intel_icd.*json"},
        never_loaded=("libllvm*", "libdrm?amdgpu*", "libelf*", "libpng*"),
        compiles=Compiles("vulkan", "Vulkan shaders for Intel"),
    ),
    Component(
        "igc",
        "IGC, ocloc: OpenCL on Intel",
        (
            Source("bookworm", ("libigc1", "libigdfcl1", "intel-opencl-icd"), series="1.0"),
            Source("forky", _IGC),
            Source("sid", _IGC),
        ),
        f"{LIBRARIES}/libocloc.so*",
        {"OCL_ICD_VENDORS": f"{LIBRARIES}/intel-opencl/libigdrcl.so"},
        compiles=Compiles("opencl", "OpenCL kernels for Intel"),
    ),
    # The package is ANV's, but RADV also loads LLVM, which is its disassembler.
    Component(
        "radv",
        "Mesa RADV: Vulkan on AMD",
        (
            Source("bookworm", _MESA, series="22.3"),
            Source("trixie", _MESA, series="25.0"),
            Source("trixie-backports", _MESA_AND_SHIM),
            Source("forky", _MESA_AND_SHIM),
            Source("sid", _MESA_AND_SHIM),
        ),
        f"{LIBRARIES}/libvulkan_radeon.so",
        {"VK_DRIVER_FILES": "usr/share/vulkan/icd.d/radeon_icd.*json"},
        never_loaded=("libpng*",),
        compiles=Compiles("vulkan", "Vulkan shaders for AMD", shipped_in="mesa"),
    ),
    Component(
        "clang",
        "clang: OpenCL on AMD",
        (
            Source("bookworm", ("clang-15", "libclang-common-15-dev", "rocm-device-libs"), series="15.0"),
            Source("forky", _CLANG),
            Source("sid", _CLANG),
        ),
        "usr/lib/llvm-*/bin/clang",
        {"HIP_DEVICE_LIB_PATH": "usr/lib/**/amdgcn/bitcode"},
        never_loaded=("libclang1*",),
        compiles=Compiles("opencl", "OpenCL kernels for AMD"),
    ),
    Component(
        "iga",
        "iga64, Intel's assembler",
        (Source("bookworm", ("libigc-tools",), series="1.0"), Source("sid", ("libigc[2-9]-tools",))),
        "usr/bin/iga64*",
    ),
    # Bookworm's libshaderc has undefined symbols and cannot be loaded.
    Component(
        "shaderc", "GLSL to SPIR-V", (Source("trixie", ("libshaderc1",)),), f"{LIBRARIES}/libshaderc.so.1"
    ),
    Component(
        "newer-shaderc",
        "For newer GLSL extensions",
        (Source("sid", ("libshaderc1",)),),
        f"{LIBRARIES}/libshaderc.so.1",
    ),
    # From the oldest suite, so that a GPU's own driver runs on the host's C library.
    Component(
        "vulkan-loader",
        "The Vulkan loader",
        (Source("bookworm", ("libvulkan1",)),),
        f"{LIBRARIES}/libvulkan.so.1",
    ),
    Component(
        "glvnd",
        "Needed by NVIDIA's Vulkan",
        (Source("bookworm", ("libglvnd0", "libegl1", "libgl1", "libgles2", "libopengl0", "libxext6")),),
        f"{LIBRARIES}/libGLdispatch.so.0",
        never_loaded=("lib*-mesa0",),
    ),
    # The CPU drivers come from one suite, and share its LLVM.
    Component(
        "lavapipe",
        "Vulkan on the CPU",
        (Source("bookworm", _MESA),),
        f"{LIBRARIES}/libvulkan_lvp.so",
        {"VK_DRIVER_FILES": "usr/share/vulkan/icd.d/lvp_icd.*json"},
        never_loaded=("libdrm?amdgpu*", "libelf*"),
    ),
    _POCL,
    # These two serve only kernels that the ones above cannot run, as they need a newer C library and LLVM.
    Component(
        "newer-lavapipe",
        "Adds cooperative matrices",
        (Source("sid", _MESA),),
        f"{LIBRARIES}/libvulkan_lvp.so",
        {"VK_DRIVER_FILES": "usr/share/vulkan/icd.d/lvp_icd.*json"},
        never_loaded=("libdrm?amdgpu*", "libelf*", "libpng*"),
    ),
    # Debian's PoCL 7 has no subgroups, and none of its builds has fp16.
    replace(
        _POCL,
        name="newer-pocl",
        title="Adds subgroups",
        sources=(Source("trixie", ("libpocl2t64", *_POCL_PARTS)),),
    ),
    Component(
        "validation-layer",
        "Vulkan's validation layer",
        (Source("bookworm", ("vulkan-validationlayers",)),),
        f"{LIBRARIES}/libVkLayer_khronos_validation.so",
        {"VK_LAYER_PATH": "usr/share/vulkan/explicit_layer.d"},
    ),
    # The last four are for the tests. Runs use the machine's own, which come with its drivers.
    Component(
        "rusticl",
        "Mesa's OpenCL",
        (Source("trixie", ("mesa-opencl-icd", "mesa-drm-shim", "libclc-19", "libclang-common-19-dev")),),
        f"{LIBRARIES}/libRusticlOpenCL.so.1",
        {"OCL_ICD_VENDORS": f"{LIBRARIES}/libRusticlOpenCL.so.1"},
    ),
    Component(
        "level-zero",
        "Level Zero's loader",
        (
            Source("bookworm", ("libze1", "libze-dev"), series="1.8"),
            Source("sid", ("libze1", "libze-dev")),
        ),
        f"{LIBRARIES}/libze_loader.so.1",
    ),
    Component(
        "intel-level-zero",
        "Intel's Level Zero driver",
        (Source("sid", ("libze-intel-gpu1", "libze1", "libigc[2-9]", "libigdfcl[2-9]")),),
        f"{LIBRARIES}/libze_intel_gpu.so.1",
        {"ZE_ENABLE_ALT_DRIVERS": f"{LIBRARIES}/libze_intel_gpu.so.1"},
    ),
    Component(
        "xrt",
        "Xilinx's runtime for FPGAs",
        (
            Source("bookworm", ("libxrt1", "libxrt-dev", "uuid-dev"), series="202210.2"),
            Source("sid", ("libxrt[2-9]", "libxrt-dev", "uuid-dev")),
        ),
        f"{LIBRARIES}/libxrt_coreutil.so.2",
        never_loaded=("libcurl*", "libprotobuf*", "libssl*"),
    ),
)

CATALOGUE = {component.name: component for component in _COMPONENTS}
FAMILIES = {component.name: component.compiles for component in _COMPONENTS if component.compiles}
# It comes from NVIDIA's wheels or toolkit, so isatool does not install it.
FAMILIES["nvrtc"] = Compiles("cuda", "CUDA")
