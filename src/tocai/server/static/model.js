// One programme as its page knows it: the description, the playhead, the selection, and writing back.
// It sends the events `loaded`, `time`, `seek` and `selected`.

import { get, pathOf, request, signIn } from "./api.js";
import { showBusy } from "./dom.js";
import { clock, timecode } from "./words.js";

export class Programme extends EventTarget {
  time = 0;
  order = "";
  selectedId = null;

  constructor(id, signal) {
    super();
    Object.assign(this, { id, signal });
  }

  on(name, listener) {
    this.addEventListener(name, listener);
  }

  async load({ keepForms = false } = {}) {
    const { signal } = this;
    const replies = await Promise.all([
      request(pathOf(this.id, "?format=json"), { signal }),
      request(pathOf(this.id, `/contents${this.order && `?order=${this.order}`}`), { signal }),
      request(pathOf(this.id, "/summary"), { signal }),
    ]);
    const revisions = replies.map((reply) => Number(reply.headers.get("ETag").match(/\d+/)[0]));
    const [description, outline, summary] = await Promise.all(replies.map((reply) => reply.json()));
    if (new Set(revisions).size > 1) return this.load({ keepForms }); // somebody wrote in between
    Object.assign(this, {
      description,
      summary,
      revision: revisions[0],
      ...outline,
      hidden: new Set(outline.hidden),
    });
    this.byId = new Map(description.segments.map((segment) => [segment.id, segment]));
    const timed = description.segments.filter((segment) => segment.start != null && !segment.timeline);
    this.byKind = Map.groupBy(
      timed.sort((a, b) => a.start - b.start),
      (segment) => segment.kind,
    );
    this.duration = timed.reduce((end, segment) => Math.max(end, segment.end), description.duration ?? 0);
    this.dispatchEvent(new CustomEvent("loaded", { detail: { keepForms } }));
  }

  get title() {
    return this.description.title ?? this.id;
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
    const time = at + 1e-3;
    return start <= time && time < (end > start ? end : start + 1);
  }

  /** The start of the frame `steps` after the one at `time`, by one division, so the server can make it exact. */
  frameTime(time, steps = 0) {
    const rate = this.description.media?.video?.rate ?? 25;
    const scale = Math.abs(rate * 1000 - Math.round(rate * 1000)) < 1e-6 ? 1000 : 1001;
    return ((Math.floor(time * rate + 0.1) + steps) * scale) / Math.round(rate * scale);
  }

  setTime(time) {
    this.time = time;
    this.dispatchEvent(new Event("time"));
  }

  seek(time) {
    this.setTime(Math.min(Math.max(time, 0), this.duration));
    this.dispatchEvent(new Event("seek"));
  }

  select(id) {
    this.selectedId = id;
    this.dispatchEvent(new Event("selected"));
  }

  goTo(segment) {
    if (segment.start != null && !segment.timeline) this.seek(segment.start);
    this.select(segment.id);
  }

  /** A write builds on the revision on screen. If another got there first, show theirs and keep what was typed. */
  async write(method, path, json) {
    if (this.isWriting) throw new DOMException("The last change is still being saved", "AbortError");
    this.isWriting = true;
    try {
      await signIn();
      showBusy(true);
      const reply = await request(pathOf(this.id, path), {
        method,
        json,
        headers: { "If-Match": `"${this.revision}"` },
      });
      await this.load();
      return reply.status === 204 ? null : await reply.json();
    } catch (error) {
      if (error.status !== 412) throw error;
      await this.load({ keepForms: true });
      throw new Error(
        "Somebody else changed this programme, so your change was not saved. You now see theirs; try again.",
      );
    } finally {
      this.isWriting = false;
      showBusy(false);
    }
  }

  writeSegment(method, segment, rest, json) {
    return this.write(method, `/segments/${encodeURIComponent(segment.id)}${rest}`, json);
  }

  history() {
    return get(pathOf(this.id, "/history"), { signal: this.signal });
  }
}
