"""Small kernels in each language round one body, with the edits that are proposed for them."""

from pathlib import Path

from isatool.case.load import load_case
from isatool.case.variant import variant_of
from isatool.compilers.targets import NVIDIA
from isatool.engine.reflection import interface_of
from isatool.tuning.edits.catalogue import every_edit
from isatool.tuning.edits.protocol import Context, Draft
from isatool.tuning.edits.subject import Subject
from isatool.tuning.lab import Recipe
from isatool.tuning.rechecks import check_by_running
from isatool.tuning.variants import beside_original

TEMPLATES = {
    "cl": """{top}
kernel void k(global const float *x, global float *y, global float *z, int n) {{
  int id = get_global_id(0), lid = id % 64;
  float sum = 0.5f;
  {body}
  y[id] = sum;
}}
{bottom}
""",
    "cu": """typedef unsigned uint;
{top}
extern "C" __global__ void k(const float *x, float *y, float *z, int n) {{
  int id = blockIdx.x * blockDim.x + threadIdx.x, lid = id % 64;
  float sum = 0.5f;
  {body}
  y[id] = sum;
}}
{bottom}
""",
    "comp": """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer X {{ float x[]; }};
layout(binding = 1) buffer Y {{ float y[]; }};
layout(binding = 2) buffer Z {{ float z[]; }};
layout(push_constant) uniform Sizes {{ int n; }};
{top}
void main() {{
  int id = int(gl_GlobalInvocationID.x), lid = id % 64;
  float sum = 0.5f;
  {body}
  y[id] = sum;
}}
{bottom}
""",
    "hlsl": """[[vk::binding(0)]] StructuredBuffer<float> x;
[[vk::binding(1)]] RWStructuredBuffer<float> y;
[[vk::binding(2)]] RWStructuredBuffer<float> z;
cbuffer Sizes : register(b0) {{ int n; }};
{top}
[numthreads(64, 1, 1)]
void main(uint3 place : SV_DispatchThreadID) {{
  int id = int(place.x), lid = id % 64;
  float sum = 0.5f;
  {body}
  y[id] = sum;
}}
{bottom}
""",
}
CASE = """format = 1
right = {{ source = "{source}" }}
launch = {{ items = 256, group_size = 64, arguments = {{ {mapping} }} }}
[arguments]
x = {{ type = "float32", shape = 4096 }}
y = {{ type = "float32", shape = 256, output = true }}
z = {{ type = "float32", shape = 4096 }}
n = 37
"""


def text_of(suffix, body, top="", bottom=""):
    return TEMPLATES[suffix].format(top=top, body=body, bottom=bottom)


class Sample:
    def __init__(self, source: Path, mapping="", **context):
        (path := source.with_suffix(".toml")).write_text(CASE.format(source=source.name, mapping=mapping))
        self.case = load_case(path)
        self.draft = Draft(self.case.right, interface_of(variant_of(self.case.right), 60))
        self.subject = Subject(self.draft, Context(**{"vendor": NVIDIA} | context))

    def edits(self, *ids):
        return [each for each in every_edit(self.subject) if each.id in ids or not ids]

    def check(self, *edits):
        """Runs the edited kernel beside the original on a CPU driver."""
        pair = beside_original(self.case, "right", self.draft, Recipe(edits))
        return check_by_running(pair, "the case", "cpu", 60)
