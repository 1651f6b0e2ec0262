import pytest
from pygments.token import Error, Keyword, Name

from isatool.isa.pieces import pieces_of
from isatool.report.lexers.intel import IgaLexer, MesaLexer
from tests.isa.listings import CLASSIC, DOTTED, FLAG, IGA, SAME_PROGRAM, last_of, program_of


def with_role(instruction, dialect, role):
    return [piece for piece in pieces_of(instruction, dialect) if piece.role == role]


@pytest.mark.parametrize("text", SAME_PROGRAM.values(), ids=SAME_PROGRAM)
def test_pieces_carry_the_model(text):
    program = program_of(text)
    _, _, leave, load, _, mad, add, *_ = program.instructions
    dialect = program.dialect
    assert [(piece.registers, piece.broadcast) for piece in with_role(mad, dialect, "register")] == [
        ((20, 21), False),
        ((20, 21), False),
        ((30, 31), False),
        ((2,), True),
    ]
    assert [piece.registers for piece in with_role(load, dialect, "register")] == [(30, 31), (4, 5)]
    assert [piece.token for piece in with_role(load, dialect, "scoreboard")] == [2]
    assert len(with_role(load, dialect, "descriptor")) == 3
    assert [piece.text for piece in with_role(add, dialect, "immediate")] == ["-4"]
    assert [piece.registers for piece in with_role(leave, dialect, "predicate")] == [(FLAG,)]
    assert len(with_role(leave, dialect, "label")) == 2


def test_a_payload_inside_an_address():
    store = last_of("store.ugm.d32x2.a32 (16|M0) bti[1][r4:2+0x8] r10:4", "xe-hpg")
    assert [piece.registers for piece in with_role(store, "iga", "register")] == [(4, 5), (10, 11, 12, 13)]


@pytest.mark.parametrize(("lexer", "text"), [(MesaLexer, CLASSIC), (MesaLexer, DOTTED), (IgaLexer, IGA)])
def test_lexers(lexer, text):
    tokens = list(lexer().get_tokens(text))
    assert "".join(value for _, value in tokens) == text
    assert Error not in dict(tokens)
    assert {(Keyword, "mad"), (Name.Decorator, "$2.dst")} <= set(tokens)
    assert sum(kind is Name.Variable for kind, _ in tokens) == 14
