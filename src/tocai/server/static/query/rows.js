// An answer as a table, whose rows play.

import { session } from "../api.js";
import { button, dialog, h } from "../dom.js";
import { player } from "../player.js";
import { capital, clock, programmeLink } from "../words.js";

const ROWS_AT_ONCE = 200;
const LETTERS_AT_FIRST = 400;
const LEAD_S = 2;

export function rowsTable(answer) {
  const { rows, moments, titles } = answer;
  const hasProgrammes = moments.some(Boolean);
  const hasKinds = moments.some((moment) => moment?.kind);
  const plays = moments.some(isTimed);
  // The programme's title stands for the column that holds its id.
  const holdsIds = (column) =>
    rows.every((row, at) => (row[column] ?? null) === (moments[at]?.description ?? null));
  const columns = answer.columns.filter(
    (column) => !(/^(tocai:)?description$/.test(column) && holdsIds(column)),
  );

  const line = (row, moment) => {
    const title = moment && (titles[moment.description] ?? moment.description);
    const start = () => play(moment, title);
    const name = isTimed(moment) && `Play ${title} at ${clock(moment.start)}`;
    const onclick = ({ target }) => !target.closest("a, button") && getSelection().isCollapsed && start();
    return h(
      name ? "tr.plays" : "tr",
      name ? { onclick } : {},
      plays && h("td", name && button(name, start, { symbol: "play", bare: true })),
      hasProgrammes && h("td", moment && programme(moment, title)),
      hasKinds && h("td", kindOf(moment)),
      columns.map((column) => cell(row[column], answer.times.includes(column))),
    );
  };
  const body = h("tbody");
  const extend = () => {
    const first = body.children.length;
    body.append(...rows.slice(first, first + ROWS_AT_ONCE).map((row, at) => line(row, moments[first + at])));
    more.hidden = body.children.length === rows.length;
  };
  const more = button("Show more rows", extend);
  extend();
  const headings = [plays && h("span.unseen", "Play"), hasProgrammes && "Programme", hasKinds && "Kind"];
  const head = [...headings.filter(Boolean), ...columns].map((heading) => h("th", { scope: "col" }, heading));
  return h(
    "div.table",
    { tabindex: 0, role: "group", "aria-label": "Rows" },
    h("table", h("thead", h("tr", head)), body),
    more,
  );
}

const isTimed = (moment) => moment?.start != null;
const linkTo = ({ description, start, segment }) => programmeLink(description, { t: start, segment });
const kindOf = (moment) =>
  moment?.kind && [capital(moment.kind), moment.label && h("div.muted", moment.label)];

function programme(moment, title) {
  const id = title !== moment.description && h("div.muted", moment.description);
  return h("div.titled", h("a", { href: linkTo(moment) }, title), id);
}

function cell(value, isTime) {
  if (typeof value === "number")
    return isTime ? h("td.time", { title: `${value} s` }, clock(value, 2)) : h("td.time", String(value));
  if (value == null) return h("td");
  const text = typeof value === "string" ? shortened(value) : JSON.stringify(value);
  if (text.length <= LETTERS_AT_FIRST) return h("td", h("div", text));
  const rest = button("Show all", () => words.replaceChildren(text), { class: "plain" });
  const words = h("div", `${text.slice(0, LETTERS_AT_FIRST)}… `, rest);
  return h("td", words);
}

/** The archive's own IRI starts every one of its names, and says nothing. */
const shortened = (text) => (text.startsWith(session.iri) && text.slice(session.iri.length)) || text;

function play(moment, title) {
  const { description: id, start, end } = moment;
  const closing = new AbortController();
  const source = { id, signal: closing.signal, time: Math.max(start - LEAD_S, 0), setTime() {} };
  const screen = player(source, { autoplay: true, stopAt: (end ?? start) + LEAD_S });
  const whole = h("a.button", { href: linkTo(moment) }, "Open the programme");
  const box = dialog(`${title} at ${clock(start)}`, h("div.stack", screen.element, whole));
  box.classList.add("wide");
  box.addEventListener("close", () => closing.abort());
}
