// Captions and other timed text, in a list that follows the playhead.

import { keepInView } from "./contents.js";
import { fill, h } from "./dom.js";

export function transcriptPane(programme) {
  const list = h("div");
  let [lines, current] = [[], null];

  function follow() {
    const line = list.children[lines.findLastIndex((segment) => programme.isPlaying(segment))];
    if (line === current) return;
    current?.removeAttribute("aria-current");
    (current = line)?.setAttribute("aria-current", "true");
    keepInView(current);
  }

  function rebuild() {
    lines = programme.standing("segment").filter((segment) => segment.text);
    const row = (segment) =>
      h(
        "button.entry.line",
        { type: "button", onclick: () => programme.goTo(segment) },
        h("span.time", programme.clock(segment.start)),
        h("span", segment.text),
      );
    fill(list, lines.map(row));
    follow();
  }

  list.addEventListener("shown", () => keepInView(current));
  programme.on("loaded", rebuild);
  programme.on("time", follow);
  rebuild();
  return list;
}
