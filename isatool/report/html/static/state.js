// Where the cursor is, and what is lit.
const state = {
  detail: history.state?.detail ?? data.detail,
  cursor: null,
  lit: null,
};

const canBeLit = (piece) => piece !== undefined && (piece[REGISTERS].length > 0 || piece[TOKEN] !== null);

// The cause is plain data, so that the history can keep it: a query, a side's lines, or one piece of a line.
function litBy(cause) {
  if (!cause) return null;
  if (cause.query) return { cause, places: matchesOf(cause.query) };
  const places = cause.lines.flatMap((line) => sideNamed(cause.side).placeOfLine.get(line) ?? []);
  if (cause.position === undefined) return { cause, places: places.sort((one, other) => one - other) };
  const piece = places.length ? piecesAt(places[0])[cause.position] : undefined;
  return canBeLit(piece) ? { cause, ...usesOf(sideNamed(cause.side), piece) } : null;
}

const pieceCause = (place, position) => ({ side: sideAt(place).name, lines: [lineAt(place)], position });

// For each instruction that names the register or token, whether each piece is a "writer", a "reader" or "".
function usesOf(side, { [TEXT]: text, [REGISTERS]: registers, [TOKEN]: token }) {
  const isSame = (piece) => (token === null ? piece[REGISTERS].some((each) => registers.includes(each)) : piece[TOKEN] === token);
  const parts = new Map();
  side.places.forEach((place, index) => {
    const writes = (position) => (token === null ? side.destination[index].includes(position) : side.sets[index] === token);
    const found = piecesAt(place).map((piece, position) => (!isSame(piece) ? "" : writes(position) ? "writer" : "reader"));
    if (found.some(Boolean)) parts.set(place, found);
  });
  const [writers, readers] = ["writer", "reader"].map((part) => [...parts.values()].filter((each) => each.includes(part)).length);
  const summary =
    token === null
      ? `${registerRange(text, registers)}: written by ${writers}, read by ${readers}.`
      : `${text}: set by ${writers}, waited on by ${readers}.`;
  return { places: [...parts.keys()], parts, summary };
}

// An operand is spelled by its first register, but the counts cover all that it spans: g34 may be g34-g41.
function registerRange(text, registers) {
  const [, file, first] = text.match(/([a-z]+)(\d+)/i) ?? [];
  const numbers = registers.map((register) => register % data.registersInFile).sort((one, other) => one - other);
  if (numbers.length < 2 || numbers[0] !== Number(first)) return text;
  const names = numbers.map((number) => file + number);
  return numbers.at(-1) - numbers[0] < numbers.length ? `${names[0]}-${names.at(-1)}` : names.join(", ");
}
