"""The lexer for NVIDIA listings."""

from pygments.lexer import RegexLexer

from isatool.report.lexers.rules import rules_for


class SassLexer(RegexLexer):
    """NVIDIA GPU assembly, as nvdisasm and cuobjdump print it."""

    name = "NVIDIA SASS"
    # Pygments gives `sass` to the stylesheet language.
    aliases = ("nvidia-sass",)
    tokens = {"root": rules_for("sass", r"Function :|Fatbin |code for |\w[\w ]* = |====|\.[a-z]+\s")}  # noqa: RUF012
