// The rows are ordinary text in the page, in chunks. A chunk starts as plain text that only the browser's Find
// sees, and is painted when it nears the view. It then stays, so that nothing takes a selection's ends away.
const CHUNK_ROWS = 25;
const PAINT_ALL_UP_TO = 3000;
const ARROW_LANES = 8;
const listings = document.getElementById("listings");
const scroller = document.getElementById("scroller");
const folds = [];
const chunks = new Map();
const cells = new Map();

const nearView = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) paintChunk(target);
      // The browser then lays out only what is near, however much has been painted.
      target.classList.toggle("far", !isIntersecting && !target.hidden);
    }
  },
  { root: scroller, rootMargin: "400px" },
);

function layOut() {
  listings.classList.toggle("has-counts", hasCounts);
  let next = 0;
  for (const [start, stop, title] of data.folds) {
    addChunks(scroller, next, start);
    const fold = scroller.appendChild(element("details"));
    fold.append(element("summary", "fold", title));
    addChunks(fold, start, stop);
    folds.push(fold);
    next = stop;
  }
  addChunks(scroller, next, rowCount);
  resetChunks();
}

function addChunks(parent, from, to) {
  for (let start = from; start < to; start += CHUNK_ROWS) {
    const [node, stop] = [parent.appendChild(element("div")), Math.min(start + CHUNK_ROWS, to)];
    node.style.setProperty("--rows", stop - start);
    chunks.set(node, { start, stop });
  }
}

const chunkOf = (row) => [...chunks.keys()].find((node) => row < chunks.get(node).stop);
const isFolded = (node) => node.parentNode.open === false;

function placesIn({ start, stop }) {
  const places = [];
  for (let place = 2 * start; place < 2 * stop; place++) if (indexAt(place) !== null) places.push(place);
  return places;
}

const shownAt = (place) => `${textAt(place, state.detail)} ${loadAt(place)?.note ?? ""}`;

// At first, and after a change of detail.
function resetChunks() {
  cells.clear();
  nearView.disconnect();
  for (const [node, rows] of chunks) {
    node.className = "chunk";
    node.setAttribute("hidden", "until-found");
    node.textContent = placesIn(rows).map(shownAt).join("\n");
    nearView.observe(node);
  }
  if (rowCount <= PAINT_ALL_UP_TO) paintTheRest();
}

// When it searches backwards, the browser's Find can pass over a chunk that is not painted.
function paintTheRest() {
  const next = [...chunks.keys()].find((node) => node.hidden);
  if (!next) return;
  paintChunk(next);
  setTimeout(paintTheRest);
}

// The browser's Find searches again when its match is replaced, and so finds the painted line.
scroller.addEventListener("beforematch", ({ target }) => {
  if (!chunks.has(target)) return;
  paintChunk(target);
  target.scrollIntoView({ block: "center" });
});

function paintChunk(node) {
  if (!node.hidden) return;
  const { start, stop } = chunks.get(node);
  const rows = [];
  for (let row = start; row < stop; row++) {
    rows.push(element("div", "row"));
    rows.at(-1).append(...sides.map((side) => paintCell(side, row)));
  }
  node.replaceChildren(...rows, ...sides.flatMap((side) => paintArrows(side, start, stop)));
  node.hidden = false;
  markLit(placesIn({ start, stop }));
  markCursor();
}

function paintCell(side, row) {
  const [place, index] = [placeOf(side, row), side.rows[row]];
  if (index === null) return element("div", "cell blank");
  const cell = element("div", `cell kind-${side.kind[row]} ${data.styles[side.style[index]]}`);
  Object.assign(cell.dataset, { side: side.name, line: side.line[index] });
  const partner = side.kind[row] === "moved" && side.partner[row];
  const text = element("span", "instruction");
  text.append(paintCode(side, index));
  const load = side.loads[index];
  const traffic = side.traffic[index];
  if (traffic?.note) text.append(element("span", `use traffic ${traffic.wasteful ? "wasteful" : ""}`, traffic.note));
  if (load) text.append(link(`use ${{ 0: "at-once", null: "unknown" }[load.distance] ?? ""}`, load.note, load.use && anchorOf(side, load.use)));
  cell.append(
    element("span", "number", side.line[index]),
    ...(hasCounts ? paintCounts(side, index) : []),
    gauge("live", side.live[index], side.registerLimit),
    gauge("stalled", side.stall[index] || null, side.longestStall),
    link("mark", data.marks[side.kind[row]] ?? "", partner && anchorOf(otherSide(side), partner)),
    text,
  );
  cells.set(place, cell);
  return cell;
}

function paintCounts(side, index) {
  const [executions, lanes] = [side.executions[index], side.lanes[index]];
  return [
    gauge("executions", executions, side.mostExecutions, side.shortCounts[executions]),
    gauge("lanes", executions ? Math.round(lanes) : null, side.simdWidth),
  ];
}

function link(className, text, href) {
  const node = element(href ? "a" : "span", className, text);
  if (href) Object.assign(node, { href, tabIndex: -1, draggable: false });
  return node;
}

function gauge(className, value, most, text = value) {
  const node = element("span", className, text ?? "");
  if (value && most) node.style.setProperty("--share", `${Math.round((100 * value) / most)}%`);
  return node;
}

function paintCode(side, index) {
  const code = element("span", "code");
  side.pieces[index].forEach((piece, position) => {
    const [{ [TEXT]: text, [ROLE]: role }, shown] = [data.pieces[piece], spellings[state.detail][piece]];
    if (shown === " ") code.append(" ");
    if (!shown.trim()) return;
    const node = code.appendChild(element("span", role, text));
    node.dataset.piece = position;
    if (role === "opcode") node.title = data.explanations[side.explanation[index]];
    if (shown !== text) code.append(element("span", "region", data.broadcastMark));
  });
  return code;
}

// An arrow spans rows of its chunk's grid, so it follows them when long lines wrap.
function paintArrows(side, start, stop) {
  side.arrows ??= Object.entries(side.loads)
    .filter(([, load]) => side.placeOfLine.has(load.use))
    .map(([index, load]) => [side.places[index], rowAt(side.places[index]), rowAt(side.placeOfLine.get(load.use))]);
  const arrows = [];
  for (const [place, from, to] of side.arrows) {
    const [top, bottom] = [Math.min(from, to), Math.max(from, to)];
    if (top === bottom || bottom < start || top >= stop) continue;
    const arrow = element("i", `arrow ${side.name}`);
    const [hasTop, hasBottom] = [top >= start, bottom < stop];
    arrow.classList.toggle("has-top", hasTop);
    arrow.classList.toggle("has-bottom", hasBottom);
    arrow.classList.toggle("at-once", loadAt(place).distance === 0);
    if (start <= to && to < stop) arrow.classList.add(to === top ? "points-top" : "points-bottom");
    arrow.dataset.place = place;
    arrow.style.gridRow = `${hasTop ? top - start + 2 : 1} / ${Math.min(bottom, stop) - start + 2}`;
    // The lane follows from the length alone, so the parts of an arrow meet across chunks.
    arrow.style.setProperty("--lane", Math.min(Math.floor(Math.log2(bottom - top)), ARROW_LANES - 1));
    arrows.push(arrow);
  }
  return arrows;
}

function markLit(places) {
  const { parts, wholeLines } = state.lit ?? {};
  for (const place of places) {
    const cell = cells.get(place);
    if (!cell) continue;
    cell.classList.toggle("lit", Boolean(wholeLines?.has(place)));
    for (const node of cell.querySelectorAll(".writer, .reader")) node.classList.remove("writer", "reader");
    parts?.get(place)?.forEach((part, position) => part && cell.querySelector(`[data-piece="${position}"]`)?.classList.add(part));
  }
}

function light(cause) {
  const before = state.lit?.places ?? [];
  state.lit = litBy(cause);
  if (state.lit && !state.lit.parts) state.lit.wholeLines = new Set(state.lit.places);
  markLit([...before, ...(state.lit?.places ?? [])]);
  countMatches();
}

let atCursor = [];

function markCursor() {
  for (const node of atCursor) node.classList.remove("cursor");
  const arrows = state.cursor === null ? [] : scroller.querySelectorAll(`.arrow[data-place="${state.cursor}"]`);
  atCursor = [cells.get(state.cursor), ...arrows].filter(Boolean);
  for (const node of atCursor) node.classList.add("cursor");
}
