import struct
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.languages.spirv.front_end import load_shader
from isatool.languages.spirv.reflect import reflect

RESOURCES = Path(__file__).with_name("resources.comp")
PLAIN = BuildOptions()


@pytest.fixture(scope="module")
def resources():
    return load_shader(RESOURCES, PLAIN)


def named(shader, name):
    return next(parameter for parameter in shader.interface.parameters if parameter.name == name)


def module(*instructions):
    """Each instruction is an opcode and its operands. A string takes one word."""
    words = [0x07230203, 0x10300, 0, 1000, 0]
    for op, *operands in instructions:
        words.append((len(operands) + 1) << 16 | op)
        words += [int.from_bytes(x.encode(), "little") if isinstance(x, str) else x for x in operands]
    return struct.pack(f"<{len(words)}I", *words)


def function(number, *body):
    return [(54, 90, number, 0, 91), *body, (56,)]


def test_descriptors_come_in_order_with_their_kinds(resources):
    found = [(p.name, p.kind, p.set, p.binding, p.count) for p in resources.interface.parameters]
    assert sorted(found[:2]) == [("bytes", "buffer", 0, 0, 1), ("halves", "buffer", 0, 0, 1)]
    assert found[2:-3] == [
        ("result", "buffer", 0, 3, 1),
        ("settings", "uniform_buffer", 2, 0, 1),
        ("tables", "buffer", 2, 1, 3),
        ("picture", "storage_image", 2, 2, 1),
        ("layers", "combined_image", 2, 3, 1),
        ("volume", "sampled_image", 2, 4, 1),
        ("nearest", "sampler", 2, 5, 1),
        ("texels", "uniform_texel_buffer", 2, 6, 1),
        ("pools", "buffer", 3, 0, None),
    ]


def test_buffers_have_element_types_and_access(resources):
    halves, result = named(resources, "halves"), named(resources, "result")
    assert (halves.dtype, halves.lanes, halves.writable, halves.aliases) == ("float16", 4, False, ("Halves",))
    assert named(resources, "bytes").dtype == "int8"
    assert (result.dtype, result.readable, result.writable, result.size) == (None, False, True, 4)
    assert (result.members[1].offset, result.members[1].stride, result.members[1].count) == (4, 12, None)


def test_a_uniform_block_has_the_padding_of_std140(resources):
    members = [(m.name, m.offset, m.size, m.count, m.stride) for m in named(resources, "settings").members]
    assert members == [
        ("turn", 0, 48, 3, 16),
        ("range.low", 48, 4, 1, None),
        ("range.count", 52, 4, 1, None),
        ("steps", 64, 48, 3, 16),
    ]


def test_images(resources):
    picture, layers = named(resources, "picture"), named(resources, "layers")
    assert (picture.dimensions, picture.image_format, picture.readable) == ("2d", "rgba32f", False)
    assert (layers.dimensions, layers.dtype, layers.writable) == ("2d_array", "int32", False)


def test_push_constants(resources):
    pushed = [
        (p.name, p.kind, p.offset, p.size, p.dtype, p.lanes) for p in resources.interface.parameters[-3:]
    ]
    assert pushed == [
        ("weights", "pointer", 0, 8, "float32", 2),
        ("shift", "scalar", 8, 8, "int32", 2),
        ("bias", "scalar", 16, 2, "float16", 1),
    ]
    assert resources.interface.push_constant_bytes == 20


def test_specialisation_sets_the_workgroup_and_local_memory(resources):
    assert resources.interface.workgroup_size == (32, 2, 1)
    assert resources.interface.local_memory_bytes == (32 * 4 + 1) * 16
    changed = reflect(resources.spirv, BuildOptions(spec={"0": "0x10", "ROWS": "3", "NEGATE": "True"}))
    assert changed.workgroup_size == (16, 2, 1)
    assert changed.local_memory_bytes == (16 * 3 + 1) * 16
    assert [(c.id, c.default, c.value, c.overridden) for c in changed.spec_constants] == [
        (0, 32, 16, True),
        (1, 4, 3, True),
        (2, 1.5, 1.5, False),
        (7, False, True, True),
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"COLS": "1"}, r"COLS.* 0, 1 \(ROWS\), 2 \(GAIN\), 7 \(NEGATE\)"),
        ({"ROWS": "1.5"}, "ROWS is int32.*'1.5'"),
        ({"0": "-1"}, "is uint32"),
        ({"GAIN": "1e99"}, "is float32"),
        ({"NEGATE": "2"}, "is bool"),
        ({"0": "0"}, "workgroup size 0 x 2 x 1"),
    ],
)
def test_bad_specialisation_is_named(resources, spec, message):
    with pytest.raises(InputError, match=message):
        reflect(resources.spirv, BuildOptions(spec=spec))


@pytest.mark.parametrize(
    "length", ["A / B + 40", "(A % 5 + 9) * 2", "(A >> 1) + 30", "A < B ? 3 : 5", "int(uint(A) >> 28) | B"]
)
def test_constant_expressions_agree_with_glslang(shader, length):
    def local_memory(qualifiers):
        head = (
            f"{qualifiers[0]} const int A = -23; {qualifiers[1]} const int B = 4; shared float t[{length}];"
        )
        source = shader("t[i] = 1; x[i] = t[0];", head.replace("A % 5", "-A % 5"))
        return load_shader(source, PLAIN).interface.local_memory_bytes

    assert local_memory(["layout(constant_id = 0)", "layout(constant_id = 1)"]) == local_memory(["", ""])


def test_each_entry_point_has_only_the_resources_that_it_reaches():
    spirv = module(
        (14, 0, 1),
        *[(15, 5, 1, "one"), (15, 5, 2, "two"), (16, 1, 17, 8, 1, 1), (16, 2, 17, 4, 4, 1)],
        *[(5, 20, "a"), (5, 21, "b"), (71, 20, 33, 0), (71, 21, 33, 1)],
        *[(26, 10), (32, 11, 0, 10), (59, 11, 20, 0), (59, 11, 21, 0)],
        *function(1, (61, 10, 30, 20)),
        *function(2, (57, 90, 31, 3)),
        *function(3, (61, 10, 32, 21)),
    )
    two = reflect(spirv, BuildOptions(entry="two"))
    assert (two.workgroup_size, [parameter.name for parameter in two.parameters]) == ((4, 4, 1), ["b"])
    with pytest.raises(InputError, match="--entry: one, two"):
        reflect(spirv, PLAIN)


def test_a_type_that_contains_itself_is_refused():
    head = [(14, 0, 1), (15, 5, 1, "one"), (16, 1, 17, 1, 1, 1), (71, 20, 33, 0)]
    spirv = module(*head, (30, 10, 10), (32, 11, 12, 10), (59, 11, 20, 12), *function(1))
    with pytest.raises(InputError, match="64 deep"):
        reflect(spirv, PLAIN)


@pytest.mark.parametrize(
    ("at_limit", "past_it", "message"),
    [
        ({"depth": 64}, {"depth": 65}, "64 deep"),
        ({"members": 4096}, {"members": 4097}, "more than 4096 members"),
        ({"binding": 65_534}, {"binding": 65_535}, "binding past 65,534"),
    ],
)
def test_a_block_may_reach_its_limits_but_not_pass_them(at_limit, past_it, message):
    def block(depth=1, members=1, binding=0):
        head = [(14, 0, 1), (15, 5, 1, "one"), (16, 1, 17, 1, 1, 1), (71, 20, 33, binding), (22, 100, 32)]
        structs = [(30, 101, *[100] * members), *((30, 101 + each, 100 + each) for each in range(1, depth))]
        return module(*head, *structs, (32, 11, 12, 100 + depth), (59, 11, 20, 12), *function(1))

    assert reflect(block(**at_limit), PLAIN).parameters[0].size == 4 * at_limit.get("members", 1)
    with pytest.raises(InputError, match=message):
        reflect(block(**past_it), PLAIN)


def test_kinds_cannot_share_a_binding(shader):
    with pytest.raises(InputError, match="set 0, binding 0"):
        load_shader(shader("x[i] = u;", "layout(binding = 0) uniform U { float u; };"), PLAIN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "magic number"),
        (b"; SPIR-V\n OpCapability Shader\n", "spirv-as"),
        (module((14, 2, 2), (15, 6, 1, "k"), *function(1)), "give the .cl source"),
    ],
)
def test_files_that_are_not_vulkan_modules(tmp_path, content, message):
    (tmp_path / "k.spv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_shader(tmp_path / "k.spv", PLAIN)


def test_the_other_byte_order_is_turned_round(resources, tmp_path):
    words = [resources.spirv[at : at + 4][::-1] for at in range(0, len(resources.spirv), 4)]
    (tmp_path / "k.spv").write_bytes(b"".join(words))
    assert load_shader(tmp_path / "k.spv", PLAIN).spirv == resources.spirv


@given(st.data())
def test_a_module_that_is_cut_short_is_refused(resources, data):
    with pytest.raises(InputError, match="not valid SPIR-V"):
        reflect(resources.spirv[: data.draw(st.integers(0, len(resources.spirv) - 1))], PLAIN)


def test_a_damaged_module_gives_a_sound_interface_or_an_input_error(resources):
    accepted = []

    @settings(max_examples=400)
    @given(st.randoms(use_true_random=True))
    def attempt(random):
        words = list(struct.unpack(f"<{len(resources.spirv) // 4}I", resources.spirv))
        for _ in range(random.randint(1, 4)):
            at = random.randrange(len(words) * 2 // 3)
            words[at] = random.choice(
                [0, 2**32 - 1, random.randrange(300), words[at] ^ 1 << random.randrange(32)]
            )
        with suppress(InputError):
            interface = reflect(struct.pack(f"<{len(words)}I", *words), PLAIN)
            assert min(interface.workgroup_size) >= 1
            assert interface.push_constant_bytes % 4 == 0
            accepted.append(interface)

    attempt()
    assert accepted
