// The controls that correct one segment, and adding an event.

import { button, dialog, field, form, h } from "./dom.js";
import { draftForm } from "./draft-form.js";
import { capital, joined } from "./words.js";

const TILING = ["shot", "scene", "audio", "camera"];
const EVENT_S = 2;

export const subjectOf = (id) => `segment ${id}`;

/** They stay as they are while the segment changes, or a quick click would fall between two buttons. */
export function corrections(programme, { id, kind, layer, start }) {
  const correct = (plan, watched) => programme.writer.correct(id, plan, watched);
  const words = wordsForm(programme, id);
  const verdicts = Object.entries({ accepted: "Accept", rejected: "Reject" }).map(([review, label]) => {
    const toggle = (segment) => ["PATCH", "", { review: segment.review === review ? null : review }];
    return button(label, () => correct(toggle, ["review", "label"]), { value: review });
  });
  const split = async () => {
    const at = programme.frameTime();
    await correct(async () => ["POST", "/split", { at: await at }]);
  };
  const tiles = TILING.includes(kind);
  const isOwn = layer === "edits" || !layer;
  const remove = () => correct(() => ["DELETE", ""], ["label", "text", "start", "end"]);
  const element = h(
    "div.corrections",
    words.element,
    start != null && h("div.pair", endMover(programme, id, "start"), endMover(programme, id, "end")),
    h(
      "div.pair",
      tiles &&
        start != null && [
          button("Split at playhead", split),
          button("Merge with next", () => correct(() => ["POST", "/merge"], ["end"])),
        ],
      !tiles && (isOwn ? button("Delete", remove) : verdicts),
    ),
  );
  const refresh = () => {
    words.refresh();
    for (const one of verdicts) one.setAttribute("aria-pressed", programme.byId.get(id).review === one.value);
  };
  refresh();
  return { element, refresh };
}

/** A box for each note, so that a player's name or a translation keeps its role and language. */
function noteFields(segment) {
  const notes = segment.notes ?? (segment.text ? [{ text: segment.text }] : []);
  const hasPlain = notes.some((note) => !note.role && !note.internal);
  const seen = [];
  return [...notes, ...(hasPlain ? [] : [{ text: "" }])].map(({ text, ...sort }) => {
    const name = JSON.stringify(sort);
    const number = seen.filter((other) => other === name).length;
    seen.push(name);
    const usual = segment.label === "caption" || segment.kind === "text" ? "words" : "note";
    return {
      key: JSON.stringify([sort, number]),
      label: joined(capital(sort.role ?? usual), sort.language, sort.internal && "internal"),
      value: text,
      control: () => h("textarea", { rows: sort.role ? 1 : 2 }),
    };
  });
}

function wordsForm(programme, id) {
  const fields = () => {
    const segment = programme.byId.get(id) ?? {};
    const control = () => h("input", { autocomplete: "off" });
    return [{ key: "label", label: "Label", value: segment.label, control }, ...noteFields(segment)];
  };
  const patch = (segment, changes) => {
    const texts = new Map([...noteFields(segment).map(({ key, value }) => [key, value]), ...changes]);
    texts.delete("label");
    const notes = [...texts].map(([key, text]) => ({ ...JSON.parse(key)[0], text }));
    const json = {
      ...(changes.has("label") && { label: changes.get("label") || null }),
      ...([...changes.keys()].some((key) => key !== "label") && { notes: notes.filter((note) => note.text) }),
    };
    return changes.size ? ["PATCH", "", json] : null;
  };
  const save = (changes) => programme.writer.correct(id, (segment) => patch(segment, changes()));
  return draftForm(programme, subjectOf(id), { fields, save });
}

function endMover(programme, id, end) {
  const name = capital(end);
  async function moveTo(timeFor) {
    let time;
    const plan = async (segment) => {
      time = await timeFor(segment);
      const isInstant = segment.start === segment.end && end === "start";
      return ["PATCH", "", isInstant ? { start: time, end: time } : { [end]: time }];
    };
    await programme.writer.correct(id, plan, [end]);
    programme.seek(time);
  }

  // Clicks that come while a change is being saved add up, and go as one.
  let waiting = null;
  async function nudge(steps) {
    if (waiting) return void (waiting.steps += steps);
    const own = (waiting = { steps });
    const close = () => waiting === own && (waiting = null);
    await moveTo((segment) => {
      close();
      return programme.frames.from(segment[end], own.steps);
    }).finally(close);
  }

  const toPlayhead = () => {
    const time = programme.frameTime();
    return moveTo(() => time);
  };
  return h(
    "span.nudge",
    button(`${name} a frame earlier`, () => nudge(-1), { symbol: "left", bare: true }),
    button(`${name} here`, toPlayhead, { title: `Move the ${end} to the playhead` }),
    button(`${name} a frame later`, () => nudge(1), { symbol: "right", bare: true }),
  );
}

export async function addEvent(programme) {
  const start = await programme.frameTime();
  const end = Math.min(programme.frames.at(start + EVENT_S), programme.description.duration ?? Infinity);
  // A time that is left as it was offered is the frame's own, not that rounded for the eye.
  const offered = new Map([start, end].map((time) => [programme.clock(time, 3), time]));
  const known = new Set(programme.byId.keys());
  const submit = async (typed) => {
    const [label, text] = [typed.label.trim(), typed.text.trim() || undefined];
    const times = Object.fromEntries(
      ["start", "end"].map((name) => [name, offered.get(typed[name]) ?? typed[name]]),
    );
    // After a double click, or an answer that was lost on its way, it is there already.
    const added = () =>
      programme
        .ofKind("event")
        .find((one) => !known.has(one.id) && one.label === label && one.text === text && isAt(one));
    const isAt = (event) => [event.start, programme.clock(event.start, 3)].includes(times.start);
    const reply = await programme.writer.write(() =>
      added() ? null : ["POST", "/segments", { kind: "event", label, text, ...times }],
    );
    box.close();
    programme.select((reply ?? added()).id);
  };
  const labels = new Set(["goal", "corner", "penalty", ...programme.ofKind("event").map((one) => one.label)]);
  const box = dialog(
    "Add an event",
    form(
      "form.stack",
      submit,
      field("Label", { name: "label", list: "labels", required: true, autofocus: true }),
      h(
        "datalist",
        { id: "labels" },
        [...labels].map((value) => value && h("option", { value })),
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
