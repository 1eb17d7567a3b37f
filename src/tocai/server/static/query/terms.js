// The names that a query can use. A click puts one at the cursor.

import { button, field, fill, h } from "../dom.js";

const HEADINGS = { class: "Classes", property: "Properties", attribute: "Attributes", element: "Elements" };
const SUMMARIES = { sparql: "Classes and properties", xpath: "Attributes and elements" };

export function termList(draft, terms, insert) {
  const summary = h("summary");
  const groups = h("div.terms");
  let [language, sought] = [null, ""];

  const row = ({ name, comment }) =>
    h(
      "li",
      button(name, () => insert(name), { class: "plain code" }),
      comment && h("span.muted", comment),
    );
  function show() {
    fill(summary, SUMMARIES[language]);
    if (!element.open) return;
    const found = terms.filter(
      (term) => term.language === language && `${term.name} ${term.comment}`.toLowerCase().includes(sought),
    );
    const sections = [...Map.groupBy(found, (term) => term.role)]
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([role, own]) => [h("h3", HEADINGS[role]), h("ul", own.map(row))]);
    fill(groups, sections.length ? sections : h("p.muted", "No name matches."));
  }
  const oninput = (event) => {
    sought = event.target.value.trim().toLowerCase();
    show();
  };
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault(); // it would run the query
  const finder = field("Find a name", { type: "search", oninput, onkeydown });
  const element = h("details.term-list", { ontoggle: show }, summary, finder, groups);
  draft.watch(() => {
    if (language === draft.language) return;
    language = draft.language;
    show();
  });
  return element;
}
