// What is being asked. The address holds it for sharing, and this browser keeps any text of the user's own.

import { session } from "../api.js";
import { link } from "../words.js";

const FLAGSHIP = "goals-with-loudness-peaks";
const VALUE = "p."; // before a parameter's name in the address
const ADDRESS_DELAY_MS = 400; // browsers refuse an address that changes at every key

const keyPrefix = () => `query/${encodeURIComponent(session.user ?? "")}/`;
const kept = (id) => JSON.parse(localStorage.getItem(keyPrefix() + id));

/** This user's own queries, the latest first. */
export const keptDrafts = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(keyPrefix()))
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .sort((a, b) => b.changed - a.changed);

export const forgetDraft = (id) => localStorage.removeItem(keyPrefix() + id);

export class Draft {
  #watchers = [];
  #timer;
  #signal;
  #address = location.hash;
  /** What the server makes of the text: the title in its comment, and the parameters that it takes. */
  form = { title: null, parameters: [] };

  constructor(questions, address, signal) {
    this.#signal = signal;
    // After a reload or Back, what is kept may be newer than the address.
    const own = kept(address.get("draft") ?? history.state?.draft);
    const isBare = !["saved", "text", "new", "draft"].some((key) => address.has(key));
    const name = own ? own.saved : isBare ? FLAGSHIP : address.get("saved");
    this.question = questions.find((question) => question.name === name);
    if (name && !this.question && !own && !address.has("text"))
      throw new Error(`There is no saved question “${name}”.`);
    const {
      id = crypto.getRandomValues(new Uint32Array(2)).join("-"),
      language,
      texts,
      values,
    } = own ?? fromAddress(address, this.question);
    Object.assign(this, { id, language, texts, values });
    if (own) this.#showInAddress();
  }

  get text() {
    return this.texts[this.language] ?? "";
  }

  get isOwn() {
    return !this.question || this.#isEdited(this.language);
  }

  get title() {
    if (!this.isOwn) return this.question.title;
    return (this.form.title !== this.question?.title && this.form.title) || "Your query";
  }

  get fileName() {
    return this.isOwn ? "answer" : this.question.name;
  }

  /** The parameters that are bound because the saved question has them. */
  get inherited() {
    return this.form.parameters.filter((one) => one.is_inherited);
  }

  request() {
    const given = this.form.parameters.filter(({ name }) => Object.hasOwn(this.values, name));
    const parameters = Object.fromEntries(given.map(({ name }) => [name, this.values[name]]));
    return { language: this.language, text: this.text, parameters, saved: this.question?.name };
  }

  /** Calls `watcher` now, and after every change. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  setText(text) {
    this.texts[this.language] = text;
    this.#changed();
  }

  setLanguage(language) {
    this.language = language;
    this.#changed();
  }

  setValue(name, value) {
    this.values[name] = value;
    this.#changed();
  }

  setForm(form) {
    this.form = form;
    this.#tell();
  }

  detach() {
    this.question = undefined;
    this.#changed();
  }

  #isEdited(language) {
    const original = this.question?.texts[language] ?? "";
    return (this.texts[language] ?? "").trim() !== original.replaceAll("\r\n", "\n").trim();
  }

  #changed() {
    const { id, language, texts, values } = this;
    if (Object.keys(texts).some((each) => this.#isEdited(each))) {
      const record = { id, saved: this.question?.name, language, texts, values, changed: Date.now() };
      localStorage.setItem(keyPrefix() + id, JSON.stringify(record));
    } else forgetDraft(id);
    // Typing over a selection is two changes, and the address should have both at once.
    if (!this.#timer) queueMicrotask(() => this.#showInAddress());
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = null;
      this.#showInAddress();
    }, ADDRESS_DELAY_MS);
    this.#tell();
  }

  #tell() {
    for (const watcher of this.#watchers) watcher();
  }

  #showInAddress() {
    // A link changes the address a moment before the signal tells of it.
    if (this.#signal.aborted || location.hash !== this.#address) return;
    const values = Object.entries(this.values).map(([name, value]) => [VALUE + name, value]);
    const address = link("query", {
      saved: this.question?.name,
      new: !this.question && !this.text ? 1 : null,
      language: this.language,
      ...Object.fromEntries(values),
      text: this.isOwn ? this.text : null,
    });
    history.replaceState({ ...history.state, draft: this.id }, "", address);
    this.#address = location.hash;
  }
}

function fromAddress(address, question) {
  const texts = { ...question?.texts };
  const language = [address.get("language"), ...Object.keys(texts), "sparql"].find((each) =>
    ["sparql", "xpath"].includes(each),
  );
  if (address.has("text")) texts[language] = address.get("text");
  const values = [...address]
    .filter(([key]) => key.startsWith(VALUE))
    .map(([key, value]) => [key.slice(VALUE.length), value]);
  return { language, texts, values: Object.fromEntries(values) };
}
