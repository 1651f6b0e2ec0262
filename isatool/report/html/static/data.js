// The listings as the report holds them: columns for each side, and rows that pair their indices.
const data = JSON.parse(document.getElementById("data").textContent);
const sides = data.sides;
const [TEXT, ROLE, REGISTERS, TOKEN, BROADCAST] = [0, 1, 2, 3, 4];

for (const side of sides) {
  side.indexOfLine = new Map(side.line.map((line, index) => [line, index]));
  side.rowOfIndex = [];
  side.rows.forEach((index, row) => index !== null && (side.rowOfIndex[index] = row));
  side.usedLoads = Object.entries(side.loads)
    .map(([index, load]) => ({ load, index: Number(index), useIndex: side.indexOfLine.get(load.use) }))
    .filter(({ useIndex }) => useIndex !== undefined);
  side.longestStall = side.stall.reduce((most, stall) => Math.max(most, stall ?? 0), 1);
}

const piecesOf = (side, index) => side.pieces[index].map((piece) => data.pieces[piece]);
const textOf = (side, index) => piecesOf(side, index).map((piece) => piece[TEXT]).join("");
const anchorOf = (side, line) => `#${side.prefix}${line}`;

function element(tag, className = "", text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}
