"""The lexer for kernel sources. Pygments' C lexer knows none of their words, and is slow to set up."""

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Number, String, Text

_TYPES = r"""(?:u?(?:char|short|int|long)|half|float|double)(?:\d+(?:_t|x\d)?)? | bool | void | size_t
    | (?:[biud]|[iuf]\d+)?(?:vec\d|mat\d(?:x\d)?) | [iu]?(?:image|sampler|texture)(?:\d\w*|_t|Buffer)"""
_KEYWORDS = r"""if|else|for|while|do|switch|case|default|break|continue|return|goto|sizeof|true|false
    | struct|union|enum|typedef|static|inline|const|volatile|restrict|unsigned|signed|__attribute__
    | (?:__)?(?:kernel|global|local|constant|private|read_only|write_only|read_write)
    | groupshared|cbuffer|register|numthreads|template|typename|extern|__(?:global|device|shared|restrict)__
    | layout|uniform|buffer|shared|in|out|inout|readonly|writeonly|coherent|precise|precision|highp|mediump"""


class KernelSourceLexer(RegexLexer):
    tokens = {  # noqa: RUF012
        "root": [
            (r"//(?:\\\n|.)*|/\*(?s:.*?)(?:\*/|\Z)", Comment),
            (r"#[ \t]*\w*", Comment.Preproc),
            (r'"(?:\\.|[^"\\\n])*+"?', String),
            (r"\.?\d(?:[eEpP][-+]|[\w.])*", Number),
            (rf"(?x)(?:{_TYPES})\b", Keyword.Type),
            (rf"(?x)(?:{_KEYWORDS})\b", Keyword),
            (r'\w+|[^\w/#".]+|.', Text),
        ]
    }
