// A card for each file that is being added, in the corner of every page.

import { button, fill, h, prose } from "../dom.js";
import { capital, count } from "../words.js";

const LINGER_MS = 10_000;
const SHOWN_LINES = 3;

const tray = document.getElementById("uploads");
const cards = new Set();
const [list, tally] = [h("div"), h("span")];
const clear = button("Clear finished", () => removeAll((card) => card.isOver));
const head = h("summary", tally);
const all = h("details.tray", { open: true, hidden: true }, head, list, h("div.row.answers", clear));
tray.append(all);

let fading;

function removeAll(isChosen) {
  for (const card of cards) if (isChosen(card)) card.dismiss();
}

/** Once all is quiet, the cards that have nothing to tell go by themselves. */
function review() {
  const over = [...cards].filter((card) => card.isOver);
  const failed = over.filter((card) => card.hasFailed).length;
  all.hidden = !cards.size;
  clear.hidden = over.length < 2;
  tally.textContent = `${over.length} of ${count(cards.size, "upload")} finished${failed ? `, ${failed} failed` : ""}`;
  clearTimeout(fading);
  if (cards.size && over.length === cards.size) {
    const fade = () => (tray.matches(":hover, :focus-within") ? review() : removeAll((card) => card.isPlain));
    fading = setTimeout(fade, LINGER_MS);
  }
}

export const unsentNames = () =>
  [...cards].filter((card) => !card.isSent && !card.isOver).map((card) => card.name);
export const forgetSent = () =>
  [...cards].filter((card) => card.isSent || card.isOver).forEach((card) => card.remove());

export class UploadCard {
  isSent = false;
  isOver = false;
  onDismiss = () => {};
  #stop = new AbortController();
  #body = h("div");
  #element = h("div.note");
  #close = button("Cancel", () => this.dismiss(), { symbol: "close", bare: true });

  constructor(name) {
    this.name = name;
    this.signal = this.#stop.signal;
    list.append(fill(this.#element, h("div", h("strong", name), this.#body), this.#close));
    cards.add(this);
    all.open = true;
    this.show("Waiting");
    review();
  }

  show(stage, share) {
    const words = share == null ? stage : `${stage} ${Math.round(share * 100)}%`;
    fill(
      this.#body,
      h("p.muted", words),
      share != null && h("progress", { value: share, "aria-label": this.name }),
    );
  }

  /** The server has the file, so it can no longer be cancelled, nor lost with the page. */
  markSent() {
    this.isSent = true;
    this.allowCancel(false);
  }

  allowCancel(isAllowed) {
    this.#close.hidden = !isAllowed;
  }

  /** Resolves when the user, or the network's return, says to try again. */
  untilRetried(error) {
    return new Promise((resolve, reject) => {
      fill(
        this.#body,
        h("p", { role: "alert" }, prose(capital(error.message))),
        button("Try again", resolve),
      );
      this.allowCancel(true);
      all.open = true;
      this.#element.scrollIntoView({ block: "nearest" });
      addEventListener("online", resolve, { once: true, signal: this.signal });
      this.signal.addEventListener("abort", () => reject(this.signal.reason));
    });
  }

  finish(what, notes = [], ...actions) {
    const lines = [...new Set(notes.filter(Boolean))].map((note) => h("p.muted", prose(note)));
    const rest = lines.splice(SHOWN_LINES);
    const more = rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest);
    this.isPlain = !lines.length;
    this.#end("done", h("p", what), lines, more, actions);
  }

  fail(error) {
    if (error.name === "AbortError") return this.remove();
    this.hasFailed = true;
    this.#end("error", h("p", prose(error.message)));
    list.prepend(this.#element);
  }

  dismiss() {
    this.onDismiss();
    this.remove();
  }

  remove() {
    this.#stop.abort();
    this.#element.remove();
    if (cards.delete(this)) review();
  }

  #end(kind, ...content) {
    this.isOver = true;
    this.#element.classList.add(kind);
    Object.assign(this.#close, { hidden: false, title: "Dismiss", ariaLabel: "Dismiss" });
    fill(this.#body, h("div", { role: "status" }, ...content));
    review();
  }
}
