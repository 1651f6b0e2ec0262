// Where the reader is. The browser restores the page's own scrolling, and each history entry keeps the rest.
const CHUNKS_BESIDE_JUMP = 2;
const SAVE_DELAY_MS = 80;
const offsetOf = (node) => node.getBoundingClientRect().top - scroller.getBoundingClientRect().top;

// The neighbours are painted too, so that their true heights are known before anything scrolls.
function paintedRow(row) {
  const [nodes, chunk] = [[...chunks.keys()], chunkOf(row)];
  const at = nodes.indexOf(chunk);
  for (const node of nodes.slice(Math.max(at - CHUNKS_BESIDE_JUMP, 0), at + CHUNKS_BESIDE_JUMP + 1)) {
    paintChunk(node);
    node.classList.remove("far");
  }
  return isFolded(chunk) ? chunk.parentNode : chunk.children[row - chunks.get(chunk).start];
}

// The row that the reader has their eye on: the cursor's if it is in view, and otherwise the middle one.
function viewpoint() {
  const [cursor, height] = [cells.get(state.cursor), scroller.clientHeight];
  if (cursor?.checkVisibility() && offsetOf(cursor) >= 0 && offsetOf(cursor) < height) {
    return { row: rowAt(state.cursor), offset: offsetOf(cursor) };
  }
  const chunk = [...chunks.keys()].findLast((node) => !isFolded(node) && offsetOf(node) <= height / 2) ?? chunkOf(0);
  const { start, stop } = chunks.get(chunk);
  const rows = chunk.hidden || isFolded(chunk) ? [] : [...chunk.children].slice(0, stop - start);
  const at = Math.max(rows.findLastIndex((row) => offsetOf(row) <= height / 2), 0);
  return { row: start + at, offset: offsetOf(rows[at] ?? chunk) };
}

function scrollToViewpoint({ row, offset }) {
  const distance = offsetOf(paintedRow(Math.min(row, rowCount - 1))) - offset;
  scroller.scrollTop += distance;
}

function keepingViewpoint(change) {
  const before = viewpoint();
  change();
  scrollToViewpoint(before);
  save();
}

function setCursor(place) {
  state.cursor = place;
  markCursor();
  markSource();
  describe(place);
  countMatches();
}

// A step scrolls as little as it can. A jump leaves the line a third of the way down.
function moveTo(place, isJump = false) {
  const chunk = chunkOf(rowAt(place));
  if (isFolded(chunk)) chunk.parentNode.open = true;
  const row = paintedRow(rowAt(place));
  const offset = isJump ? scroller.clientHeight / 3 : Math.max(0, Math.min(offsetOf(row), scroller.clientHeight - row.offsetHeight));
  scrollToViewpoint({ row: rowAt(place), offset });
  setCursor(place);
  saveSoon(anchorAt(place));
}

// Browsers limit how often a page may write its history, which a held key or a scroll would exceed.
let unsaved = {};

function saveSoon(address = unsaved.address) {
  clearTimeout(unsaved.timer);
  unsaved = { address, timer: setTimeout(save, SAVE_DELAY_MS) };
}

function save() {
  const listing = {
    cursor: state.cursor === null ? "" : anchorAt(state.cursor),
    lit: state.lit?.cause,
    open: folds.map((fold) => fold.open),
    viewpoint: viewpoint(),
  };
  remember({ listing, detail: state.detail }, unsaved.address);
  dropUnsaved();
}

function dropUnsaved() {
  clearTimeout(unsaved.timer);
  unsaved = {};
}

function lineNamed(hash) {
  const [, prefix, digits] = hash.match(/^#([LR])(\d+)$/) ?? [];
  return [sides.find((side) => side.prefix === prefix), Number(digits)];
}

// The entry that is left must be saved before anything scrolls, or Back would return to the new place.
function jump(hash, cause) {
  save();
  history.pushState(null, "", addressOf(hash));
  if (cause) light(cause);
  show(hash);
}

function show(hash) {
  const [side, line] = lineNamed(hash);
  listings.scrollIntoView();
  scroller.focus({ preventScroll: true });
  // A finding may cite a header or a label, which stands for the instruction after it.
  const place = line > 0 ? side.places.find((each) => lineAt(each) >= line) : undefined;
  if (place === undefined) {
    setCursor(null);
    describe(null, `${side.title} has no instruction at line ${line}. Its instructions are on lines ${side.line[0]} to ${side.line.at(-1)}.`);
  } else {
    moveTo(place, true);
    if (lineAt(place) !== line) describe(place, `No instruction starts on line ${line}, so this is the next.`);
  }
  save();
}

// On opening, on Back and Forward, and after a link that the browser followed by itself.
function arrive() {
  dropUnsaved();
  const saved = history.state?.listing;
  if (!saved) return lineNamed(location.hash)[0] ? show(location.hash) : save();
  folds.forEach((fold, at) => (fold.open = saved.open[at]));
  light(saved.lit);
  if (saved.lit?.query) find.value = saved.lit.query;
  const [side, line] = lineNamed(saved.cursor);
  setCursor(side?.placeOfLine.get(line) ?? null);
  scrollToViewpoint(saved.viewpoint);
  save();
}

addEventListener("popstate", arrive);
addEventListener("keyup", () => unsaved.timer && save());
scroller.addEventListener("scroll", () => saveSoon(), { passive: true });
