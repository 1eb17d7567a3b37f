// Writing to a programme: one change after another, each built on the latest revision.

import { pathOf, request, signIn } from "./api.js";
import { showBusy } from "./dom.js";
import { capital, titleOf } from "./words.js";

const MOST_TRIES = 5; // each is lost to somebody else's write
const SERVER_TIME = /(?<![\d:])(\d{2,}):(\d\d):(\d\d\.\d{3})(?!\d)/g;

export class Writer {
  #queue = Promise.resolve();
  #waiting = 0;

  constructor(programme) {
    this.programme = programme;
  }

  get isBusy() {
    return this.#waiting > 0;
  }

  /**
   * `plan` gives `[method, path, json]`, or nothing if there is nothing to do. If somebody else wrote first,
   * their revision is loaded and `plan` is asked again, with `isRetry`; it throws if the two changes clash.
   */
  write(plan) {
    return this.inTurn(async () => {
      const reply = await this.#send(plan);
      if (!reply) return null;
      await this.programme.load().catch((error) => {
        if (error.mayPass) throw new Error("Saved, but the server no longer answers, so the page is behind.");
        throw error;
      });
      return reply.status === 204 ? null : reply.json();
    });
  }

  /** A change to one segment. It clashes with another person's change to the `watched` fields. */
  correct(id, plan, watched = []) {
    let seen;
    return this.write(async () => {
      const segment = this.programme.byId.get(id);
      seen ??= segment;
      // A new analysis may give its id to another.
      if (!segment || segment.start > seen.end || segment.end < seen.start)
        throw new Error(`Not saved: ${id} is no longer where it was.`);
      if (watched.some((name) => segment[name] !== seen[name]))
        throw new Error(`Not saved: somebody else has just changed ${titleOf(segment)}. You now see theirs.`);
      const [method, rest, json] = (await plan(segment)) ?? [];
      return method && [method, `/segments/${encodeURIComponent(id)}${rest}`, json];
    });
  }

  inTurn(work) {
    this.#waiting += 1;
    showBusy(true);
    const done = this.#queue.then(() => signIn()).then(work);
    this.#queue = done.catch(() => {}).then(() => --this.#waiting || showBusy(false));
    return done.catch((error) => {
      if (error.status) error.message = inPageWords(this.programme, error.message);
      throw error;
    });
  }

  async #send(plan) {
    const { programme } = this;
    for (let tries = 1; ; tries++) {
      const { revision } = programme;
      const [method, path, json] = (await plan({ isRetry: tries > 1 })) ?? [];
      if (!method) return null;
      try {
        return await request(pathOf(programme.id, path), {
          method,
          json,
          headers: { "If-Match": `"${revision}"` },
        });
      } catch (error) {
        if (error.status === 404 || error.status === 412) await programme.load();
        if (error.status !== 412) throw error;
        if (tries === MOST_TRIES)
          throw new Error("Not saved: others keep changing this programme. Try again.");
      }
    }
  }
}

/** One of the server's sentences, with times as this page shows them, and without the programme's id. */
export function inPageWords(programme, sentence) {
  const shown = (_, hours, minutes, seconds) => programme.clock(hours * 3600 + minutes * 60 + +seconds, 2);
  const place = `${programme.id}: `;
  const own = sentence.startsWith(place) ? capital(sentence.slice(place.length)) : sentence;
  return own.replace(SERVER_TIME, shown);
}
