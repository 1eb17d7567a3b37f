// A form that keeps what is typed as drafts, sends only what was changed, and shows both texts of a clash.

import { button, fill, form, h, message } from "./dom.js";

const tidy = (text) => text.replaceAll("\r", "").trim();

/**
 * `fields()` gives `{key, label, value, control}` as they are stored now; `control()` makes the input.
 * `save(changes)` writes, and calls `changes()` when its turn has come, for a Map of the changed texts.
 * Returns the element, and `refresh` to call when the programme has been read again.
 */
export function draftForm(programme, subject, { fields, save, onSaved }) {
  const { drafts } = programme;
  const [list, rows] = [h("div.fields"), new Map()];
  const stored = (key) => tidy(fields().find((field) => field.key === key)?.value ?? "");
  const clashes = (key, { base, text }) => ![base, tidy(text)].includes(stored(key));

  function row({ key, label, control = () => h("textarea", { rows: 2 }) }) {
    const [input, clash] = [control(), h("div.clash", { hidden: true })];
    input.addEventListener("input", () => {
      const base = drafts.of(subject).get(key)?.base ?? stored(key);
      drafts.put(subject, key, tidy(input.value) !== stored(key) && { label, base, text: input.value });
      showState();
    });
    return { input, clash, element: h("div", h("label.field", h("span", label), input), clash) };
  }

  function bothTexts(key, draft) {
    const settle = (kept) => {
      drafts.put(subject, key, kept);
      refresh();
      rows.get(key)?.input.focus();
    };
    const overwrite = () => {
      settle({ ...drafts.of(subject).get(key), base: stored(key) });
      element.requestSubmit();
    };
    const choices = [button("Keep theirs", () => settle(null)), button("Save mine", overwrite)];
    const theirs = stored(key) ? h("q", stored(key)) : "nothing";
    return [h("p", `${draft.label} was meanwhile saved as `, theirs, "."), h("div.row", choices)];
  }

  function refresh() {
    for (const [key, { text }] of drafts.of(subject))
      if (tidy(text) === stored(key)) drafts.put(subject, key);
    const [typed, present] = [drafts.of(subject), fields()];
    const lost = [...typed].filter(([key]) => !present.some((field) => field.key === key));
    const wanted = [...present, ...lost.map(([key, { label }]) => ({ key, label }))];
    for (const field of wanted) {
      if (!rows.has(field.key)) rows.set(field.key, row(field));
      const [{ input, clash }, draft] = [rows.get(field.key), typed.get(field.key)];
      const text = draft?.text ?? stored(field.key);
      if (tidy(input.value) !== tidy(text)) input.value = text;
      clash.hidden = !(draft && clashes(field.key, draft));
      fill(clash, !clash.hidden && bothTexts(field.key, draft));
    }
    const elements = wanted.map((field) => rows.get(field.key).element);
    // Putting an input back in its place would take the focus from it.
    if (elements.length !== list.children.length || elements.some((one, at) => one !== list.children[at]))
      fill(list, elements);
    showState();
  }

  async function submit() {
    let sent = new Map();
    await save(() => {
      sent = drafts.of(subject);
      if ([...sent].some(([key, draft]) => clashes(key, draft)))
        throw new Error("Not saved: somebody else has changed the same text. Choose which to keep.");
      return new Map([...sent].map(([key, { text }]) => [key, tidy(text)]));
    });
    for (const [key, draft] of drafts.of(subject)) {
      const isTypedOn = draft.text !== sent.get(key)?.text;
      if (sent.has(key)) drafts.put(subject, key, isTypedOn && { ...draft, base: stored(key) });
    }
    refresh();
    onSaved?.();
    message(sent.size ? "Saved." : "Nothing was changed.");
  }

  const discard = button("Discard", () => {
    drafts.discard(subject);
    refresh();
    saveButton.focus();
  });
  const saveButton = h("button", "Save");
  function showState() {
    discard.hidden = !drafts.of(subject).size;
    saveButton.classList.toggle("primary", !discard.hidden);
  }

  const element = form("form.draft", submit, list, h("div.row.draft-buttons", discard, saveButton));
  refresh();
  return { element, refresh };
}
