// What somebody has typed into a programme and not yet saved. It lasts as long as the tab, through reloads.

import { session } from "./api.js";

/** For each subject, such as a segment, the drafts of its fields: `{label, base, text}` by key. */
export class Drafts extends EventTarget {
  #name;
  #subjects;

  constructor(id) {
    super();
    this.#name = JSON.stringify(["drafts", session.iri, session.user, id]);
    this.#subjects = new Map(JSON.parse(sessionStorage.getItem(this.#name)));
  }

  get subjects() {
    return [...this.#subjects.keys()];
  }

  of(subject) {
    return new Map(this.#subjects.get(subject));
  }

  /** With no `draft`, the field has none any more. */
  put(subject, key, draft) {
    const own = this.of(subject);
    if (draft) own.set(key, draft);
    else if (!own.delete(key)) return;
    if (own.size) this.#subjects.set(subject, [...own]);
    else this.#subjects.delete(subject);
    sessionStorage.setItem(this.#name, JSON.stringify([...this.#subjects]));
    this.dispatchEvent(new Event("change"));
  }

  discard(subject) {
    for (const key of this.of(subject).keys()) this.put(subject, key);
  }
}
