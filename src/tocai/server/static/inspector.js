// The selected segment, or else the shot at the playhead: what is known of it, and correcting it.

import { button, dialog, field, fill, form, h, message, swatch } from "./dom.js";
import { clock, css, joined, link, lufs, nameOf } from "./words.js";

const TILING = ["shot", "scene", "audio", "camera"];

export function inspector(programme) {
  const panel = h("section.panel.inspector", { "aria-label": "Selected segment" });
  const subject = () => programme.selected ?? programme.playing("shot");
  let shown = null;

  function rebuild() {
    const focused = panel.contains(document.activeElement) && document.activeElement.id;
    shown = subject();
    const hint = h(
      "p.muted",
      "Choose a scene, shot or event in the timeline or the contents to see and correct it.",
    );
    fill(panel, shown ? [summary(programme, shown), corrections(programme, shown)] : hint);
    if (focused) document.getElementById(focused)?.focus();
  }

  // Working on the shot at the playhead pins it, so that playing on does not swap it under the hand.
  panel.addEventListener("focusin", () => (programme.selectedId ??= shown?.id));
  programme.on("selected", rebuild);
  programme.on("loaded", ({ detail }) => (detail.keepForms && programme.selected) || rebuild());
  programme.on("time", () => programme.selected || subject() === shown || rebuild());
  rebuild();
  return panel;
}

function summary(programme, segment) {
  const { start, end, confidence, moves, review } = segment;
  const move = moves?.find((each) => each.label !== "static" && each.presence > 0.25);
  const facts = joined(
    start != null && `${clock(start, 2)} – ${clock(end, 2)}`,
    lufs(segment.loudness),
    confidence != null && `${Math.round(confidence * 100)}% sure`,
    move?.label,
  );
  const state = review ?? (programme.hidden.has(segment.id) && "superseded");
  const evidence = (segment.evidence ?? []).map((id) => programme.byId.get(id)).filter(Boolean);
  const like = link("", { like: `${programme.id}#${segment.id}` });
  return h(
    "div.row.spread",
    h(
      "div.row",
      h("h2", nameOf(segment), h("span.muted", ` ${segment.id}`)),
      h("span.tag", segment.origin),
      state && h(`span.tag.${state}`, state),
      h(
        "span.swatches",
        segment.colours?.map((colour) => swatch(css(colour))),
      ),
      h("span.muted", facts),
    ),
    h(
      "div.row",
      evidence.length > 0 && h("span.muted", "Evidence"),
      evidence.map((other) => button(nameOf(other), () => programme.goTo(other))),
      segment.colour_layout &&
        !programme.hidden.has(segment.id) &&
        h("a.button", { href: like }, "More like this"),
      programme.selected &&
        button("Follow the playhead", () => programme.select(null), { symbol: "close", bare: true }),
    ),
  );
}

function corrections(programme, segment) {
  const change = (fields) => programme.writeSegment("PATCH", segment, "", fields);
  const action = (id, label, act, options) => button(label, act, { id: `correct-${id}`, ...options });
  const save = async (typed) => {
    // Only what was typed over, so that notes in several languages are not flattened by a new label.
    const edited = Object.entries(typed).filter(
      ([name, value]) => value.replaceAll("\r", "") !== (segment[name] ?? ""),
    );
    await change(Object.fromEntries(edited.map(([name, value]) => [name, value.trim() || null])));
    message("Saved.");
  };
  const nudges = (end, name) => {
    const move = (steps) => async () => {
      const time = programme.frameTime(programme.byId.get(segment.id)[end], steps);
      await change(
        segment.start === segment.end && end === "start" ? { start: time, end: time } : { [end]: time },
      );
      programme.seek(time);
    };
    return h(
      "span.nudge",
      action(`${end}-earlier`, `${name} a frame earlier`, move(-1), { symbol: "left", bare: true }),
      h("span", name),
      action(`${end}-later`, `${name} a frame later`, move(1), { symbol: "right", bare: true }),
    );
  };
  const split = () =>
    programme.writeSegment("POST", segment, "/split", { at: programme.frameTime(programme.time) });
  const verdict = (review, label) =>
    action(review, label, () => change({ review: segment.review === review ? null : review }), {
      "aria-pressed": String(segment.review === review),
    });
  const tiles = TILING.includes(segment.kind) && segment.start != null;
  return h(
    "div.row.corrections",
    form(
      "form.row",
      save,
      field("Label", { name: "label", id: "correct-label", value: segment.label, size: 10 }),
      h(
        "label.field.grow",
        h("span", "Note"),
        h("textarea", { name: "text", id: "correct-text", rows: 1 }, segment.text),
      ),
      h("button", { id: "correct-save" }, "Save"),
    ),
    h(
      "div.row",
      segment.start != null && [nudges("start", "Start"), nudges("end", "End")],
      tiles && action("split", "Split at playhead", split),
      tiles && action("merge", "Merge with next", () => programme.writeSegment("POST", segment, "/merge")),
      !tiles &&
        (segment.layer === "edits" || !segment.layer
          ? action("delete", "Delete", () => programme.writeSegment("DELETE", segment, ""))
          : [verdict("accepted", "Accept"), verdict("rejected", "Reject")]),
    ),
  );
}

export function addEvent(programme) {
  const start = programme.frameTime(programme.time);
  const end = Math.min(start + 2, programme.description.duration ?? Infinity);
  const submit = async (typed) => {
    const added = await programme.write("POST", "/segments", {
      kind: "event",
      ...typed,
      text: typed.text || null,
    });
    box.close();
    programme.select(added.id);
  };
  const known = new Set([
    "goal",
    "corner",
    "penalty",
    ...programme.ofKind("event").map((event) => event.label),
  ]);
  const box = dialog(
    "Add an event",
    form(
      "form.stack",
      submit,
      field("Label", { name: "label", list: "labels", required: true, autofocus: true }),
      h(
        "datalist",
        { id: "labels" },
        [...known].map((value) => value && h("option", { value })),
      ),
      h(
        "div.row",
        field("Start", { name: "start", value: clock(start, 3), required: true }),
        field("End", { name: "end", value: clock(end, 3), required: true }),
      ),
      field("Note", { name: "text" }),
      h("button.primary", "Add"),
    ),
  );
}
