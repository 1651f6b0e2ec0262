// What the page says of one instruction: the lines under the listings, and the mark in the source.
const statusBox = document.getElementById("status");
const hint = statusBox.textContent;

function sourceAt(place) {
  const side = sideAt(place);
  return document.getElementById(`${side.name}-source-${side.source[indexAt(place)]}`);
}

function describeCounts(side, index) {
  const executions = side.executions[index];
  if (!executions) return executions === 0 ? "It never ran (emulated)." : "";
  return `Executions: ${executions.toLocaleString("en")}, active lanes on average: ${side.lanes[index]} (emulated).`;
}

function describe(place, remark = "") {
  if (place === null) return statusBox.replaceChildren(remark || hint);
  const [side, index, source] = [sideAt(place), indexAt(place), sourceAt(place)];
  const cause = side.stalledOn[index] ? ` for the send at line ${side.stalledOn[index]}` : "";
  const facts = [
    remark,
    state.lit?.summary,
    data.explanations[side.explanation[index]],
    loadAt(place)?.use && `First used at line ${loadAt(place).use}.`,
    side.stall[index] && `Waits ${side.stall[index]} cycles${cause} (estimated).`,
    describeCounts(side, index),
    side.traffic[index]?.text,
  ];
  const lines = [element("div", "", facts.filter(Boolean).join(" ")), element("code", "", textAt(place))];
  if (index in side.included) lines.unshift(element("code", "", data.explanations[side.included[index]]));
  if (source) {
    const toSource = Object.assign(element("a", "", `Source line ${side.source[index]}`), { href: `#${source.id}` });
    lines.unshift(element("div"));
    lines[0].append(toSource, ": ", element("code", "", source.querySelector("code").textContent.trim()));
  }
  statusBox.replaceChildren(...lines);
}

function markSource() {
  document.querySelector(".source .current")?.classList.remove("current");
  const source = state.cursor === null ? null : sourceAt(state.cursor);
  if (!source) return;
  const panel = source.closest("[role=tabpanel]");
  selectTab(document.querySelector(`[aria-controls="${panel.id}"]`));
  source.classList.add("current");
  panel.scrollTop = source.offsetTop - panel.clientHeight / 3;
}
