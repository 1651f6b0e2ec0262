// Sorting and filtering of a sheet's tables, which the history keeps for Back and reload.
const collator = new Intl.Collator("en", { numeric: true });
const TIME_UNITS = { ns: 1e-9, us: 1e-6, ms: 1e-3 };
const quantity = (text) => parseFloat(text.replace(/[,~]/g, "")) * (TIME_UNITS[text.split(" ")[1]] ?? 1);

// A cell such as "78 -> 269" sorts by its change.
function amount(text) {
  const [before, after] = text.split(" -> ").map(quantity);
  return after === undefined ? before : after === before ? 1 : after / before;
}

function compareCells(one, other) {
  const [first, second] = [amount(one), amount(other)];
  if (isNaN(first) !== isNaN(second)) return isNaN(first) ? -1 : 1;
  return first - second || collator.compare(one, other);
}

document.querySelectorAll(".sortable table").forEach((table, number) => {
  const [heads, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  const [filter, count] = ["input", "output"].map((tag) => table.closest(".sortable").querySelector(tag));
  const texts = new Map(rows.map((row) => [row, [...row.cells].map((cell) => cell.textContent.trim())]));
  const [sortKey, filterKey] = [`sort ${number}`, `filter ${number}`];

  function sort(column, sign) {
    heads.forEach((head, at) => (head.ariaSort = at !== column ? null : sign > 0 ? "ascending" : "descending"));
    table.tBodies[0].append(...rows.toSorted((one, other) => sign * compareCells(texts.get(one)[column], texts.get(other)[column])));
    remember({ [sortKey]: [column, sign] });
  }

  function applyFilter() {
    const words = filter.value.toLowerCase().match(/\S+/g) ?? [];
    for (const [row, cells] of texts) row.hidden = !words.every((word) => cells.join(" ").toLowerCase().includes(word));
    const shown = rows.filter((row) => !row.hidden).length;
    count.value = !words.length ? "" : shown ? `${shown} of ${rows.length} rows` : "No row matches";
    remember({ [filterKey]: filter.value });
  }

  heads.forEach((head, at) => head.querySelector("button")?.addEventListener("click", () => sort(at, head.ariaSort === "ascending" ? -1 : 1)));
  filter?.addEventListener("input", applyFilter);
  const { [sortKey]: order, [filterKey]: wanted } = history.state ?? {};
  if (order && heads[order[0]]) sort(...order);
  if (wanted && filter) {
    filter.value = wanted;
    applyFilter();
  }
});
