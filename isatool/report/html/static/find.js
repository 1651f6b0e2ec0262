// The page's own Find, which also knows line numbers and the spellings that are not shown.
const find = document.getElementById("find");
const simplified = (text) => text.replace(/\s+/g, " ").trim().toLowerCase();
const searchable = [];

function matchesOf(query) {
  const [wanted, places] = [simplified(query), placesIn({ start: 0, stop: rowCount })];
  const where = (detail, matches) => {
    searchable[detail] ??= places.map((place) => simplified(`${textAt(place, detail)} ${loadAt(place)?.note ?? ""}`));
    return places.filter((place, at) => matches(searchable[detail][at], place));
  };
  const holdsIt = (text, place) => text.includes(wanted) || String(lineAt(place)) === wanted;
  // What is hidden counts only when nothing that is shown matches.
  for (const detail of new Set([state.detail, ...spellings.keys()])) {
    const found = where(detail, holdsIt);
    if (found.length) return found;
  }
  // A line pasted from a listing may have an address or a log's prefix around its instruction, and has
  // SASS's control bits only in hexadecimal.
  const bare = (text) => ` ${simplified(text.replace(/;| [&?]\S+/g, " "))} `;
  const pasted = bare(query);
  return where(0, (_, place) => pasted.includes(bare(textAt(place))));
}

function countMatches() {
  const places = state.lit?.cause.query ? state.lit.places : null;
  const output = document.getElementById("found");
  output.classList.toggle("none", places?.length === 0);
  if (!places?.length) return (output.value = places ? "No match" : "");
  const position = places.indexOf(state.cursor) + 1;
  const bySide = sides.map((side) => `${places.filter((place) => sideAt(place) === side).length} ${side.name}`);
  output.value = `${position ? `${position} of ${places.length}` : `${places.length} found`}: ${bySide.join(", ")}`;
}

function stepThroughLit(direction, from = state.cursor) {
  const places = state.lit?.places ?? [];
  const next = direction > 0 ? (places.find((place) => place > (from ?? -1)) ?? places[0]) : (places.findLast((place) => place < from) ?? places.at(-1));
  if (next !== undefined) moveTo(next, true);
}

let isNewQuery = false;

function search() {
  light(find.value.trim() && { query: find.value });
  isNewQuery = true;
  saveSoon();
}

find.addEventListener("input", search);
find.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.preventDefault();
    return scroller.focus({ preventScroll: true });
  }
  if (event.key !== "Enter") return;
  if (state.lit?.cause.query !== find.value) search();
  listings.scrollIntoView();
  const numbered = [sideAt(state.cursor ?? 1), ...sides].flatMap((side) => side.placeOfLine.get(Number(find.value)) ?? []);
  if (isNewQuery && state.lit?.places.includes(numbered[0])) moveTo(numbered[0], true);
  else if (event.shiftKey) stepThroughLit(-1);
  else stepThroughLit(1, state.cursor === null ? null : state.cursor - isNewQuery);
  isNewQuery = false;
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === find) return;
  event.preventDefault();
  listings.scrollIntoView();
  find.focus();
  find.select();
});
