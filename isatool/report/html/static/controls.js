// Mouse, keyboard and links. Each changes the state, and then paints.
function moveTo(entry, centre = false) {
  state.entry = Math.max(0, Math.min(entry, entries.length - 1));
  canvas.style.height = `${entries.length * ROW_HEIGHT}px`;
  const top = state.entry * ROW_HEIGHT;
  const lowest = top + ROW_HEIGHT - scroller.clientHeight;
  scroller.scrollTop = centre ? top - scroller.clientHeight / 3 : Math.max(lowest, Math.min(scroller.scrollTop, top));
  paint();
  if (indexAtCursor() !== null) describe(state.side, indexAtCursor());
}

function reveal(side, index) {
  const row = side.rowOfIndex[index];
  for (const fold of folds) fold.open ||= fold.start <= row && row < fold.stop;
  layOut();
  state.side = side;
  moveTo(entryOfRow[row], true);
}

function follow(hash) {
  const [, prefix, digits] = hash.match(/^#([LR])(\d+)$/) ?? [];
  const side = sides.find((each) => each.prefix === prefix);
  if (!side?.line.length) return false;
  // A finding may cite a header or a label, which stands for the instruction after it.
  const index = side.line.findIndex((line) => line >= Number(digits));
  document.getElementById("listings").scrollIntoView();
  reveal(side, index < 0 ? side.line.length - 1 : index);
  scroller.focus({ preventScroll: true });
  if (location.hash !== hash) history.pushState(null, "", hash);
  return true;
}

function toggleFold(entry) {
  entries[entry].open = !entries[entry].open;
  layOut();
  moveTo(entry);
}

function stepThroughLit(direction) {
  if (!state.lit?.indices.size) return;
  const { side, indices } = state.lit;
  const ordered = [...indices].sort((a, b) => direction * (a - b));
  const here = entries[state.entry]?.start ?? entries[state.entry] ?? -1;
  reveal(side, ordered.find((index) => direction * (side.rowOfIndex[index] - here) > 0) ?? ordered[0]);
}

const canBeLit = (piece) => piece[REGISTERS].length > 0 || piece[TOKEN] !== null;

function lightNextPiece() {
  if (indexAtCursor() === null) return;
  const pieces = [...new Set(piecesOf(state.side, indexAtCursor()).filter(canBeLit))];
  if (!pieces.length) return;
  const piece = pieces[(pieces.indexOf(state.lit?.piece) + 1) % pieces.length];
  lightPiece(state.side, piece);
  state.lit.piece = piece;
}

function openAtCursor() {
  if (typeof entries[state.entry] === "object") return toggleFold(state.entry);
  const use = state.side.loads[indexAtCursor()]?.use;
  if (use) follow(anchorOf(state.side, use));
}

function goToPartner() {
  const partner = state.side.partner[entries[state.entry]];
  if (partner) follow(anchorOf(sides.find((side) => side !== state.side), partner));
}

const step = (rows) => () => (state.entry = (state.entry ?? viewport()[0] - rows) + rows);
const KEYS = {
  ArrowDown: step(1),
  ArrowUp: step(-1),
  j: step(1),
  k: step(-1),
  PageDown: step(25),
  PageUp: step(-25),
  Home: () => (state.entry = 0),
  End: () => (state.entry = entries.length - 1),
  ArrowLeft: () => (state.side = sides[0]),
  ArrowRight: () => (state.side = sides[1]),
  Enter: openAtCursor,
  m: goToPartner,
  r: lightNextPiece,
  n: () => stepThroughLit(1),
  p: () => stepThroughLit(-1),
  Escape: () => (state.lit = null),
};

scroller.addEventListener("scroll", paintNearView, { passive: true });
addEventListener("resize", paintNearView);

scroller.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
  moveTo(state.entry ?? 0);
});

function pointedAt(event) {
  const cell = event.target.closest(".cell");
  const side = sides.find((each) => each.name === cell?.dataset.side);
  return [side, side?.indexOfLine.get(Number(cell.dataset.line))];
}

scroller.addEventListener("mousemove", (event) => {
  const [side, index] = pointedAt(event);
  if (index !== undefined) describe(side, index);
});

scroller.addEventListener("click", (event) => {
  const row = event.target.closest(".row");
  // Painting again would drop a selection that the reader is about to copy.
  if (!row || event.target.closest("a") || !getSelection().isCollapsed) return;
  const entry = Number(row.dataset.entry);
  const [side, index] = pointedAt(event);
  if (!side) return toggleFold(entry);
  const piece = index === undefined ? null : piecesOf(side, index)[event.target.dataset.piece];
  if (piece && canBeLit(piece)) lightPiece(side, piece);
  else state.lit = null;
  state.side = side;
  moveTo(entry);
});

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#'], [data-goto]");
  if (!target || event.ctrlKey || event.metaKey) return;
  const finding = target.closest(".findings li");
  const sourceLine = target.closest(".source li");
  const side = sides.find((each) => each.name === target.closest("[data-side]")?.dataset.side);
  if (finding) {
    const indices = finding.dataset.lines.split(",").map((line) => side.indexOfLine.get(Number(line)));
    lightLines(side, indices.filter((index) => index !== undefined), "");
  } else if (sourceLine) {
    const number = [...sourceLine.parentNode.children].indexOf(sourceLine) + 1;
    lightLines(side, [...side.source.keys()].filter((index) => side.source[index] === number), "");
  }
  if (follow(target.dataset.goto ?? target.hash)) event.preventDefault();
});
addEventListener("hashchange", () => follow(location.hash));

const find = document.getElementById("find");
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === find) return;
  event.preventDefault();
  find.focus();
});
find.addEventListener("keydown", (event) => {
  const wanted = find.value.trim().toLowerCase();
  if (event.key !== "Enter" || !wanted) return;
  for (const side of new Set([state.side, ...sides])) {
    const indices = [...side.line.keys()].filter((index) => textOf(side, index).toLowerCase().includes(wanted));
    if (!indices.length) continue;
    lightLines(side, indices, `${indices.length} found on the ${side.name}.`);
    stepThroughLit(1);
    return scroller.focus({ preventScroll: true });
  }
  document.getElementById("status").textContent = `No instruction holds "${find.value}".`;
});

const detail = document.getElementById("detail");
detail.value = state.detail;
detail.addEventListener("change", () => {
  state.detail = Number(detail.value);
  paint();
});

const unfold = document.getElementById("unfold");
unfold.hidden = !folds.length;
unfold.addEventListener("click", () => {
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
  unfold.textContent = open ? "Fold" : "Unfold all";
  layOut();
  paint();
});

layOut();
paint();
follow(location.hash);
