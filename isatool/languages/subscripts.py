"""A C kernel that checks its subscripts, as `spirv.instrument.bounds` has a shader do.

There is no portable binary to rewrite, so this works on the text. It sees only the kernel's own body, and
there only subscripts of its buffers and of the arrays that it declares. Guards catch most of the rest.
"""

from isatool.case.c_tokens import ASSIGNMENT, Tokens
from isatool.languages.protocol import FIRST_OVERRUN, BufferSizes, Overrun

_BEFORE_EXPRESSIONS = frozenset({"return", "else", "do", "case", "sizeof"})
# A length of 0 is not checked. That of a pointer is 0, and so is that of a buffer's pointer
# once the kernel has moved it.
_PRELUDE = """\
{function}long isatool_index(long index, unsigned long length, {pointer} note) {{
    if (!length || (unsigned long)index < length) return index;
    *note = (unsigned)index ? (unsigned)index : 1;
    return length / 2;
}}
#define ISATOOL_ARRAY(a) ((size_t)&(a) == (size_t)&(a)[0] ? sizeof(a) / sizeof((a)[0]) : 0)
#define ISATOOL_BUFFER(p, start, bytes) ((size_t)(p) == start ? bytes / sizeof((p)[0]) : 0)
"""
# The definition that was rewritten may be one that an `#if` leaves out.
_COMPILED = "\n#define ISATOOL_COMPILED\n"
_EPILOGUE = "\n#ifndef ISATOOL_COMPILED\n#error The kernel is defined elsewhere.\n#endif\n"


def check_subscripts(
    text: str, entry: str, sizes: BufferSizes, *, function: str, pointer: str
) -> tuple[str, list[Overrun]]:
    """Returns a kernel that takes one more buffer, which gets an index that was too high for each overrun.

    `function` starts the definition of a helper in this language, and `pointer` is the buffer's type.
    """
    code, overruns = _Code(text), dict[Overrun, int]()
    edits: list[tuple[int, str]] = []
    for _, closer in code.definitions(entry):
        opener = closer + 1
        body = range(opener, code.partners[opener])
        declarators = code.declarators(body)
        arrays = {code.text(at) for at in declarators}
        buffers = set(map(str, sizes)) - arrays
        starts = "".join(f" const size_t isatool_{name} = (size_t){name};" for name in sorted(buffers))
        comma = "" if code.text(closer - 1) == "(" else ", "
        edits += [
            (code.all[closer].start, f"{comma}{pointer} isatool_report"),
            (code.all[opener].end, _COMPILED + starts),
        ]
        for at in (at for at in body if code.text(at) in arrays | buffers and at not in declarators):
            name, subscripts = code.text(at), code.subscripts(at)
            if not subscripts or (writes := code.writes(at)) is None:
                continue
            word = overruns.setdefault(Overrun(name, writes), FIRST_OVERRUN + len(overruns))
            lengths = [f"ISATOOL_ARRAY({name}{'[0]' * depth})" for depth in range(len(subscripts))]
            if name in buffers:
                lengths[0] = f"ISATOOL_BUFFER({name}, isatool_{name}, {sizes[name][0]}UL)"
            for bracket, length in zip(subscripts, lengths, strict=True):
                edits.append((code.all[bracket].end, "isatool_index(("))
                edits.append(
                    (code.all[code.partners[bracket]].start, f"), {length}, isatool_report + {word})")
                )
    parts, done = [_PRELUDE.format(function=function, pointer=pointer)], 0
    for position, insertion in sorted(edits):
        parts += [text[done:position], insertion]
        done = position
    return "".join([*parts, text[done:], _EPILOGUE]), list(overruns)


class _Code(Tokens):
    def declarators(self, body: range) -> set[int]:
        """Returns where arrays are declared: after a type, or after a comma in a declaration."""
        found, declaring, nested_until = set(), False, 0
        for at in body:
            before, text = self.text(at - 1), self.text(at)
            typed = text.isidentifier() and before.isidentifier() and before not in _BEFORE_EXPRESSIONS
            listed = declaring and before == "," and at > nested_until
            if (typed or listed) and self.text(at + 1) == "[":
                found.add(at)
            if text == ";":
                declaring, nested_until = False, 0
            elif declaring and text in ("(", "[", "{") and not (text == "{" and before == ")"):
                nested_until = max(nested_until, self.partners.get(at, 0))
            declaring |= typed
        return found

    def subscripts(self, name: int) -> list[int]:
        """Returns the opening brackets after a variable's name. A member of that name has none."""
        brackets, at = [], name + 1
        while self.text(at) == "[" and at in self.partners and self.text(name - 1) not in (".", "->"):
            brackets.append(at)
            at = self.partners[at] + 1
        return brackets

    def writes(self, name: int) -> bool | None:
        """Returns None where only the element's address is taken, which may lie just past the end."""
        before = name - 1
        while self.text(before) == "(":
            before -= 1
        if self.text(before) == "&" and not self._ends_operand(before - 1):
            return self.text(before - 2).startswith("atom") or None
        at = name + 1
        while self.text(at) == "." or (self.text(at) == "[" and at in self.partners):
            at = at + 2 if self.text(at) == "." else self.partners[at] + 1
        return self.text(name - 1) in ("++", "--") or bool(ASSIGNMENT.fullmatch(self.text(at)))

    def _ends_operand(self, at: int) -> bool:
        """A closing parenthesis may end a cast, so it does not count."""
        text = self.text(at)
        return text == "]" or (text[:1].isalnum() and text not in _BEFORE_EXPRESSIONS)
