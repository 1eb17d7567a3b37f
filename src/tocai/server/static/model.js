// One programme as its page knows it: the description, the playhead and the selection.
// It sends the events `loaded`, `outlined` (for the contents and the index), `media` (when that is other than it was),
// `gone`, `time`, `seek` and `selected`.

import { get, pathOf, request, session } from "./api.js";
import { Drafts } from "./drafts.js";
import { Frames, INSIDE_FRAME_S } from "./frames.js";
import { clock, programmeName, timecode } from "./words.js";
import { Writer } from "./writer.js";

const PAUSE_MS = 1000; // in correcting, after which the contents and the index catch up

export class Programme extends EventTarget {
  time = 0;
  revision = 0;
  selectedId = null;
  frames = new Frames(this);
  writer = new Writer(this);
  #steps = Promise.resolve();
  #outlining = null;

  constructor(id, signal) {
    super();
    Object.assign(this, { id, signal, drafts: new Drafts(id) });
  }

  on(name, listener) {
    this.addEventListener(name, listener);
  }

  /** Calls `show` now, and whenever the description, or else the part that `event` names, has been read again. */
  showing(show, event = "loaded") {
    this.on(event, () => show());
    show();
  }

  read(path) {
    return get(pathOf(this.id, path), { signal: this.signal });
  }

  async load() {
    const since = this.revision ? `?since=${this.revision}` : "";
    const paths = [`/page${since}`, "/summary", ...(session.may_write ? ["/fields"] : [])];
    const asked = paths.map((path) => request(pathOf(this.id, path), { signal: this.signal }));
    const replies = await Promise.all(asked).catch((error) => {
      if (error.status === 404) this.dispatchEvent(new Event("gone"));
      throw error;
    });
    const revisions = replies.map((reply) => Number(reply.headers.get("ETag").match(/\d+/)[0]));
    const [{ changes, ...page }, summary, fields] = await Promise.all(replies.map((reply) => reply.json()));
    if (new Set(revisions).size > 1) return this.load(); // somebody wrote in between
    if (revisions[0] < this.revision) return; // a later reading has overtaken this one
    const earlierMedia = this.revision && this.#media;
    Object.assign(this, { ...page, summary, fields, revision: revisions[0] });
    clearTimeout(this.#outlining);
    if (changes) this.#takeIn(changes);
    this.#arrange();
    const hasOtherMedia = Boolean(earlierMedia) && earlierMedia !== this.#media;
    this.frames.refresh({ hasOtherMedia });
    if (hasOtherMedia) this.dispatchEvent(new Event("media"));
    if (!changes) this.dispatchEvent(new Event("outlined"));
    this.dispatchEvent(new Event("loaded"));
  }

  /** Of a long programme only the corrected segments come, since its contents take the server a while. */
  #takeIn({ layers, segments }) {
    for (const segment of segments) {
      if (segment.review === "rejected") this.hidden.add(segment.id);
      else if (this.byId.get(segment.id)?.review === "rejected") this.hidden.delete(segment.id);
      this.byId.set(segment.id, segment);
    }
    this.description = { ...this.description, layers, segments: [...this.byId.values()] };
    this.#outlineSoon();
  }

  #outlineSoon() {
    const { revision } = this;
    const outline = async () => {
      const { contents, index, hidden } = await this.read(`/contents?revision=${revision}`);
      if (revision !== this.revision) return;
      Object.assign(this, { contents, index, hidden: new Set(hidden) });
      this.frames.refresh({ hasOtherMedia: false });
      for (const event of ["outlined", "loaded"]) this.dispatchEvent(new Event(event));
    };
    const retry = (error) => error.mayPass && revision === this.revision && this.#outlineSoon();
    this.#outlining = setTimeout(() => outline().catch(retry), PAUSE_MS);
  }

  #arrange() {
    const { segments, duration } = this.description;
    const timed = segments.filter((segment) => segment.start != null && !segment.timeline);
    timed.sort((a, b) => a.start - b.start);
    this.hidden = new Set(this.hidden);
    this.byId = new Map(segments.map((segment) => [segment.id, segment]));
    this.byKind = Map.groupBy(timed, (segment) => segment.kind);
    this.duration = timed.reduce((end, segment) => Math.max(end, segment.end), duration ?? 0);
  }

  get #media() {
    return `${this.summary.has_media} ${this.description.media?.sha256}`;
  }

  get title() {
    return programmeName(this.summary);
  }

  /** A time as this programme's users say it: by its timecode, if it has one. */
  clock(time, digits = 0) {
    const source = this.description.media?.timecode;
    return source ? timecode(source, time) : clock(time, digits);
  }

  get selected() {
    return this.byId.get(this.selectedId);
  }

  ofKind(kind) {
    return this.byKind.get(kind) ?? [];
  }

  standing(kind) {
    return this.ofKind(kind).filter((segment) => !this.hidden.has(segment.id));
  }

  /** The innermost standing shot at a time. */
  shotAt(time) {
    return this.ofKind("shot").findLast((shot) => this.isPlaying(shot, time) && !this.hidden.has(shot.id));
  }

  isPlaying({ start, end }, at = this.time) {
    const time = Math.max(at, this.frames.first) + INSIDE_FRAME_S;
    return start <= time && time < (end > start ? end : start + 1);
  }

  setTime(time) {
    this.time = time;
    this.dispatchEvent(new Event("time"));
  }

  seek(time) {
    this.setTime(Math.min(Math.max(time, 0), this.duration));
    this.dispatchEvent(new Event("seek"));
  }

  /** Moves by whole frames. Quick presses wait for one another, and any other seek cancels them. */
  step(steps) {
    return (this.#steps = this.#steps.then(async () => {
      const { time } = this;
      const start = await this.frames.from(time, steps);
      if (this.time === time && start < this.duration - INSIDE_FRAME_S) this.seek(start);
    }));
  }

  /** The start of the frame at the playhead, once it has stopped moving. */
  async frameTime() {
    await this.#steps;
    return this.frames.from(this.time);
  }

  select(id) {
    this.selectedId = id;
    this.dispatchEvent(new Event("selected"));
  }

  goTo(segment) {
    if (segment.start != null && !segment.timeline) this.seek(segment.start);
    this.select(segment.id);
  }
}
