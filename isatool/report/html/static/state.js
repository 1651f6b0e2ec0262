// What is folded, where the cursor is, and what is lit.
const state = {
  detail: data.detail,
  side: sides[1],
  entry: null,
  lit: null,
};

// Entries are what the list shows: row numbers, and a header for each stretch outside the hot loop.
const folds = data.folds.map(([start, stop, title]) => ({ start, stop, title, open: false }));
let entries = [];
let entryOfRow = [];

function layOut() {
  const atCursor = entries[state.entry];
  entries = [];
  entryOfRow = [];
  const show = (start, stop) => {
    for (let row = start; row < stop; row++) entryOfRow[row] = entries.push(row) - 1;
  };
  let next = 0;
  for (const fold of folds) {
    show(next, fold.start);
    entries.push(fold);
    if (fold.open) show(fold.start, fold.stop);
    else for (let row = fold.start; row < fold.stop; row++) entryOfRow[row] = entries.length - 1;
    next = fold.stop;
  }
  show(next, sides[0].rows.length);
  if (atCursor !== undefined) state.entry = entryOfRow[atCursor] ?? entries.indexOf(atCursor);
}

const indexAtCursor = () => state.side.rows[entries[state.entry]] ?? null;

// How one piece of an instruction relates to the lit register or token: "writer", "reader" or "".
function partOf(side, index, piece, position) {
  const lit = state.lit;
  if (lit?.side !== side) return "";
  if (lit.registers) {
    if (!piece[REGISTERS].some((register) => lit.registers.has(register))) return "";
    return side.destination[index].includes(position) ? "writer" : "reader";
  }
  if (lit.token === undefined || piece[TOKEN] !== lit.token) return "";
  return side.sets[index] === lit.token ? "writer" : "reader";
}

function lightPiece(side, piece) {
  const what = piece[TOKEN] === null ? { registers: new Set(piece[REGISTERS]) } : { token: piece[TOKEN] };
  state.lit = { side, ...what, indices: new Set() };
  const count = { writer: 0, reader: 0 };
  side.line.forEach((_, index) => {
    for (const part of new Set(piecesOf(side, index).map((each, at) => partOf(side, index, each, at)))) {
      if (!part) continue;
      count[part]++;
      state.lit.indices.add(index);
    }
  });
  const verbs = what.registers ? ["written", "read"] : ["set", "waited on"];
  state.lit.summary = `${piece[TEXT]}: ${verbs[0]} by ${count.writer}, ${verbs[1]} by ${count.reader}.`;
}

function lightLines(side, indices, summary) {
  state.lit = { side, indices: new Set(indices), whole: true, summary };
}
