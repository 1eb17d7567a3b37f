// What the archive page's address can ask, and the search that it stands for.

import { isStaff } from "../api.js";
import { link } from "../words.js";

/** Each parameter that narrows a search, with its name on the page. */
export const FILTERS = {
  access: "Access",
  collection: "Collection",
  genre: "Genre",
  year: "Year",
  subject: "Subject",
  creator: "Creator",
  language: "Language",
  open_rights: "Rights",
  kind: "Kind",
  label: "Label",
  colour: "Colour",
  origin: "Origin",
  description: "Programme",
  title: "Title",
  place: "Place",
  identifier: "Identifier",
  entity: "Entity",
  authority: "Authority",
  carrier: "Carrier",
  year_from: "From the year",
  year_to: "To the year",
  min_loudness: "Least loudness",
  max_loudness: "Most loudness",
  min_duration: "Least length",
  max_duration: "Most length",
  min_confidence: "Least confidence",
  start: "From",
  end: "To",
  near: "Near",
  during: "During",
  before: "Before",
  after: "After",
  within: "Within",
  like: "Like",
};
const OTHERS = ["text", "shows", "only", "order"];

/** Links gain parameters on their way, such as `utm_source`. */
export function understood(given) {
  const isKnown = (name) =>
    name === "access" ? isStaff() : Object.hasOwn(FILTERS, name) || OTHERS.includes(name);
  const pairs = [...given].map(([name, value]) => [name === "q" ? "text" : name, value]);
  return new URLSearchParams(pairs.filter(([name, value]) => value && isKnown(name)));
}

export const wordsOf = (parameters) => parameters.get("text") ?? parameters.get("shows") ?? "";
export const isNarrowed = (parameters) => [...parameters.keys()].some((name) => name !== "order");

export function searchPath(parameters, page) {
  const query = new URLSearchParams([...parameters, ...Object.entries(page)]);
  if (query.has("year")) for (const end of ["year_from", "year_to"]) query.set(end, query.get("year"));
  query.delete("year");
  return `api/search?${query}`;
}

/** The address with these values in place of the present ones. Null takes a parameter out. */
export const changed = (parameters, values) =>
  link(
    "",
    new URLSearchParams([...[...parameters].filter(([name]) => !(name in values)), ...entries(values)]),
  );

export const without = (parameters, name, value) =>
  link("", new URLSearchParams([...parameters].filter((pair) => pair[0] !== name || pair[1] !== value)));

const entries = (values) => Object.entries(values).filter(([, value]) => value != null);
