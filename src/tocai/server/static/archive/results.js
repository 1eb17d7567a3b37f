// What a search finds: programmes and moments, a page at a time.

import { get, session } from "../api.js";
import { button, empty, h, select } from "../dom.js";
import { count } from "../words.js";
import { changed, isNarrowed, searchPath, wordsOf } from "./address.js";
import { hitCard, programmeCard } from "./cards.js";
import { offeredFilters } from "./filters.js";
import { markerFor } from "./marks.js";

const PAGE = 24;
const MOST_RESTORED = 40 * PAGE;
const ORDERS = [
  ["time", "In order of time"],
  ["-loudness", "Loudest first"],
  ["-duration", "Longest first"],
  ["-confidence", "Surest first"],
];

/** `shown` says how many cards each list has, and is kept up to date. */
export async function results(parameters, shown, signal) {
  const search = async (page) => {
    const found = await get(searchPath(parameters, page), { signal });
    return { ...found, hits: isNarrowed(parameters) ? await withProgrammes(found, signal) : [] };
  };
  const limit = Math.min(Math.max(PAGE, ...Object.values(shown)), MOST_RESTORED);
  const found = await search({ limit, facets: true });
  const mark = markerFor(parameters.get("text") ?? "", signal);

  const list = (name, total, card) => {
    const grid = h(
      "ul.cards",
      found[name].slice(0, shown[name] ?? PAGE).map((one) => card(one, mark)),
    );
    let offset = grid.children.length;
    const extend = async () => {
      const asked = offset;
      const page = (await search({ offset, limit: PAGE }))[name];
      if (asked !== offset) return; // a double click
      // What others have added meanwhile pushes the same cards onto the next page.
      const added = page
        .map((one) => card(one, mark))
        .filter((item) => !document.getElementById(item.firstChild.id));
      grid.append(...added);
      added[0]?.firstChild.focus();
      shown[name] = offset += page.length;
      more.hidden = page.length < PAGE || offset >= total;
    };
    const more = button("Show more", extend, { id: `more-${name}`, hidden: offset >= total });
    return h("div.paged", grid, more);
  };

  const programmes = found.programme_total > 0 && [
    h("div.section-head", h("h2", count(found.programme_total, "programme"))),
    list("programmes", found.programme_total, programmeCard),
  ];
  const moments = found.hits.length > 0 && [
    h("div.section-head", h("h2", momentsTitle(found, parameters)), orderChoice(parameters)),
    list("hits", found.exact ? found.total : Infinity, hitCard),
  ];
  return [
    offeredFilters(found, parameters),
    h("div.found", programmes, moments, !programmes && !moments && nothing(parameters)),
  ];
}

/** A hit has only its programme's id and title, and a card shows its file's name, year and access too. */
async function withProgrammes({ hits, programmes }, signal) {
  const known = new Map(programmes.map((programme) => [programme.id, programme]));
  const wanted = [...new Set(hits.map((hit) => hit.description))].filter((id) => !known.has(id));
  while (wanted.length) {
    const some = wanted.splice(0, PAGE).map((id) => ["description", id]);
    const found = await get(searchPath(some, { limit: some.length }), { signal });
    for (const programme of found.programmes) known.set(programme.id, programme);
  }
  const of = ({ description: id, title }) => known.get(id) ?? { id, title };
  return hits.map((hit) => ({ ...hit, programme: of(hit) }));
}

const momentsTitle = ({ total, exact }, parameters) =>
  parameters.has("like") ? "Shots that look alike" : `${exact ? "" : "Over "}${count(total, "moment")}`;

function orderChoice(parameters) {
  if (parameters.has("like")) return null;
  const orders = wordsOf(parameters) ? [["relevance", "Best match first"], ...ORDERS] : ORDERS;
  const choose = (order) => (location.hash = changed(parameters, { order }));
  return select("Order", orders, parameters.get("order") ?? orders[0][0], choose, { id: "order" });
}

function nothing(parameters) {
  if (isNarrowed(parameters)) {
    const wider = parameters.has("only") || parameters.has("shows");
    const everywhere = changed(parameters, { text: wordsOf(parameters), only: null, shows: null });
    return empty(
      "Nothing matches",
      "Try fewer words or filters. A word with * at its end finds all that begin so.",
      wider && h("a", { href: everywhere }, "Look in everything"),
    );
  }
  if (session.role === "visitor") return empty("Nothing is public yet");
  return empty(
    "The archive is empty",
    session.may_write
      ? "Drop a video, a sound file, a description or a whole folder anywhere on this page."
      : "Sign in as an editor to add to it.",
  );
}
