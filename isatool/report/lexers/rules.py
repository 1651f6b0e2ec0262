"""A dialect's vocabulary as the rules of a Pygments lexer."""

from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, Text, Whitespace, _TokenType

from isatool.isa.dialect import PieceRole
from isatool.isa.dialects import VOCABULARIES

_TOKENS: dict[PieceRole, _TokenType] = {
    "predicate": Operator.Word,
    "opcode": Keyword,
    "width": Name.Attribute,
    "register": Name.Variable,
    "region": Punctuation,
    "type": Keyword.Type,
    "immediate": Number,
    "label": Name.Label,
    "descriptor": Name.Constant,
    "scoreboard": Name.Decorator,
    "option": Name.Attribute,
    "text": Text,
}


def rules_for(dialect: str, whole_lines: str) -> list[tuple[str, _TokenType]]:
    """`whole_lines` matches the start of the header lines that are not written as comments."""
    vocabulary = VOCABULARIES[dialect]
    return [
        (rf"^[ \t]*(?:{whole_lines}).*", Comment.Preproc),
        (r"\n|[ \t]+", Whitespace),
        (vocabulary.comment, Comment),
        *((pattern, _TOKENS[role]) for role, pattern in vocabulary.rules),
        (r".", Text),
    ]
