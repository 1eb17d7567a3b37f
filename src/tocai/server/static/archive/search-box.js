// The one box, and where it looks: everywhere, or in what is said, written or shown.

import { get, session } from "../api.js";
import { form, h, icon } from "../dom.js";
import { changed, wordsOf } from "./address.js";

const SCOPES = [
  ["", "Everything", "Search titles, captions, people and events"],
  ["said", "What is said", "Words in captions and transcripts"],
  ["written", "What is written", "Words on the screen"],
  ["shown", "What is shown", "Something in the picture, such as a ship at sea"],
];

/** Without the layer and its model, what is shown is found by the words that describe it. */
const seesPictures = async () =>
  session.layers.includes("pictures") && (await get("api/search?kind=depiction&limit=0")).total > 0;

export function searchBox(parameters) {
  const submit = async ({ text, scope }) => {
    const words = (input.defaultValue = input.value = text.trim());
    const asked =
      words && scope === "shown" && (await seesPictures())
        ? { text: null, only: null, shows: words }
        : { text: words, only: scope, shows: null };
    const address = changed(parameters, { ...asked, like: null });
    if (address === location.hash)
      dispatchEvent(new Event("hashchange")); // the archive may have changed
    else location.hash = address;
  };
  const hint = () => (input.placeholder = SCOPES[scopes.selectedIndex][2]);
  const onchange = () => {
    hint();
    if (input.value.trim() || parameters.has("only")) box.requestSubmit();
  };
  const present = parameters.has("shows") && !parameters.has("text") ? "shown" : parameters.get("only");
  const scopes = h(
    "select",
    { id: "scope", name: "scope", "aria-label": "Look in", onchange },
    SCOPES.map(([value, name]) => h("option", { value, selected: value === present }, name)),
  );
  const input = h("input", {
    id: "search",
    name: "text",
    type: "search",
    value: wordsOf(parameters),
    autocomplete: "off",
    "aria-label": "Search the archive",
  });
  const box = form(
    "form.search",
    submit,
    icon("search"),
    input,
    scopes,
    h("button", { id: "find" }, "Search"),
  );
  box.setAttribute("role", "search");
  hint();
  return box;
}

/** What has been typed in a box and not yet searched for. */
export function draftIn(page) {
  const input = page.querySelector("#search");
  return input && input.value !== input.defaultValue ? input.value : null;
}
