"""The lexer for AMD listings."""

from pygments.lexer import RegexLexer

from isatool.report.lexers.rules import rules_for


class AmdGcnLexer(RegexLexer):
    """AMD GPU assembly, as LLVM and RADV print it."""

    name = "AMDGCN"
    aliases = ("amdgcn",)
    tokens = {"root": rules_for("amdgcn", r"\.[a-z]\w*\s|disasm:|\*\*\* ")}  # noqa: RUF012
