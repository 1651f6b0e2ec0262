import pytest

from isatool.report.lexers.kernel_source import KernelSourceLexer


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("__global float4 *inner", ["Keyword", "Type"]),
        ("layout(binding = 0) buffer B { uvec2 x1; };", ["Keyword", "Number", "Keyword", "Type"]),
        ('#include "a//b" // int', ["Preproc", "String", "Comment"]),
        ("/* if\n*/ 1.5e-3f /* open", ["Comment", "Number", "Comment"]),
    ],
)
def test_a_kernels_source_is_highlighted_in_its_own_language(text, kinds):
    tokens = list(KernelSourceLexer(ensurenl=False).get_tokens(text))
    assert "".join(piece for _, piece in tokens) == text
    assert [kind[-1] for kind, _ in tokens if kind[-1] != "Text"] == kinds
