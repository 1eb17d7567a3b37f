// A field for each parameter that the text takes. They follow the text as it is edited.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital } from "../words.js";

const TYPING_PAUSE_MS = 400;

/** Returns the element, and `settled()`, which resolves once the fields are those of the present text. */
export function parameterFields(draft, signal) {
  const element = h("div.row.parameters");
  let [asked, shown, timer, latest] = [];

  async function follow(json, key) {
    try {
      const form = json.text.trim()
        ? await get("api/queries/form", { method: "POST", json, signal })
        : { title: null, parameters: [] };
      if (key !== asked) return;
      draft.setForm(form);
      if (JSON.stringify(form.parameters) === shown) return;
      shown = JSON.stringify(form.parameters);
      fill(
        element,
        form.parameters.map((parameter) => fieldFor(parameter, draft)),
      );
    } catch {
      asked = null; // the fields stay as they are, and running the query says what is wrong
    }
  }

  const wanted = () => ({ ...draft.request(), parameters: {} });
  function settled() {
    clearTimeout(timer);
    const key = JSON.stringify(wanted());
    if (key !== asked) latest = follow(wanted(), (asked = key));
    return latest;
  }

  draft.watch(() => {
    clearTimeout(timer);
    timer = setTimeout(settled, TYPING_PAUSE_MS);
  });
  return { element, settled };
}

function fieldFor({ name, type, default: usual, help, required, unit, choices }, draft) {
  const value = String((Object.hasOwn(draft.values, name) && draft.values[name]) || (usual ?? ""));
  const id = `parameter-${name}`;
  const attributes = {
    id,
    required,
    "aria-describedby": `${id}-help`,
    oninput: (event) => draft.setValue(name, event.target.value),
  };
  const size = type === "text" ? 22 : 8;
  const control = choices.length
    ? h("select", attributes, options(choices, value, usual == null))
    : h("input", { ...attributes, value, placeholder: usual, size, autocomplete: "off" });
  const measure = unit ?? (type === "time" && "s or m:ss");
  return h(
    "div.field",
    h("label", { for: id }, capital(name.replaceAll("_", " "))),
    h("div.row", control, measure && h("span.unit", measure)),
    h("small.muted", { id: `${id}-help` }, capital(help)),
  );
}

/** A link may give a value that this archive does not have, and the menu must not show another. */
function options(choices, value, mayBeBlank) {
  const isKnown = !value || choices.some(([each]) => each === value);
  const all = [...(mayBeBlank ? [["", "Choose…"]] : []), ...choices, ...(isKnown ? [] : [[value, value]])];
  return all.map(([each, name]) => h("option", { value: each, selected: each === value }, name));
}
