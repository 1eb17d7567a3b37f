// Editing a programme's catalogue fields, and who may see it.

import { dialog, h } from "./dom.js";
import { draftForm } from "./draft-form.js";
import { capital } from "./words.js";

export const CATALOGUE = "catalogue";

const LEVELS = {
  public: "Public: all of it",
  listed: "Listed: its record alone",
  private: "Private: staff only",
};
const line = () => h("input", { autocomplete: "off" });
const prose = () => h("textarea.whole", { rows: 3 });
const list = () => h("textarea", { rows: 1, placeholder: "One to a line" });
const level = () =>
  h(
    "select",
    Object.entries(LEVELS).map(([value, name]) => h("option", { value }, name)),
  );

// The inventory's fields. A list has all its values in one box, and any other field a box for each.
const FIELDS = {
  title: ["Title", () => h("input.whole", { autocomplete: "off", autofocus: true })],
  access: ["Access", level],
  embargo: ["Private until", () => h("input", { type: "date" })],
  description: ["Description", prose],
  series: ["Series", line],
  date: ["Dates", list],
  other_titles: ["Other titles", list],
  identifier: ["Identifiers", list],
  creators: ["Creators", list],
  contributors: ["Contributors", list],
  publishers: ["Publishers", list],
  subjects: ["Subjects", list],
  genres: ["Genres", list],
  places: ["Places", list],
  languages: ["Languages", list],
  collections: ["Collections", list],
  rights: ["Rights", prose],
  rights_holder: ["Rights holders", list],
  carrier: ["Carrier", line],
  location: ["Location", line],
  shelf_mark: ["Shelf mark", line],
  staff: ["Staff notes", prose],
};
const OF_THE_MEDIA = ["duration", "file"];

/** Those above, and any other that this programme has. */
function boxesOf(stored) {
  const names = new Set([...Object.keys(FIELDS), ...Object.keys(stored)]);
  return [...names]
    .filter((name) => !OF_THE_MEDIA.includes(name))
    .flatMap((name) => {
      const usual = name.startsWith("staff:") ? prose : line;
      const [label, control] = FIELDS[name] ?? [capital(name.replaceAll("_", " ").replace(":", ": ")), usual];
      const values = control === list ? [stored[name]?.join("\n")] : (stored[name] ?? [""]);
      return values.map((value, at) => ({
        key: `${at} ${name}`,
        label: at ? `${label} ${at + 1}` : label,
        value,
        control,
      }));
    });
}

/** All the values of each field that has a changed box. */
function changedFields(stored, changes) {
  const nameOf = (key) => key.slice(key.indexOf(" ") + 1);
  const texts = new Map([...boxesOf(stored).map(({ key, value }) => [key, value]), ...changes]);
  const valuesOf = (name) =>
    [...texts]
      .filter(([key, text]) => text && nameOf(key) === name)
      .flatMap(([, text]) => (FIELDS[name]?.[1] === list ? text.split("\n") : text));
  return Object.fromEntries([...changes.keys()].map(nameOf).map((name) => [name, valuesOf(name)]));
}

export function editCatalogue(programme) {
  const save = (changes) =>
    programme.writer.write(() => {
      const changed = changes();
      return changed.size ? ["PATCH", "/fields", changedFields(programme.fields, changed)] : null;
    });
  const fields = () => boxesOf(programme.fields);
  const { element, refresh } = draftForm(programme, CATALOGUE, { fields, save, onSaved: () => box.close() });
  const box = dialog("Catalogue fields and access", element);
  box.classList.add("wide", "catalogue");
  programme.on("loaded", refresh);
  box.addEventListener("close", () => programme.removeEventListener("loaded", refresh));
}
