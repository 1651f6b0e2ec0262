"""What an instruction computes, in no vendor's spelling, as closely as recognising an idiom needs."""

from enum import Enum, auto


class Operation(Enum):
    """The types of the operands tell floats from integers."""

    OTHER = auto()
    COPY = auto()
    CONVERT = auto()
    PACK = auto()
    """Picks bytes or fields from registers, or puts them together."""
    ADD = auto()
    ADD_CARRY = auto()
    """An addition that passes a carry between the words of a wider integer."""
    MULTIPLY = auto()
    MULTIPLY_ADD = auto()
    MULTIPLY_HIGH = auto()
    """Gives only the upper word of a product."""
    MULTIPLY_WIDE = auto()
    """Gives both words of a product."""
    DOT_PRODUCT = auto()
    """Of the small numbers that are packed in two words."""
    DIVIDE_INTEGERS = auto()
    LOGIC = auto()
    SHIFT = auto()
    SHIFT_WIDE = auto()
    """Gives a word of a shifted 64-bit integer, or all of it."""
    LEADING_ZEROS = auto()
    COMPARE = auto()
    COMPARE_WIDE = auto()
    """Finishes the comparison of two 64-bit integers."""
    SELECT = auto()
    MIN_MAX = auto()
    ROUND = auto()
    SCALE = auto()
    """Takes a float's exponent apart or puts it back, to keep a function's argument in range."""
    RECIPROCAL = auto()
    ROOT = auto()
    """A square root, or its reciprocal."""
    EXPONENTIAL = auto()
    LOGARITHM = auto()
    CALL = auto()
    RETURN = auto()


def by_opcode(**opcodes: str) -> dict[str, Operation]:
    """Turns `ADD="add add3"` into a table."""
    return {opcode: Operation[name] for name, words in opcodes.items() for opcode in words.split()}
