// The filters that are chosen, and those on offer with what each would leave.

import { isStaff } from "../api.js";
import { h, icon, swatch } from "../dom.js";
import { capital, number } from "../words.js";
import { changed, FILTERS, without } from "./address.js";

const SHOWN_VALUES = 6;
const COUNTING = {
  programme: ["access", "collection", "genre", "year", "subject", "creator", "language", "open_rights"],
  moment: ["kind", "label", "colour", "origin"],
};

function valueName(name, value) {
  if (name === "open_rights") return value === "true" ? "Open" : "Closed or unknown";
  return name === "access" ? capital(value) : value;
}

export function chosenFilters(parameters) {
  const names = parameters.has("text") ? { ...FILTERS, shows: "Shows" } : FILTERS;
  const chips = [...parameters]
    .filter(([name]) => name in names)
    .map(([name, value], index) => {
      const words = `${names[name]}: ${valueName(name, value)}`;
      const attributes = { id: `chip-${index}`, href: without(parameters, name, value) };
      return h("a.chip", { ...attributes, "aria-label": `Remove the filter ${words}` }, words, icon("close"));
    });
  return chips.length > 0 && h("div.row.filters", chips, h("a", { href: "#/" }, "Clear all"));
}

export function offeredFilters({ facets, exact }, parameters) {
  const section = (name, noun) => {
    const rows = facets[name].map(({ value, count }) => {
      const counted = [number(count), !exact && "+", h("span.unseen", ` ${noun}${count === 1 ? "" : "s"}`)];
      return row(name, String(value), counted, parameters);
    });
    const rest = rows.length > SHOWN_VALUES + 1 ? rows.splice(SHOWN_VALUES) : [];
    const open = rest.some((item) => item.querySelector("[aria-current]"));
    return h(
      "section",
      h("div.facet-head", h("h2.minor", FILTERS[name]), h("span.muted", `${noun}s`)),
      h("ul", rows),
      rest.length > 0 &&
        h("details", { id: `more-${name}`, open }, h("summary", `${rest.length} more`), h("ul", rest)),
    );
  };
  const isOffered = (name) => facets[name]?.length && (name !== "access" || isStaff());
  const nouns = parameters.has("text") ? ["moment", "programme"] : ["programme", "moment"];
  const sections = nouns.flatMap((noun) =>
    COUNTING[noun].filter(isOffered).map((name) => section(name, noun)),
  );
  const open = matchMedia("(min-width: 52rem)").matches;
  return (
    sections.length > 0 && h("details.facets", { id: "filters", open }, h("summary", "Filters"), sections)
  );
}

function row(name, value, counted, parameters) {
  const isOn = parameters.has(name, value);
  const href = isOn ? without(parameters, name, value) : changed(parameters, { [name]: value });
  const words = valueName(name, value);
  return h(
    "li",
    h(
      "a",
      { href, id: `filter-${name}-${encodeURIComponent(value)}`, "aria-current": isOn && "true" },
      name === "colour" && swatch(value),
      h("span.filter-name", words),
      h("span.muted", counted),
    ),
  );
}
