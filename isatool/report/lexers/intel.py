"""Lexers for Intel listings."""

from pygments.lexer import RegexLexer

from isatool.report.lexers.rules import rules_for


class MesaLexer(RegexLexer):
    """Intel GPU assembly, in either of Mesa's syntaxes."""

    name = "Mesa Intel ISA"
    aliases = ("mesa-isa",)
    tokens = {"root": rules_for("mesa", r"Native code|SIMD\d+ shader:|(?:START|END) B\d")}  # noqa: RUF012


class IgaLexer(RegexLexer):
    """Intel GPU assembly, as IGC dumps it."""

    name = "IGA"
    aliases = ("iga",)
    tokens = {"root": rules_for("iga", r"//\.")}  # noqa: RUF012
