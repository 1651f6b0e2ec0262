import os
import subprocess
from pathlib import Path

import pytest

import isatool
from isatool.languages.spirv.front_end import to_spirv
from isatool.toolchain import components
from tests.bug.maintainer import development_files

HEAD = """#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(constant_id = 7) const float BIAS = 0;
layout(buffer_reference) buffer Floats { float at[]; };
layout(push_constant) uniform Pushed { Floats target; float scale; };
#define I gl_GlobalInvocationID.x
"""
READ = "layout(binding = 0) readonly buffer X { float x[]; };\n"
SHADERS = {
    "scale": HEAD
    + READ
    + "layout(binding = 1) buffer Y { float y[]; };\nvoid main() { y[I] = scale * x[I] + BIAS; }",
    "pointer": HEAD + READ + "void main() { target.at[I] = scale * x[I] + BIAS; }",
    "table": HEAD
    + "layout(binding = 0) buffer T { Floats table[1]; };\nvoid main() { table[0].at[I] = scale; }",
}


@pytest.fixture(scope="session")
def vulkan_program(tmp_path_factory):
    """The built program, in the folder of its shaders."""
    folder = tmp_path_factory.mktemp("program")
    for name, text in SHADERS.items():
        (folder / f"{name}.comp").write_text(text)
        (folder / f"{name}.spv").write_bytes(to_spirv(folder / f"{name}.comp", isatool.BuildOptions()))
    source, loader = (
        Path(__file__).with_name("vulkan_program.c"),
        components.ensure("vulkan-loader")[0].main_file,
    )
    build = ["cc", "-o", folder / "program", source, loader, "-pthread"]
    subprocess.run(build, check=True, env=os.environ | {"CPATH": str(development_files())})
    return folder / "program"


def is_verified(case):
    return isatool.time(case, plan=isatool.Plan(max_seconds=0.005)).verified
