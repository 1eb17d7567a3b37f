// The timeline's lanes, and how each is painted. A lane paints only what is in view, at most once a pixel.

import { css, nameOf } from "./words.js";

const INKS = ["blue", "amber", "violet", "teal"];
const INK_OF = {
  ...{ dialogue: "blue", story: "violet", action: "amber", generic: "quiet" },
  ...{ speech: "blue", music: "violet", other: "teal", silence: "quiet", static: "quiet" },
  ...{ cheering: "amber", applause: "amber", caption: "blue", programme: "quiet", replay: "violet" },
  ...{ "pan-left": "blue", "pan-right": "blue", "tilt-up": "teal", "tilt-down": "teal" },
  ...{ "zoom-in": "amber", "zoom-out": "amber" },
};
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const LOUDNESS_RANGE_LU = 35;
export const INK_NAMES = [...INKS, "quiet", "text", "muted", "line", "surface", "mark", "curve", "accent"];

const MOST_ROWS = 3; // of a lane whose segments overlap

// A kind that is not among these gets a plain lane, under its name below or else its own.
const KINDS_WITH_LANES = ["event", "scene", "shot", "transition", "camera", "peak", "audio", "segment"];
const LANES_BY_LABEL = new Map(Object.entries({ caption: "Said", replay: "Replays" }));
const LANE_NAMES = { text: "On screen", depiction: "Shown", section: "Sections" };

export function lanesOf(programme) {
  const standing = (kind) => programme.standing(kind);
  const series = programme.description.series ?? [];
  const curve = ["momentary", "short-term"]
    .map((name) => series.find((one) => one.name === name))
    .find(Boolean);
  // Correcting an event leaves a rejected copy of it as it was found.
  const isNoCopy = ({ id, review }) => review !== "rejected" || !id.endsWith("-was");
  // A channel's logos would fill the rows from end to end, and crowd out the headlines.
  const isNoLogo = ({ kind, label }) => kind !== "text" || label !== "logo";
  const others = Map.groupBy(standing("segment"), ({ label }) => LANES_BY_LABEL.get(label) ?? "Other");
  const labelled = (name) => stacked(name, others.get(name) ?? []);
  const shots = standing("shot");
  const lanes = [
    { name: "Events", height: 28, segments: programme.ofKind("event").filter(isNoCopy), paint: events },
    ...labelled("Replays"),
    { name: "Scenes", height: 26, segments: standing("scene"), paint: blocks },
    { name: "Shots", height: 26, segments: shots, effects: standing("transition"), paint: shotBlocks },
    { name: "Colours", height: 34, segments: shots.filter((shot) => shot.colours), paint: colours },
    { name: "Camera", height: 26, segments: standing("camera"), paint: blocks },
    { name: "Loudness", height: 64, segments: standing("peak"), curve, paint: loudness, ...levels(curve) },
    { name: "Sound", height: 26, segments: standing("audio"), paint: blocks },
    ...labelled("Said"),
    ...[...programme.byKind.keys()]
      .filter((kind) => !KINDS_WITH_LANES.includes(kind))
      .sort()
      .flatMap((kind) => stacked(LANE_NAMES[kind] ?? nameOf({ kind }), standing(kind).filter(isNoLogo))),
    ...labelled("Other"),
  ];
  const filled = lanes.filter((lane) => lane.segments.length || lane.curve);
  return [{ name: "", height: 24, segments: [], programme, paint: ruler }, ...filled];
}

/** As many rows as keep the segments from covering one another, up to a few. */
function stacked(name, segments) {
  const rows = [];
  const reach = (row) => row.at(-1).end;
  for (const segment of segments) {
    const free = rows.find((row) => reach(row) <= segment.start);
    if (!free && rows.length < MOST_ROWS) rows.push([segment]);
    else (free ?? rows.reduce((a, b) => (reach(b) < reach(a) ? b : a))).push(segment);
  }
  const height = rows.length > 1 ? 20 : 26;
  return rows.map((row, at) => ({ name: at ? "" : name, height, segments: row, paint: blocks }));
}

function levels(curve) {
  return { loudest: (curve?.values ?? []).reduce((a, b) => Math.max(a, b), -70) + 2 };
}

/** `view` has `start`, `end`, `width`, `x(time)`, `ink`, `selected` and `hidden`. */
function* visible(view, segments, narrowest = 1) {
  let reached = -Infinity;
  for (const segment of segments) {
    if (segment.start > view.end) return;
    if (segment.end < view.start) continue;
    const left = Math.max(view.x(segment.start), -2);
    const width = Math.max(Math.min(view.x(segment.end), view.width + 2) - left, narrowest);
    if (width <= 2 && left < reached && segment.id !== view.selected) continue;
    reached = left + 1;
    yield [segment, left, width];
  }
}

function box(pen, colour, left, top, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(left, top, width > 4 ? width - 1 : width, height);
}

/** A text that is too long loses words from its end, or is left out. */
function caption(pen, colour, text, left, room, height) {
  if (room < 24) return;
  const words = text.split(/\s+/);
  let shown = words.join(" ");
  while (words.length && pen.measureText(shown).width > room - 10) {
    words.pop();
    shown = `${words.join(" ")}…`;
  }
  pen.fillStyle = colour;
  if (words.length) pen.fillText(shown, left + 5, height / 2 + 0.5);
}

function outline(pen, view, segment, left, width, height) {
  if (segment.id !== view.selected) return;
  Object.assign(pen, { strokeStyle: view.ink.text, lineWidth: 2 });
  pen.strokeRect(left + 1, 3, Math.max(width - 3, 1), height - 6);
}

function ruler(pen, view, { programme, height }) {
  const step = TICKS_S.find((seconds) => view.x(seconds) - view.x(0) >= 80) ?? view.end - view.start;
  for (let tick = Math.floor(view.start / step); tick * step <= view.end; tick++) {
    const left = Math.round(view.x(tick * step));
    box(pen, view.ink.line, left, 4, 1, height - 4);
    caption(
      pen,
      view.ink.muted,
      programme.clock(tick * step, step < 1 ? 1 : 0),
      left,
      view.width - left,
      height,
    );
  }
}

function blocks(pen, view, { segments, height }) {
  for (const [segment, left, width] of visible(view, segments)) {
    const ink = Object.hasOwn(INK_OF, segment.label) ? INK_OF[segment.label] : "teal";
    box(pen, view.ink[ink], left, 2, width, height - 4);
    caption(
      pen,
      view.ink.text,
      segment.text?.slice(0, 80) ?? segment.label ?? segment.id,
      left,
      width,
      height,
    );
    outline(pen, view, segment, left, width, height);
  }
}

function shotBlocks(pen, view, { segments, effects, height }) {
  for (const [shot, left, width] of visible(view, segments)) {
    box(pen, view.ink.quiet, left, 2, width, height - 4);
    if (width <= 4) box(pen, view.ink.surface, left, 2, 0.5, height - 4);
    caption(pen, view.ink.text, shot.look ? `${shot.id} (${shot.look})` : shot.id, left, width, height);
    outline(pen, view, shot, left, width, height);
  }
  for (const [effect, left, width] of visible(view, effects)) {
    if (effect.end > effect.start) box(pen, view.ink.accent, left, height - 6, width, 4);
  }
}

function colours(pen, view, { segments, height }) {
  for (const [shot, left, width] of visible(view, segments)) {
    const whole = shot.colours.reduce((sum, colour) => sum + colour.share, 0) || 1;
    let top = 2;
    for (const colour of shot.colours) {
      const part = ((height - 4) * colour.share) / whole;
      box(pen, css(colour), left, top, width, part);
      top += part;
    }
  }
}

function loudness(pen, view, { segments, curve, loudest, height }) {
  for (const [peak, left, width] of visible(view, segments, 2)) {
    box(pen, view.ink.amber, left, 2, width, height - 4);
    outline(pen, view, peak, left, width, height);
  }
  if (!curve) return;
  const { hop, values } = curve;
  const stride = Math.max(1, Math.floor((view.end - view.start) / hop / view.width));
  const first = Math.max(0, (Math.floor(view.start / hop / stride) - 1) * stride);
  const last = Math.min(values.length, Math.ceil(view.end / hop) + stride + 1);
  const y = (level) => 2 + (height - 4) * Math.min(1, (loudest - level) / LOUDNESS_RANGE_LU);
  pen.beginPath();
  pen.moveTo(view.x(first * hop), height - 2);
  for (let at = first; at < last; at += stride) {
    let level = values[at];
    for (let next = at + 1; next < Math.min(at + stride, last); next++) level = Math.max(level, values[next]);
    pen.lineTo(view.x((at + stride / 2) * hop), y(level));
  }
  pen.lineTo(view.x(last * hop), height - 2);
  pen.fillStyle = view.ink.curve;
  pen.fill();
}

/** Those that stand go over those that are rejected or superseded, and only they are named. */
function events(pen, view, { segments, height }) {
  const byStanding = Map.groupBy(segments, (event) => !view.hidden.has(event.id));
  const [hidden, standing] = [false, true].map((stands) => [
    ...visible(view, byStanding.get(stands) ?? [], 5),
  ]);
  for (const [marks, ink] of [
    [hidden, view.ink.quiet],
    [standing, view.ink.mark],
  ]) {
    for (const [event, left, width] of marks) {
      box(pen, ink, left, 4, width, height - 8);
      outline(pen, view, event, left, width, height);
    }
  }
  standing.forEach(([event, left, width], index) => {
    const room = (standing[index + 1]?.[1] ?? view.width) - left - width;
    caption(pen, view.ink.text, [nameOf(event), event.score].join(" ").trim(), left + width, room, height);
  });
}
