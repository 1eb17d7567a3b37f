// What is said, and what is written on screen: lists of lines that follow the playhead.

import { fill, h, select } from "./dom.js";
import { keepInView } from "./tabs.js";
import { capital, count } from "./words.js";

const linesOfKind = (kind) => {
  const linesOf = (programme) => programme.standing(kind).filter((segment) => segment.text);
  return {
    applies: (programme) => linesOf(programme).length > 0,
    build: (programme) => linesPane(programme, linesOf),
  };
};

export const transcriptPane = linesOfKind("segment");
export const screenTextPane = linesOfKind("text");

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/\s+/g, " ").toLowerCase();

function linesPane(programme, linesOf) {
  const [list, sources, found] = [h("div"), h("span"), h("span.muted", { role: "status" })];
  const finder = h("input", { type: "search", placeholder: "Find", "aria-label": "Find in these lines" });
  const pane = h("div", h("div.pane-tools.row", finder, found, sources), list);
  let [rows, current, layer] = [[], [], ""];

  function follow() {
    const playing = rows.filter((row) => !row.hidden && programme.isPlaying(row.segment));
    if (playing.length === current.length && playing.every((row, at) => row === current[at])) return;
    for (const row of current) row.removeAttribute("aria-current");
    for (const row of (current = playing)) row.setAttribute("aria-current", "true");
    keepInView(current.at(-1));
  }

  /** Between two lines, the next one. */
  const reveal = () =>
    keepInView(current.at(-1) ?? rows.find((row) => !row.hidden && row.segment.start >= programme.time));

  function narrow() {
    const words = folded(finder.value.trim());
    for (const row of rows) {
      const isOfOtherLayer = layer !== "" && row.segment.layer !== layer;
      row.hidden = isOfOtherLayer || (words !== "" && !folded(row.segment.text).includes(words));
    }
    found.textContent = words && count(rows.filter((row) => !row.hidden).length, "line");
    follow();
  }

  function chooseLayer(name) {
    layer = name;
    narrow();
  }

  finder.addEventListener("input", narrow);
  list.addEventListener("click", ({ target }) => {
    const row = target.closest(".line");
    if (row) programme.goTo(row.segment);
  });
  pane.addEventListener("shown", () => requestAnimationFrame(reveal));
  programme.on("time", follow);
  programme.on("seek", reveal);
  programme.showing(() => {
    const lines = linesOf(programme);
    const layers = [...new Set(lines.map((line) => line.layer))].filter(Boolean);
    if (!layers.includes(layer)) layer = "";
    const choices = [["", "All"], ...layers.map((name) => [name, name])];
    fill(sources, layers.length > 1 && select("From", choices, layer, chooseLayer));
    // The same rows as before, where they say the same, so that a correction does not lose the place.
    const old = new Map(rows.map((row) => [row.sign, row]));
    const kept = rows;
    rows = lines.map((segment) => {
      const sign = [segment.id, segment.start, segment.label, segment.speaker, segment.text].join("\n");
      return Object.assign(old.get(sign) ?? lineRow(programme, segment), { segment, sign });
    });
    const standing = new Set(rows);
    for (const row of kept) if (!standing.has(row)) row.remove();
    rows.reduce((before, row) => {
      const next = before ? before.nextSibling : list.firstChild;
      return next === row ? row : list.insertBefore(row, next);
    }, null);
    narrow();
  });
  return pane;
}

function lineRow(programme, { kind, label, start, speaker, text }) {
  const note = kind === "text" ? label && capital(label) : speaker;
  return h(
    "button.entry.line",
    { type: "button" },
    h("span.time", programme.clock(start)),
    h("span", note && h("span.muted", `${note}: `), text),
  );
}
