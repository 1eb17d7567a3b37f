// When each frame begins: by the media's own timestamps, or else at its rate from the start of the shot.

import { get, pathOf } from "./api.js";

/** A time stands for the frame that shows this much later. A seek to a frame's very start may miss it. */
export const INSIDE_FRAME_S = 0.002;
const WINDOW_S = 4; // as much as the server lists at once
const TICKS = 360_000; // a second, in which every usual frame is whole, so the server can make a time exact
const USUAL_RATE = 25;

const windowOf = (time) => Math.floor(Math.max(time + INSIDE_FRAME_S, 0) / WINDOW_S) * WINDOW_S;

export class Frames {
  #windows = new Map();
  #cuts = [];

  constructor(programme) {
    this.programme = programme;
  }

  /** To be called whenever the description has been read. */
  refresh({ hasOtherMedia }) {
    if (hasOtherMedia) this.#windows = new Map();
    const shots = this.programme.standing("shot").filter((shot) => shot.layer === "shots");
    this.#cuts = [...shots.map((shot) => shot.start), shots.at(-1)?.end ?? 0];
  }

  /** A picture may begin a moment after its sound, and players show its first frame until then. */
  get first() {
    return this.#cuts[0] < 1 ? this.#cuts[0] : 0;
  }

  /** The start of the frame at a time, as well as that is known without asking. */
  at(time) {
    const known = this.#windows.get(windowOf(time)) ?? [];
    return known[known.findIndex((start) => start > time + INSIDE_FRAME_S) - 1] ?? this.#counted(time, 0);
  }

  /** The start of the frame that is `steps` after the one at a time. */
  async from(time, steps = 0) {
    await this.#learn(time);
    let start = this.at(time);
    for (; steps < 0; steps++) start = await this.from(start - 2 * INSIDE_FRAME_S);
    for (; steps > 0; steps--) {
      const known = await this.#learn(start);
      start = known.find((next) => next > start + INSIDE_FRAME_S) ?? this.#counted(start, 1);
    }
    return start;
  }

  async #learn(time) {
    const { id, signal, summary, description } = this.programme;
    const [windows, start] = [this.#windows, windowOf(time)];
    if (!windows.has(start) && summary.has_media && description.media?.video) {
      // Without the server or the file, counting is right for all but a varying rate.
      await get(pathOf(id, `/frames?t=${start}`), { signal }).then(
        (times) => windows.set(start, times),
        (error) => error.status === 404 && windows.set(start, []),
      );
    }
    return windows.get(start) ?? [];
  }

  #counted(time, steps) {
    const rate = this.programme.description.media?.video?.rate ?? USUAL_RATE;
    const place = this.#cuts.findLastIndex((cut) => cut <= time + INSIDE_FRAME_S);
    const [cut, next] = [this.#cuts[Math.max(place, 0)], this.#cuts[place + 1]];
    const frames = Math.floor((time + INSIDE_FRAME_S - cut) * rate) + steps;
    const start = frames ? Math.round((cut + frames / rate) * TICKS) / TICKS : cut;
    return Math.abs(start - next) < INSIDE_FRAME_S ? next : Math.max(start, this.first);
  }
}
