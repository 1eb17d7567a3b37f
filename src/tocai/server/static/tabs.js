// The panes beside the picture. Each is built when it is first shown.

import { button, fill, h } from "./dom.js";

const READING_MS = 4000; // after scrolling by hand, for which a pane is left where it is

/** `panes` has, for each name, `build` and perhaps `applies`. The first that applies shows at first. */
export function tabs(programme, panes) {
  const built = {};
  const pane = h("div.pane", { role: "tabpanel", tabindex: 0, id: "pane" });
  const list = h("div.tabs", { role: "tablist", onkeydown });
  let shown = null;

  function show(name) {
    for (const tab of list.children) {
      tab.setAttribute("aria-selected", tab.textContent === name);
      tab.tabIndex = tab.textContent === name ? 0 : -1;
    }
    pane.setAttribute("aria-label", (shown = name));
    fill(pane, (built[name] ??= panes[name].build(programme)));
    Object.assign(pane, { scrollTop: 0, readUntil: 0 });
    built[name].dispatchEvent(new Event("shown"));
  }

  function onkeydown({ key, target }) {
    const visible = [...list.children].filter((tab) => !tab.hidden);
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    const next = step && visible.at((visible.indexOf(target) + step) % visible.length);
    next?.focus();
    next?.click();
  }

  const choose = (name) => {
    sessionStorage.setItem("pane", JSON.stringify([programme.id, name]));
    show(name);
  };
  fill(
    list,
    Object.keys(panes).map((name) =>
      button(name, () => choose(name), { role: "tab", "aria-controls": "pane" }),
    ),
  );
  programme.showing(() => {
    const names = Object.keys(panes).filter((name) => panes[name].applies?.(programme) ?? true);
    for (const tab of list.children) tab.hidden = !names.includes(tab.textContent);
    const [id, chosen] = JSON.parse(sessionStorage.getItem("pane")) ?? [];
    const wanted = id === programme.id && names.includes(chosen) ? chosen : names[0];
    if (wanted !== shown) show(wanted);
  });

  const isReading = () => (pane.readUntil = performance.now() + READING_MS);
  for (const name of ["wheel", "touchmove"]) pane.addEventListener(name, isReading, { passive: true });
  pane.addEventListener("keydown", ({ key }) => /^(Arrow|Page|Home|End|Tab)/.test(key) && isReading());
  pane.addEventListener("pointerdown", ({ target }) => target === pane && isReading()); // on its scroll bar
  pane.addEventListener("click", ({ target }) => target.closest(".twisty") && isReading());
  programme.on("seek", () => (pane.readUntil = 0));
  return h(
    "section.panel.side",
    { "aria-label": "Contents, text and details" },
    h("div.side-inner", list, pane),
  );
}

/** Scrolls a row's pane to it, unless the user has just scrolled that. */
export function keepInView(element) {
  const pane = element?.closest(".pane");
  if (!pane || element.hidden || performance.now() < pane.readUntil) return;
  const [row, room] = [element, pane].map((each) => each.getBoundingClientRect());
  const top = room.top + (pane.querySelector(".pane-tools")?.offsetHeight ?? 0);
  if (row.top < top || row.bottom > room.bottom) pane.scrollTop += row.top - top - pane.clientHeight / 4;
}
