// Paints the rows near the viewport, so that a listing of any length scrolls alike.
const ROW_HEIGHT = 20;
const ROWS_BEYOND_VIEW = 20;
const ALWAYS_PAINT_UP_TO = 300; // so that the browser's own search and printing see a usual loop
const ARROW_LANES = 8;
const scroller = document.getElementById("scroller");
const canvas = document.getElementById("rows");
const rowNodes = new Map();
let painted = [0, 0];

function viewport() {
  const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
  return [first, Math.min(first + Math.ceil(innerHeight / ROW_HEIGHT), entries.length)];
}

// After a change of state.
function paint() {
  canvas.replaceChildren();
  rowNodes.clear();
  paintNearView();
}

// After a scroll: rows that stay are kept, so a frame paints only the few that came into reach.
function paintNearView() {
  canvas.style.height = `${entries.length * ROW_HEIGHT}px`;
  const [first, last] = viewport();
  const beyond = entries.length <= ALWAYS_PAINT_UP_TO ? entries.length : ROWS_BEYOND_VIEW;
  painted = [Math.max(first - beyond, 0), Math.min(last + beyond, entries.length)];
  for (const [entry, node] of rowNodes) {
    if (entry >= painted[0] && entry < painted[1]) continue;
    node.remove();
    rowNodes.delete(entry);
  }
  // Last first, so that the rows stay in order for a reader who selects them.
  for (let entry = painted[1] - 1; entry >= painted[0]; entry--) {
    if (!rowNodes.has(entry)) rowNodes.set(entry, canvas.insertBefore(paintEntry(entry), rowNodes.get(entry + 1) ?? null));
  }
  for (const arrows of canvas.querySelectorAll(".arrows")) arrows.remove();
  canvas.append(...sides.map(paintArrows));
}

function paintEntry(entry) {
  const item = entries[entry];
  const node = element("div", "row");
  node.style.top = `${entry * ROW_HEIGHT}px`;
  node.dataset.entry = entry;
  if (typeof item === "number") {
    node.append(...sides.map((side) => paintCell(side, item, entry === state.entry && side === state.side)));
  } else {
    node.className = `row fold ${entry === state.entry ? "cursor" : ""}`;
    node.textContent = `${item.open ? "▾" : "▸"} ${item.title}`;
  }
  return node;
}

function paintCell(side, row, hasCursor) {
  const index = side.rows[row];
  const cell = element("div", `cell ${hasCursor ? "cursor" : ""}`);
  cell.dataset.side = side.name;
  if (index === null) {
    cell.classList.add("blank");
    return cell;
  }
  const line = side.line[index];
  cell.dataset.line = line;
  cell.classList.add(`kind-${side.kind[row]}`, ...data.styles[side.style[index]].split(" "));
  cell.classList.toggle("lit", Boolean(state.lit?.whole && state.lit.side === side && state.lit.indices.has(index)));
  cell.append(
    link("number", line, anchorOf(side, line)),
    gauge("live", side.live[index], side.registerLimit),
    gauge("stalled", side.stall[index] || null, side.longestStall),
    paintMark(side, row),
    paintCode(side, index),
  );
  const load = side.loads[index];
  if (load) cell.append(link(`use ${{ 0: "at-once", null: "unknown" }[load.distance] ?? ""}`, load.note, load.use && anchorOf(side, load.use)));
  return cell;
}

function link(className, text, href) {
  const node = element(href ? "a" : "span", className, text);
  if (href) Object.assign(node, { href, tabIndex: -1 });
  return node;
}

function gauge(className, value, most) {
  const node = element("span", className, value ?? "");
  if (value && most) node.style.setProperty("--share", `${Math.round((100 * value) / most)}%`);
  return node;
}

function paintMark(side, row) {
  const partner = side.kind[row] === "moved" && side.partner[row];
  const other = sides.find((each) => each !== side);
  return link("mark", data.marks[side.kind[row]] ?? "", partner && anchorOf(other, partner));
}

function paintCode(side, index) {
  const code = element("span", "code");
  const hidden = data.hidden[state.detail];
  piecesOf(side, index).forEach((piece, position) => {
    if (piece[ROLE] === "space" || (piece[ROLE] === "option" && hidden.includes("option"))) return code.append(" ");
    if (hidden.includes(piece[ROLE])) return;
    const node = element("span", `${piece[ROLE]} ${partOf(side, index, piece, position)}`, piece[TEXT]);
    node.dataset.piece = position;
    if (piece[ROLE] === "opcode") node.title = data.explanations[side.explanation[index]];
    code.append(node);
    if (piece[BROADCAST] && hidden.includes("region")) code.append(element("span", "region", data.broadcastMark));
  });
  return code;
}

function paintArrows(side) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.classList.add("arrows");
  svg.style.left = `${50 * sides.indexOf(side)}%`;
  const entryOf = (index) => entryOfRow[side.rowOfIndex[index]];
  for (const { load, index, useIndex } of side.usedLoads) {
    const [from, to] = [entryOf(index), entryOf(useIndex)];
    const [top, bottom] = from < to ? [from, to] : [to, from];
    if (top === bottom || bottom < painted[0] || top >= painted[1]) continue;
    // The lane follows from the length alone, so an arrow keeps its place as the list scrolls.
    const x = 30 - 4 * Math.min(Math.floor(Math.log2(bottom - top)), ARROW_LANES - 1);
    const [start, end] = [from, to].map((entry) => entry * ROW_HEIGHT + ROW_HEIGHT / 2);
    const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("d", `M37 ${start + 2}H${x}V${end - 2}H37m-3 -3l3 3l-3 3`);
    path.classList.toggle("at-once", load.distance === 0);
    path.classList.toggle("current", side === state.side && index === indexAtCursor());
  }
  return svg;
}

function describe(side, index) {
  const load = side.loads[index];
  const source = document.querySelector(`.source[data-side="${side.name}"]`)?.children[side.source[index] - 1];
  document.querySelector(".source .current")?.classList.remove("current");
  source?.classList.add("current");
  const cause = side.stalledOn[index] ? ` for the send at line ${side.stalledOn[index]}` : "";
  const facts = [
    state.lit?.summary,
    data.explanations[side.explanation[index]],
    load?.use && `First used at line ${load.use}.`,
    side.stall[index] && `Waits ${side.stall[index]} cycles${cause} (estimated).`,
    source && `Source line ${side.source[index]}: ${source.querySelector("code").textContent.trim()}`,
  ];
  const text = element("div");
  text.append(element("code", "", textOf(side, index)));
  document.getElementById("status").replaceChildren(text, element("div", "", facts.filter(Boolean).join(" ")));
}
