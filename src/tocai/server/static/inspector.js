// The selected segment, or else the shot at the playhead: what is known of it, and correcting it.

import { button, dialog, empty, field, fill, form, h, message, swatch } from "./dom.js";
import { capital, css, joined, link, lufs, nameOf, titleOf } from "./words.js";

const TILING = ["shot", "scene", "audio", "camera"];

export function inspector(programme) {
  const panel = h("section.panel.inspector", { "aria-label": "Selected segment" });
  const subject = () =>
    programme.selected ??
    (programme.duration ? programme.shotAt(programme.time) : programme.description.segments[0]);
  let shown = null;

  function rebuild() {
    const focused = panel.contains(document.activeElement) && document.activeElement.id;
    shown = subject();
    const hint = empty("Nothing is selected", "Choose a part of the timeline to see it and correct it.");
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
    start != null && [...new Set([start, end])].map((time) => programme.clock(time, 2)).join(" – "),
    lufs(segment.loudness),
    confidence != null && `${Math.round(confidence * 100)}% sure`,
    move?.label,
  );
  const state = review ?? (programme.hidden.has(segment.id) && "superseded");
  const evidence = (segment.evidence ?? []).map((id) => programme.byId.get(id)).filter(Boolean);
  const like = link("", { like: `${programme.id}#${segment.id}` });
  return [
    h(
      "div.inspector-head",
      h("h2", nameOf(segment), h("span.muted", ` ${segment.id}`)),
      h("span.tag", segment.origin),
      state && h(`span.tag.${state}`, state),
      programme.selected &&
        button("Follow the playhead", () => programme.select(null), { symbol: "close", bare: true }),
    ),
    facts && h("p.muted", facts),
    evidence.length > 0 &&
      h(
        "div.row.evidence",
        h("span.muted", "Evidence"),
        evidence.map((other) => button(titleOf(other), () => programme.goTo(other))),
      ),
    (segment.colours || segment.colour_layout) &&
      h(
        "div.row.spread",
        h(
          "span.swatches",
          segment.colours?.map((colour) => swatch(css(colour))),
        ),
        segment.colour_layout &&
          !programme.hidden.has(segment.id) &&
          h("a", { href: like }, "More like this"),
      ),
  ];
}

function corrections(programme, segment) {
  const change = (fields) => programme.writeSegment("PATCH", segment, "", fields);
  const action = (id, label, act, options) => button(label, act, { id: `correct-${id}`, ...options });
  // A box for each note, so that a player's name or a translation keeps its role and language.
  const notes = segment.notes ?? [{ text: segment.text ?? "" }];
  const save = async (typed) => {
    const edited = notes.map((note, index) => ({ ...note, text: typed[index].replaceAll("\r", "").trim() }));
    const isEdited = edited.some((note, index) => note.text !== notes[index].text.trim());
    await change({
      label: typed.label.trim() || null,
      ...(isEdited && { notes: edited.filter((note) => note.text) }),
    });
    message("Saved.");
  };
  const noteField = ({ text, role, language }, index) =>
    h(
      "label.field",
      h("span", joined(capital(role ?? "note"), language)),
      h("textarea", { name: index, id: `correct-note-${index}`, rows: notes.length > 1 ? 1 : 2 }, text),
    );
  const nudges = (end, name) => {
    const moveTo = async (time) => {
      await change(
        segment.start === segment.end && end === "start" ? { start: time, end: time } : { [end]: time },
      );
      programme.seek(time);
    };
    const move = (steps) => () => moveTo(programme.frameTime(programme.byId.get(segment.id)[end], steps));
    return h(
      "span.nudge",
      action(`${end}-earlier`, `${name} a frame earlier`, move(-1), { symbol: "left", bare: true }),
      action(`${end}-here`, `${name} here`, () => moveTo(programme.frameTime(programme.time)), {
        title: `Move the ${end} to the playhead`,
      }),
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
    "div.corrections",
    form(
      "form",
      save,
      field("Label", { name: "label", id: "correct-label", value: segment.label }),
      notes.map(noteField),
      h("button", { id: "correct-save" }, "Save"),
    ),
    segment.start != null && h("div.pair", nudges("start", "Start"), nudges("end", "End")),
    h(
      "div.pair",
      tiles && action("split", "Split at playhead", split),
      tiles && action("merge", "Merge with next", () => programme.writeSegment("POST", segment, "/merge")),
      !TILING.includes(segment.kind) &&
        (segment.layer === "edits" || !segment.layer
          ? action("delete", "Delete", () => programme.writeSegment("DELETE", segment, ""))
          : [verdict("accepted", "Accept"), verdict("rejected", "Reject")]),
    ),
  );
}

export function addEvent(programme) {
  const start = programme.frameTime(programme.time);
  const end = Math.min(programme.frameTime(start + 2), programme.description.duration ?? Infinity);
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
        "div.pair",
        field("Start", { name: "start", value: programme.clock(start, 3), required: true }),
        field("End", { name: "end", value: programme.clock(end, 3), required: true }),
      ),
      field("Note", { name: "text" }),
      h("button.primary", "Add"),
    ),
  );
}
