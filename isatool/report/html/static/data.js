// The listings as the report holds them: columns for each side, and rows that pair their indices.
const data = JSON.parse(document.getElementById("data").textContent);
const sides = data.sides;
const hasCounts = sides.some((side) => side.executions.length);
const rowCount = sides[0].rows.length;
const [TEXT, ROLE, REGISTERS, TOKEN, BROADCAST] = [0, 1, 2, 3, 4];

// A place is one number for a row and a side, so that places sort in reading order.
const placeOf = (side, row) => 2 * row + side.column;
const sideAt = (place) => sides[place % 2];
const rowAt = (place) => place >> 1;
const indexAt = (place) => sideAt(place).rows[rowAt(place)];

sides.forEach((side, column) => {
  side.column = column;
  side.places = side.rows.flatMap((index, row) => (index === null ? [] : placeOf(side, row)));
  side.placeOfLine = new Map(side.line.map((line, index) => [line, side.places[index]]));
  side.longestStall = side.stall.reduce((most, stall) => Math.max(most, stall ?? 0), 1);
  side.mostExecutions = side.executions.reduce((most, count) => Math.max(most, count), 0);
});

const sideNamed = (name) => sides.find((side) => side.name === name);
const otherSide = (side) => sides[1 - side.column];
const lineAt = (place) => sideAt(place).line[indexAt(place)];
const loadAt = (place) => sideAt(place).loads[indexAt(place)];
const piecesAt = (place) => sideAt(place).pieces[indexAt(place)].map((piece) => data.pieces[piece]);
const anchorOf = (side, line) => `#${side.prefix}${line}`;
const anchorAt = (place) => anchorOf(sideAt(place), lineAt(place));

// How each piece reads at each level of detail. The first level leaves nothing out.
const spellings = data.hidden.map((hidden) =>
  data.pieces.map((piece) => {
    if (hidden.includes(piece[ROLE])) return piece[TEXT] === "," ? " " : "";
    return piece[TEXT] + (piece[BROADCAST] && hidden.includes("region") ? data.broadcastMark : "");
  }),
);

function textAt(place, detail = 0) {
  let text = "";
  for (const piece of sideAt(place).pieces[indexAt(place)]) text += spellings[detail][piece];
  return text;
}

function element(tag, className = "", text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}
