// Sorting and filtering of a sheet's tables.
const collator = new Intl.Collator("en", { numeric: true });
const leadingNumber = (text) => parseFloat(text.replaceAll(",", ""));
const TIME_UNITS = { ns: 1e-9, us: 1e-6, ms: 1e-3 };
const amount = (text) => leadingNumber(text) * (TIME_UNITS[text.split(" ")[1]] ?? 1);

function compareCells(one, other) {
  const [first, second] = [amount(one), amount(other)];
  if (isNaN(first) !== isNaN(second)) return isNaN(first) ? -1 : 1;
  return first - second || collator.compare(one, other);
}

for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, at) =>
    head.querySelector("button")?.addEventListener("click", () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const text = (row) => row.cells[at].textContent.trim();
      body.append(...[...body.rows].sort((one, other) => sign * compareCells(text(one), text(other))));
    }),
  );
  table.closest("section").querySelector("input")?.addEventListener("input", ({ target }) => {
    const wanted = target.value.toLowerCase();
    for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}
