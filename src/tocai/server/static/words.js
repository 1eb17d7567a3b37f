// Times, names and links as the pages spell them.

const two = (number) => String(number).padStart(2, "0");

/** `1:02:03` or `2:03`, with `digits` decimals. */
export function clock(seconds, digits = 0) {
  const scale = 10 ** digits;
  const ticks = digits ? Math.round(Math.abs(seconds) * scale) : Math.floor(Math.abs(seconds) + 1e-6);
  const whole = Math.floor(ticks / scale);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const fraction = digits ? `.${String(ticks % scale).padStart(digits, "0")}` : "";
  return `${seconds < 0 ? "-" : ""}${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}${fraction}`;
}

/** The SMPTE label of the frame that begins nearest to this time. */
export function timecode({ first_frame: first, rate, drop_frame: drops }, seconds) {
  const nominal = Math.round(rate);
  let frame = first + Math.round(seconds * rate + 1e-6);
  if (drops) {
    const skipped = nominal / 15;
    const perTen = nominal * 600 - 9 * skipped;
    const minutes = Math.max(0, Math.floor(((frame % perTen) - skipped) / (nominal * 60 - skipped)));
    frame += skipped * (9 * Math.floor(frame / perTen) + minutes);
  }
  const whole = Math.floor(frame / nominal);
  const time = [Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60].map(two).join(":");
  return `${time}${drops ? ";" : ":"}${two(frame % nominal)}`;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const lufs = (level) => level != null && `${level.toFixed(1)} LUFS`;
export const css = ({ rgb }) => `rgb(${rgb.join(" ")})`;

export function bytes(size) {
  const power = Math.min(Math.max(Math.floor(Math.log10(size) / 3), 1), 3);
  return `${(size / 1000 ** power).toFixed(1)} ${["kB", "MB", "GB"][power - 1]}`;
}

/** `Goal`, `Dialogue scene` or `Shot`. */
export function nameOf({ kind, label }) {
  if (!label || (kind === "scene" && label === "generic"))
    return { peak: "Loudness peak", text: "Text on screen" }[kind] ?? capital(kind);
  return capital(kind === "scene" ? `${label} scene` : label);
}

/** Of a programme's summary. Its id is the last resort, being only a slug. */
export const programmeName = ({ title, media_name: file, id }) => title ?? file ?? id;

/** Shots have no labels to tell them apart. */
export const titleOf = (segment) =>
  segment.kind === "shot" && !segment.label ? `Shot ${segment.id}` : nameOf(segment);

/** A line that is said or written is known by its words. */
export const wordsOf = (segment) =>
  ((segment.kind === "text" || segment.label === "caption") && segment.text) || titleOf(segment);

export function link(path, parameters = {}) {
  const given = parameters instanceof URLSearchParams ? [...parameters] : Object.entries(parameters);
  const query = String(new URLSearchParams(given.filter(([, value]) => value != null && value !== "")));
  return `#/${path}${query && `?${query}`}`;
}

export const programmeLink = (id, parameters) => link(`programme/${encodeURIComponent(id)}`, parameters);
