// What every page has: its memory for Back and reload, the theme switch and the tabs.
function remember(facts, hash) {
  history.replaceState({ ...history.state, ...facts }, "", hash && addressOf(hash));
}

// In a notebook's frame, a bare fragment would be resolved against the notebook's own address.
const addressOf = (hash) => new URL(hash, location.href);

// A notebook or a tracker that shows the page in a sandbox denies it storage, and the switch must work there too.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const root = document.documentElement.dataset;
root.theme = withStorage((storage) => storage.getItem("isatool-theme")) ?? "";
document.getElementById("theme").addEventListener("click", () => {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches ? ["dark", "light"] : ["light", "dark"];
  root.theme = (root.theme || system) === system ? other : "";
  withStorage((storage) => storage.setItem("isatool-theme", root.theme));
});

function selectTab(chosen) {
  for (const tab of chosen.parentNode.querySelectorAll("[role=tab]")) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

for (const list of document.querySelectorAll("[role=tablist]")) {
  const tabs = [...list.querySelectorAll("[role=tab]")];
  tabs.forEach((tab, at) => {
    tab.addEventListener("click", () => selectTab(tab));
    tab.addEventListener("keydown", ({ key }) => {
      const offset = { ArrowRight: 1, ArrowLeft: -1 }[key];
      if (!offset) return;
      const next = tabs.at((at + offset) % tabs.length);
      selectTab(next);
      next.focus();
    });
  });
}
