// The Analytical Index: key items, each with its segments in the chosen order.

import { keyFrame } from "./contents.js";
import { button, empty, fill, h, select, swatch } from "./dom.js";
import { capital, joined, number, titleOf } from "./words.js";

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
  object: "Objects",
  keyword: "Keywords",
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
      { open: opened.get(key) ?? item === programme.index[0], ontoggle },
      summary,
      list,
      more,
    );
  }

  function entry(item, segment, value) {
    const about = joined(
      value != null && MEASURES[item.order](value),
      segment.kind === "event" && (segment.review ?? segment.origin),
    );
    const element = h(
      "button.entry",
      { type: "button", onclick: () => programme.goTo(segment) },
      keyFrame(programme, segment),
      h("span.entry-words", h("span.name", titleOf(segment)), h("span.muted", about)),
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

  function rebuild() {
    const byCategory = [...Map.groupBy(programme.index, (item) => item.category)];
    const parts = byCategory.map(([category, items]) => [
      h("h2.minor", CATEGORIES[category]),
      items.map(keyItem),
    ]);
    fill(
      groups,
      parts.length ? parts : empty("No key items", "Events, people, keywords, sounds and colours show here."),
    );
  }

  const reorder = (order) => {
    programme.order = order;
    return programme.load({ keepForms: true });
  };
  programme.on("loaded", rebuild);
  programme.on("time", follow);
  rebuild();
  return h("div", h("div.pane-tools", select("Order by", ORDERS, programme.order, reorder)), groups);
}
