"""Every opcode: its kind, how many sources it takes, and what it does in plain words."""

from typing import NamedTuple

from isatool.isa.model import Kind


class Opcode(NamedTuple):
    kind: Kind
    sources: int
    meaning: str


_ARITHMETIC = {
    "add": (2, "Adds two values."),
    "add3": (3, "Adds three integers."),
    "addc": (2, "Adds two integers and leaves the carry in the accumulator."),
    "and": (2, "Bitwise AND."),
    "asr": (2, "Shifts right, keeping the sign."),
    "avg": (2, "Averages two integers, rounding up."),
    "bfe": (3, "Extracts a bit field."),
    "bfi1": (2, "Makes the mask for inserting a bit field."),
    "bfi2": (3, "Inserts a bit field under a mask."),
    "bfn": (3, "Any bitwise function of three values."),
    "bfrev": (1, "Reverses the order of the bits."),
    "cbit": (1, "Counts the bits that are set."),
    "cmp": (2, "Compares two values and sets a flag bit for each lane."),
    "cmpn": (2, "Compares two values, treating NaN as min and max need."),
    "csel": (3, "Picks the first or second source by comparing the third with zero."),
    "dp2": (2, "Dot product of two components."),
    "dp3": (2, "Dot product of three components."),
    "dp4": (2, "Dot product of four components."),
    "dp4a": (3, "Adds the dot product of four packed bytes to an integer."),
    "dph": (2, "Homogeneous dot product."),
    "fbh": (1, "Finds the first set bit from the top."),
    "fbl": (1, "Finds the first set bit from the bottom. On the execution mask, the first live lane."),
    "fcvt": (1, "Converts to or from a narrow float format."),
    "frc": (1, "Keeps the fractional part."),
    "line": (2, "Evaluates a line equation."),
    "lrp": (3, "Interpolates linearly between two values."),
    "lzd": (1, "Counts leading zeros."),
    "mach": (2, "Finishes a 32-bit multiply begun in the accumulator, and gives the high half."),
    "macl": (2, "Finishes a 32-bit multiply begun in the accumulator, and gives the low half."),
    "mul": (2, "Multiplies two values."),
    "mullh": (2, "Multiplies two integers, and gives the low and the high half."),
    "not": (1, "Bitwise NOT."),
    "or": (2, "Bitwise OR."),
    "pln": (2, "Evaluates a plane equation, to interpolate a vertex attribute."),
    "rndd": (1, "Rounds down."),
    "rnde": (1, "Rounds to the nearest even."),
    "rndu": (1, "Rounds up."),
    "rndz": (1, "Rounds toward zero."),
    "rol": (2, "Rotates left."),
    "ror": (2, "Rotates right."),
    "sel": (2, "Picks one of two sources by a flag. With a condition, it is min or max."),
    "shl": (2, "Shifts left."),
    "shr": (2, "Shifts right, filling with zeros."),
    "srnd": (2, "Rounds to a narrower float, stochastically."),
    "subb": (2, "Subtracts two integers and leaves the borrow in the accumulator."),
    "xor": (2, "Bitwise exclusive OR."),
}
_MATH = {
    "math.cos": (1, "Cosine."),
    "math.exp": (1, "Two to the power of the source."),
    "math.fdiv": (2, "Divides floats."),
    "math.intdiv": (2, "Divides integers, and gives the quotient."),
    "math.intdivmod": (2, "Divides integers, and gives quotient and remainder."),
    "math.intmod": (2, "Divides integers, and gives the remainder."),
    "math.inv": (1, "Reciprocal."),
    "math.invm": (2, "First step of a correctly rounded division."),
    "math.log": (1, "Logarithm to base two."),
    "math.pow": (2, "Raises to a power."),
    "math.rsq": (1, "Reciprocal square root."),
    "math.rsqrtm": (1, "First step of a correctly rounded square root."),
    "math.sigm": (1, "Sigmoid."),
    "math.sin": (1, "Sine."),
    "math.sqrt": (1, "Square root."),
    "math.tanh": (1, "Hyperbolic tangent."),
}
_MADS = {
    "mac": (2, "Multiplies two values and adds the accumulator."),
    "mad": (3, "Fused multiply-add: the first source plus the product of the other two."),
    "madm": (3, "Fused multiply-add with extra precision, inside a division or square root."),
}
_MATRIX = {
    "dpas": (3, "Multiplies two matrix tiles and adds a third, on the systolic array."),
    "dpasw": (3, "A dpas in which two fused threads each supply half of one tile."),
}
_MOVES = {
    "mov": (1, "Copies a value, converting it if the types differ."),
    "movi": (1, "Copies elements picked by the address register."),
    "smov": (2, "Scatters elements to the places that its second source names."),
}
_BRANCHES = {
    "brc": (0, "Converging branch."),
    "brd": (0, "Diverging branch."),
    "break": (0, "Takes lanes out of the loop."),
    "call": (0, "Calls a subroutine, and saves where to return."),
    "calla": (0, "Calls an absolute address, and saves where to return."),
    "cont": (0, "Parks lanes until the loop's next pass."),
    "else": (0, "Switches to the lanes that did not take the `if`."),
    "endif": (0, "Brings back the lanes that an `if` or `else` turned off."),
    "goto": (0, "Parks lanes until a label. The thread jumps when no lane is left."),
    "halt": (0, "Parks lanes until the end of the program."),
    "if": (0, "Turns off the lanes whose flag is clear. The thread jumps when no lane is left."),
    "jmpi": (0, "Jumps, with the whole thread."),
    "join": (0, "Brings back the lanes that a `goto` parked."),
    "ret": (0, "Returns from a subroutine."),
    "while": (0, "Goes back to the top of the loop while any lane is still in it."),
}
_WAITS = {
    "nop": (0, "Does nothing."),
    "sync.allrd": (0, "Waits until the named messages, or all, have read their sources."),
    "sync.allwr": (0, "Waits until the named messages, or all, have written their results."),
    "sync.bar": (0, "Waits until the whole workgroup has reached the barrier."),
    "sync.fence": (0, "Waits for a fence to finish."),
    "sync.flush": (0, "Flushes the instruction prefetch."),
    "sync.host": (0, "Waits for a signal from the host."),
    "sync.nop": (0, "Only waits on its scoreboard marks, which did not fit on the next instruction."),
    "wait": (0, "Waits for a notification, such as the end of a barrier."),
}
_SENDS = {"send": (0, "")}

OPCODES = {
    name: Opcode(kind, *entry)
    for kind, table in [
        (Kind.ARITHMETIC, _ARITHMETIC),
        (Kind.MATH, _MATH),
        (Kind.MAD, _MADS),
        (Kind.MATRIX, _MATRIX),
        (Kind.MOVE, _MOVES),
        (Kind.BRANCH, _BRANCHES),
        (Kind.WAIT, _WAITS),
        (Kind.SEND, _SENDS),
    ]
    for name, entry in table.items()
}

OTHER_SPELLINGS = {
    "continue": "cont",
    "math.idiv": "math.intdivmod",
    "math.intdiv_q": "math.intdiv",
    "math.intdiv_qr": "math.intdivmod",
    "math.intdiv_r": "math.intmod",
    "math.iqot": "math.intdiv",
    "math.irem": "math.intmod",
    "math.rsqt": "math.rsq",
    "math.rsqtm": "math.rsqrtm",
    "math.sqt": "math.sqrt",
    **dict.fromkeys(["sendc", "sends", "sendsc", "sendg", "sendgc", "sendgx", "sendgxc"], "send"),
}
