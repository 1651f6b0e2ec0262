// Mouse, keyboard and links.
const PAGE_LINES = 25;

function unfoldedPlaces(side) {
  const shown = [...chunks].filter(([node]) => !isFolded(node)).map(([, rows]) => rows);
  const places = side.places.filter((place) => shown[0].start <= rowAt(place) && rowAt(place) < shown.at(-1).stop);
  return places.length ? places : side.places;
}

function stepped(lines, side = sideAt(state.cursor ?? 1)) {
  const places = unfoldedPlaces(side);
  const row = state.cursor === null ? viewpoint().row : rowAt(state.cursor);
  const here = places.findLastIndex((place) => rowAt(place) <= row);
  return places[Math.max(0, Math.min(here + lines, places.length - 1))];
}

function lightNextPiece(place) {
  const positions = piecesAt(place).flatMap((piece, position) => (canBeLit(piece) ? position : []));
  const cause = state.lit?.cause;
  const after = cause?.side === sideAt(place).name && cause.lines[0] === lineAt(place) ? cause.position : -1;
  if (positions.length) light(pieceCause(place, positions.find((position) => position > after) ?? positions[0]));
  moveTo(place);
}

const jumpIfAny = (side, line) => line && jump(anchorOf(side, line));

const MOVES = {
  ArrowDown: () => stepped(1),
  ArrowUp: () => stepped(-1),
  j: () => stepped(1),
  k: () => stepped(-1),
  PageDown: () => stepped(PAGE_LINES),
  PageUp: () => stepped(-PAGE_LINES),
  Home: () => stepped(-Infinity),
  End: () => stepped(Infinity),
  ArrowLeft: () => stepped(0, sides[0]),
  ArrowRight: () => stepped(0, sides[1]),
};
const ACTIONS = {
  Enter: (place) => jumpIfAny(sideAt(place), loadAt(place)?.use),
  m: (place) => jumpIfAny(otherSide(sideAt(place)), sideAt(place).partner[rowAt(place)]),
  r: lightNextPiece,
  s: (place) => {
    describe(place);
    statusBox.querySelector("a")?.click();
  },
  n: () => stepThroughLit(1),
  p: () => stepThroughLit(-1),
  Escape: () => {
    light(null);
    describe(state.cursor);
    saveSoon();
  },
};

scroller.addEventListener("keydown", (event) => {
  const { key, shiftKey } = event;
  if (key === "a" && (event.ctrlKey || event.metaKey)) {
    const places = unfoldedPlaces(sideAt(state.cursor ?? 1));
    selectLines(places[0], places.at(-1));
  } else if (event.ctrlKey || event.metaKey || event.altKey || (key === "Enter" && event.target !== scroller)) {
    return;
  } else if (shiftKey && (key === "ArrowLeft" || key === "ArrowRight")) {
    return;
  } else if (Object.hasOwn(MOVES, key)) {
    const [from, to] = [selectionStart(), MOVES[key]()];
    moveTo(to);
    if (shiftKey) selectLines(from ?? to, to);
    else selection.removeAllRanges();
  } else if (Object.hasOwn(ACTIONS, key)) {
    ACTIONS[key](state.cursor ?? stepped(0));
  } else {
    return;
  }
  event.preventDefault();
});

scroller.addEventListener("mousemove", ({ target, buttons }) => {
  if (!buttons) describe(placeOfNode(target) ?? state.cursor);
});
scroller.addEventListener("mouseleave", () => describe(state.cursor));

scroller.addEventListener("click", (event) => {
  const place = placeOfNode(event.target);
  if (place === null || (event.target.closest("a") && !event.shiftKey)) return;
  event.preventDefault();
  if (selection.isCollapsed) {
    const position = Number(event.target.dataset.piece);
    light(canBeLit(piecesAt(place)[position]) && pieceCause(place, position));
  }
  setCursor(place);
  saveSoon(anchorAt(place));
  save();
});

// A finding lights its evidence, and a source line its instructions.
function causeOfLink(target) {
  const side = sideNamed(target.closest("[data-side]")?.dataset.side);
  const [finding, sourceLine] = [target.closest(".findings li"), target.closest(".source li")];
  if (finding) return { side: side.name, lines: finding.dataset.lines.split(",").map(Number) };
  return sourceLine && { side: side.name, lines: side.places.filter((place) => sourceAt(place) === sourceLine).map(lineAt) };
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#'], [data-goto]");
  if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const hash = target.dataset.goto ?? target.hash;
  if (statusBox.contains(target)) markSource();
  event.preventDefault();
  if (!lineNamed(hash)[0]) {
    save();
    return location.assign(addressOf(hash));
  }
  selection.removeAllRanges();
  jump(hash, causeOfLink(target));
});

const detail = document.getElementById("detail");
detail.value = state.detail;
detail.addEventListener("change", () =>
  keepingViewpoint(() => {
    state.detail = Number(detail.value);
    resetChunks();
    light(state.lit?.cause);
  }),
);

const unfold = document.getElementById("unfold");
const isAnyFolded = () => folds.some((fold) => !fold.open);
unfold.hidden = !data.folds.length;
unfold.addEventListener("click", () => {
  const open = isAnyFolded();
  keepingViewpoint(() => folds.forEach((fold) => (fold.open = open)));
});
scroller.addEventListener(
  "toggle",
  () => {
    unfold.textContent = isAnyFolded() ? "Unfold all" : "Fold";
    saveSoon();
  },
  { capture: true },
);

layOut();
arrive();
