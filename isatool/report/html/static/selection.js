// Selecting is the browser's. This keeps it to one side, and copies the instructions as the compiler wrote them.
const selection = getSelection();
const closest = (node, selector) => (node instanceof Element ? node : node?.parentElement)?.closest(selector);

function placeOfNode(node) {
  const { side, line } = closest(node, ".cell")?.dataset ?? {};
  return sideNamed(side)?.placeOfLine.get(Number(line)) ?? null;
}

// The side on which the selection began. One that began outside the listings has both.
function selectedSides() {
  if (!scroller.contains(selection.anchorNode)) return sides;
  const cell = closest(selection.anchorNode, ".cell");
  return [cell ? sides[Number(cell !== cell.parentNode.firstChild)] : sideAt(state.cursor ?? 1)];
}

document.addEventListener("selectionchange", () => {
  const chosen = selectedSides();
  if (!selection.isCollapsed) scroller.dataset.selected = chosen.length === 1 ? chosen[0].name : "";
});

function selectLines(from, to) {
  const [anchor, focus] = [from, to].map((place) => paintedRow(rowAt(place)).children[sideAt(place).column]);
  const isDown = from <= to;
  selection.setBaseAndExtent(anchor, isDown ? 0 : anchor.childNodes.length, focus, isDown ? focus.childNodes.length : 0);
}

// Where Shift extends a selection from.
const selectionStart = () => (selection.isCollapsed ? null : placeOfNode(selection.anchorNode)) ?? state.cursor;

function selectedPlaces(side) {
  if (selection.isCollapsed) return [];
  const range = selection.getRangeAt(0);
  return [...chunks]
    .filter(([node]) => !isFolded(node) && range.intersectsNode(node))
    .flatMap(([, rows]) => placesIn(rows))
    .filter((place) => sideAt(place) === side && (!cells.has(place) || range.intersectsNode(cells.get(place))));
}

const linesAt = (places) => places.map((place) => `${textAt(place)}\n`).join("");

// The browser's own text for what is selected before and after the listings.
function textAround() {
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const [before, after] = [0, 1].map(() => selection.getRangeAt(0).cloneRange());
  before.setEndBefore(scroller);
  after.setStartAfter(scroller);
  const texts = [before, after].map((range) => {
    selection.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
    return selection.toString();
  });
  selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  return texts;
}

function selectedText() {
  const places = selectedSides().map(selectedPlaces).filter((each) => each.length);
  if (!places.length) return null;
  if (!scroller.contains(selection.anchorNode)) {
    const [before, after] = textAround();
    return [before, ...places.map(linesAt), after].filter(Boolean).join("\n");
  }
  // A part of one line, such as a register's name, is copied as it is.
  const isPart = places[0].length === 1 && !simplified(selection.toString()).includes(simplified(textAt(places[0][0], state.detail)));
  return isPart ? null : linesAt(places[0]);
}

let buttonText = null;

document.addEventListener("copy", (event) => {
  const text = buttonText ?? (event.target === find ? null : selectedText());
  if (text === null) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});

// execCommand needs no permission, and works in a page that is served without TLS.
for (const button of listings.querySelectorAll("[data-copy]")) {
  const [side, label] = [sideNamed(button.dataset.copy), button.textContent];
  const [first, last] = side.hotLines;
  button.addEventListener("click", () => {
    buttonText = linesAt(side.places.filter((place) => first <= lineAt(place) && lineAt(place) <= last));
    button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
    buttonText = null;
  });
  button.addEventListener("blur", () => (button.textContent = label));
}

// Left alone, a drag that leaves the listings would select every row up to the text outside them, and one that
// starts with a turn of the wheel would lose its start.
let drag = null;

function caretNear({ clientX, clientY }) {
  const { left, top } = scroller.getBoundingClientRect();
  const x = Math.max(left + 2, Math.min(clientX, left + scroller.clientWidth - 2));
  const highest = Math.max(top, document.querySelector("nav").offsetHeight) + 2;
  const y = Math.max(highest, Math.min(clientY, top + scroller.clientHeight - 2, innerHeight - 2));
  const caret = document.caretPositionFromPoint(x, y);
  return scroller.contains(caret?.offsetNode ?? null) ? [caret.offsetNode, caret.offset] : null;
}

function followDrag(pointer = drag?.pointer) {
  if (!drag) return;
  drag.pointer = pointer;
  const end = caretNear(pointer);
  if (drag.start && end) selection.setBaseAndExtent(...drag.start, ...end);
}

scroller.addEventListener("mousedown", (event) => {
  if (event.button !== 0 || !event.target.closest(".cell")) return;
  const [from, to] = [selectionStart(), placeOfNode(event.target)];
  if (event.shiftKey && from !== null && to !== null) {
    event.preventDefault();
    scroller.focus({ preventScroll: true });
    selectLines(from, to);
  } else if (event.detail === 1 && !event.shiftKey) {
    drag = { start: caretNear(event), pointer: event };
    selection.removeAllRanges();
  }
});
addEventListener("mousemove", followDrag);
scroller.addEventListener("dragstart", (event) => drag && event.preventDefault());
scroller.addEventListener("scroll", () => followDrag(), { passive: true });
document.addEventListener("selectionchange", () => drag && !scroller.contains(selection.focusNode) && followDrag());
addEventListener("mouseup", (event) => {
  followDrag(event);
  drag = null;
});
