// Running a query, and what comes of it.

import { get, session } from "../api.js";
import { button, empty, fill, h, prose } from "../dom.js";
import { capital, count } from "../words.js";
import { downloads } from "./downloads.js";
import { rowsTable } from "./rows.js";

/** Returns `ask(request, fileName)`, and the elements for the answer, for an error and for Cancel. */
export function answerArea(editor, signal) {
  const [element, problem] = [h("div.answer"), h("div", { role: "alert" })];
  const status = h("p.muted", { role: "status" });
  const rows = h("div");
  const cancel = button("Cancel", () => running.abort(), { hidden: true });
  let running;

  // The server stops a query whose request is dropped.
  async function ask(json, fileName, allRows = false) {
    running?.abort();
    const mine = (running = new AbortController());
    fill(problem);
    if (!allRows) fill(rows);
    fill(status, "Running…");
    cancel.hidden = false;
    const started = performance.now();
    try {
      const answer = await get(`api/queries?format=table${allRows ? "&all_rows=true" : ""}`, {
        method: "POST",
        json,
        signal: AbortSignal.any([signal, mine.signal]),
      });
      fill(status);
      fill(
        rows,
        panel(answer, fileName, performance.now() - started, () => ask(json, fileName, true)),
      );
    } catch (error) {
      if (mine !== running) return;
      fill(status, error.name === "AbortError" && "The query was cancelled.");
      if (error.name !== "AbortError") fill(problem, explained(error, json.text, editor));
    }
    if (cancel === document.activeElement) cancel.nextElementSibling.focus();
    cancel.hidden = true;
  }
  return { ask, element: fill(element, status, rows), problem, cancel };
}

/** The message, the line with a mark under the place, and the editor's cursor put there. */
function explained({ message, line, column = 1 }, text, editor) {
  const said = h("p", prose(capital(message)));
  const faulty = text.split("\n")[line - 1];
  if (faulty === undefined) return h("div.note.error", said);
  editor.pointAt(line, column);
  const [, word, rest] = faulty.slice(column - 1).match(/^(\S*)(.*)/s);
  const place = h("pre.code", faulty.slice(0, column - 1), h("mark", word || " "), rest);
  return h("div.note.error", h("div", said, place));
}

function panel(answer, fileName, milliseconds, askForAll) {
  const { rows, truncated } = answer;
  if (!rows.length)
    return h("div.panel", empty("No rows", "The query ran, and nothing in the archive matches it."));
  const size = `${truncated ? "The first " : ""}${count(rows.length, "row")}`;
  return h(
    "section.panel",
    h(
      "div.panel-head",
      h("h2", { "aria-live": "polite" }, size, h("span.muted", ` in ${Math.round(milliseconds)} ms`)),
      downloads(answer, truncated ? `${fileName}-first-${rows.length}-rows` : fileName),
    ),
    truncated && cutShort(askForAll),
    rowsTable(answer),
  );
}

function cutShort(askForAll) {
  const said = "The answer was cut short at the row limit, and so are its downloads.";
  return session.role === "visitor"
    ? h("div.note", h("p", `${said} For the rest, sign in, narrow the query, or use OFFSET in SPARQL.`))
    : h("div.note", h("p", said), button("Get all rows", askForAll));
}
