"""Small SIMD16 listings for Gen12 in Mesa's syntax, read by the real parser."""

from isatool.analysis.analyse import analyse, analyse_as_stated
from isatool.isa.read import read_programs
from isatool.results.emulation import Emulated
from isatool.results.program import KnownLaunch

LANE_IDS = 4
"""A register pair that `listing` fills with another value in each lane."""
COUNTER = 6
"""A register pair that `loop` counts in, alike in all lanes."""
GLOBAL, LOCAL = 2, 254


def line(text, flags="align1 1H @1"):
    return f"{text} {{ {flags} }};"


def constant(target, value=0, predicate=""):
    return line(f"{predicate} mov(16) g{target}<1>UD {value:#010x}UD".strip())


def add(target, source, other="4D", predicate=""):
    other = f"g{other}<8,8,1>D" if isinstance(other, int) else other
    return line(f"{predicate} add(16) g{target}<1>D g{source}<8,8,1>D {other}".strip())


def mad(total, first, second, target=None):
    return line(f"mad(16) g{target or total}<1>F g{total}<8,8,1>F g{first}<8,8,1>F g{second}<1,1,1>F")


def compare(register):
    return line(f"cmp.ge.f0.0(16) null<1>D g{register}<8,8,1>D g1<0,1,0>D")


def load(target, address, surface=LOCAL, components=4):
    mask = 0xF << components & 0xF
    descriptor = 0x04005000 | 2 * components << 20 | mask << 8 | surface
    return f"send(16) g{target}UD g{address}UD nullUD {descriptor:#010x} 0x00000000\n" + line(
        f"    dp data 1 MsgDesc: (untyped surface read, Surface = {surface}, SIMD16, Mask = {mask:#x})"
        f" mlen 2 ex_mlen 0 rlen {2 * components}"
    )


def store(address, data, surface=GLOBAL):
    return f"send(16) nullUD g{address}UD g{data}UD {0x04025E00 | surface:#010x} 0x00000080\n" + line(
        f"    dp data 1 MsgDesc: (DC untyped surface write, Surface = {surface}, SIMD16, Mask = 0xe)"
        " mlen 2 ex_mlen 2 rlen 0"
    )


def spill_and_fill(register, header=0):
    flags = "align1 WE_all 1H @1"
    return [
        f"send(16) nullUD g{header}UD g{register}UD 0x020e1000 0x00000080\n"
        + line("    data MsgDesc: (DC scratch write) mlen 1 ex_mlen 2 rlen 0", flags),
        f"send(16) g{register}UD g{header}UD nullUD 0x022c1000 0x00000000\n"
        + line("    data MsgDesc: (DC scratch read) mlen 1 ex_mlen 0 rlen 2", flags),
    ]


def loop(*body, until=COUNTER, label=0):
    return [
        constant(COUNTER),
        f"LABEL{label}:",
        compare(until),
        line(f"(+f0.0) break(16) JIP: LABEL{label + 1} UIP: LABEL{label + 1}"),
        *body,
        add(COUNTER, COUNTER),
        f"LABEL{label + 1}:",
        line(f"while(16) JIP: LABEL{label}"),
    ]


def walk(*body):
    """A loop whose lanes go to new addresses in each pass."""
    return loop(*body, add(LANE_IDS, LANE_IDS, "64D"))


def branch(on, then, otherwise=(), label=10):
    other, end = f"LABEL{label}", f"LABEL{label + 1}"
    arm = [line(f"else(16) JIP: {end} UIP: {end}"), f"{other}:", *otherwise] if otherwise else []
    return [
        compare(on),
        line(f"(+f0.0) if(16) JIP: {other if otherwise else end} UIP: {end}"),
        *then,
        *arm,
        f"{end}:",
        line(f"endif(16) JIP: LABEL{label + 2}"),
        f"LABEL{label + 2}:",
    ]


def listing(*body, mode="top-down", spills=0, cycles=1000):
    lines = [
        line("mov(8) g3<1>UW 0x76543210V", "align1 WE_all 1Q"),
        line("add(8) g3.8<1>UW g3<8,8,1>UW 0x0008UW", "align1 WE_all 1Q @1"),
        line(f"mov(16) g{LANE_IDS}<1>D g3<8,8,1>UW"),
        *body,
        line("mov(8) g126<1>UD g0<8,8,1>UD", "align1 WE_all 1Q"),
        "send(16) nullUD g126UD nullUD 0x02000000 0x00000000",
        line("    thread_spawner MsgDesc: mlen 1 ex_mlen 0 rlen 0", "align1 WE_all 1H @1 EOT"),
    ]
    text = "\n".join(lines)
    count = text.count("};")
    return (
        "Native code for unnamed compute shader (null) (sha1 0)\n"
        f"SIMD16 shader: {count} instructions. {text.count('while')} loops. {cycles} cycles."
        f" {spills}:{spills} spills:fills, {text.count('send(')} sends, scheduled with mode {mode}."
        f" Promoted 0 constants. Compacted {16 * count} to {16 * count} bytes (0%)\n"
        f"   START B0 (1 cycles)\n{text}\n   END B0\n"
    )


def program(text):
    (only,) = read_programs(text)
    assert not only.unparsed_lines
    return only


def analysed(*body, **header):
    return analyse_as_stated(program(listing(*body, **header)))


def launched(made, lanes, local_bytes=0):
    return analyse(made, KnownLaunch(workgroup_size=lanes and (lanes, 1, 1), local_memory_bytes=local_bytes))


def emulation(analysis, passes=(), never=(), threads=10_000):
    """A profile with these passes for each entry into each loop, in which the indices `never` did not run."""
    executions = [threads] * len(analysis.program.instructions)
    for each, count in zip(analysis.flow.loops, passes, strict=True):
        for index in each.indices:
            executions[index] *= count
    for index in never:
        executions[index] = 0
    return Emulated(
        verified=True,
        workgroups=threads,
        launched_workgroups=threads,
        executions=executions,
        active_lanes=[
            count * each.width for count, each in zip(executions, analysis.program.instructions, strict=True)
        ],
    )


def profiled(analysis, *counts, **options):
    return analyse(analysis.program, analysis.launch, emulated=emulation(analysis, *counts, **options))


def shapes(groups):
    return [(each.count, each.space, each.block, each.registers) for each in groups]


def phases(analysis):
    return [(each.events, each.repeats) for each in analysis.result.schedule.phases]


def excerpt(*lines):
    (only,) = read_programs("\n".join(lines))
    return analyse_as_stated(only)


def findings(analysis):
    return {finding.id: finding for finding in analysis.result.findings}


def index_of(analysis, text):
    """The first instruction whose text starts as `text` does."""
    start = "".join(text.split("{")[0].split("\n")[0].split())
    texts = ["".join(each.text.split()) for each in analysis.program.instructions]
    return next(index for index, each in enumerate(texts) if each.startswith(start))


def use(data, first_total=60):
    """Four mads, one for each component of a load, that are free of bank conflicts."""
    return [mad(first_total + 2 * part, data + 2 * part, 110 + (2 * part + 8) % 16) for part in range(4)]


def keep_alive(registers):
    """What to put before and after some code so that these register pairs are live throughout it."""
    return [constant(each) for each in registers], [store(LANE_IDS, each) for each in registers]
