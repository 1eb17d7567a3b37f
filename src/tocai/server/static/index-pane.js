// The Analytical Index: key items, each with its segments in the chosen order.

import { keyFrame } from "./contents.js";
import { button, fill, h, reporting, select, swatch } from "./dom.js";
import { capital, joined, number, wordsOf } from "./words.js";

const BATCH = 30;
const ORDERS = [
  ["", "Usual"],
  ["loudness", "Loudness"],
  ["motion", "Camera motion"],
  ["duration", "Duration"],
  ["confidence", "Confidence"],
];
const CATEGORIES = {
  event: "Events",
  person: "People",
  name: "Names on screen",
  keyword: "Keywords",
  subject: "Subjects",
  object: "Things shown",
  audio: "Sound",
  colour: "Colours",
};
const MEASURES = {
  loudness: (value) => `${value.toFixed(1)} LUFS`,
  motion: (value) => `${value.toFixed(2)} widths a second`,
  duration: (value) => `${value.toFixed(1)} s`,
  confidence: (value) => `${Math.round(value * 100)}% sure`,
};

export function indexPane(programme) {
  const groups = h("div");
  const opened = new Map();
  let [order, index] = ["", []];

  function keyItem(item) {
    const key = `${item.category} ${item.name}`;
    const list = h("div");
    const more = button("Show more", () => extend());
    const extend = () => {
      const from = list.children.length;
      list.append(
        ...item.segments
          .slice(from, from + BATCH)
          .map((id, at) => entry(item, programme.byId.get(id), item.values[from + at])),
      );
      more.hidden = list.children.length === item.segments.length;
      follow();
    };
    const ontoggle = ({ target }) => {
      opened.set(key, target.open);
      if (target.open && !list.children.length) extend();
    };
    const name = [item.category === "colour" && swatch(item.name), h("span.name", capital(item.name))];
    const summary = h("summary", name, h("span.muted", number(item.segments.length)));
    return h(
      "details.key-item",
      { open: opened.get(key) ?? item === index[0], ontoggle },
      summary,
      list,
      more,
    );
  }

  function entry(item, segment, value) {
    const about = joined(
      value != null && MEASURES[item.order](value),
      segment.score,
      segment.kind === "event" && (segment.review ?? segment.origin),
    );
    const element = h(
      "button.entry",
      { type: "button", onclick: () => programme.goTo(segment) },
      keyFrame(programme, segment),
      h("span.entry-words", h("span.name", wordsOf(segment)), h("span.muted", about)),
      segment.start != null && h("span.time", programme.clock(segment.start)),
    );
    return Object.assign(element, { segment });
  }

  function follow() {
    for (const element of groups.querySelectorAll(".entry")) {
      const isPlaying = String(programme.isPlaying(element.segment));
      if (element.getAttribute("aria-current") !== isPlaying) element.setAttribute("aria-current", isPlaying);
    }
  }

  /** Another order is asked of the revision on screen, so that nothing else changes unseen. */
  async function rebuild() {
    const [asked, { revision }] = [order, programme];
    const outline = asked ? await programme.read(`/contents?order=${asked}&revision=${revision}`) : programme;
    if (asked !== order || revision !== programme.revision) return;
    const byCategory = [...Map.groupBy((index = outline.index), (item) => item.category)];
    fill(
      groups,
      byCategory.map(([category, items]) => [
        h("h2.minor", CATEGORIES[category] ?? capital(category)),
        items.map(keyItem),
      ]),
    );
  }

  const reorder = (chosen) => {
    order = chosen;
    return rebuild();
  };
  programme.on("time", follow);
  programme.showing(reporting(rebuild), "outlined");
  return h("div", h("div.pane-tools", select("Order by", ORDERS, order, reorder)), groups);
}
