// An inventory: the preview before it goes in, and the sheet that comes out.

import { get } from "../api.js";
import { button, dialog, fill, h, prose, reporting } from "../dom.js";
import { capital, count, joined, number } from "../words.js";
import { announce, send, uploadPath, VERBS } from "./sending.js";

const FIELD_NAMES = {
  "": "Not known: for staff only",
  id: "Id in this archive",
  staff: "Note for staff only",
  ignore: "Leave out",
  "access:open": "Access (no is private)",
  "access:closed": "Access (yes is private)",
};
const STATUS_NAMES = { added: "new", updated: "changed", skipped: "unchanged", failed: "refused" };

const fieldName = (field) =>
  FIELD_NAMES[field] ?? capital(field.replaceAll("_", " ").replace(/:(.*)/, " ($1)"));
const statusName = (status) => STATUS_NAMES[status] ?? status;
const tally = (counts) =>
  Object.entries(counts).map(([status, rows]) => `${number(rows)} ${statusName(status)}`);

/** Resolves to false if, with `unlessLog`, the sheet turns out to be a log. */
export async function importInventory(file, card, { unlessLog = false } = {}) {
  const path = (...parameters) => uploadPath("inventory", file, parameters);
  const first = await send(path(["dry_run", true], ["unless_log", unlessLog]), file, card);
  if (!first) return false;
  card.show("Waiting for you");
  const preview = (choices, signal) =>
    get(path(["dry_run", true], ...choices), { method: "POST", body: file, signal });
  const { counts, outcomes } = await send(path(...(await reviewed(file.name, first, preview))), file, card);
  const refusals = outcomes.filter(({ status }) => status === "failed").map(({ message }) => message);
  card.finish(`Imported: ${tally(counts).join(", ")}.`, refusals);
  announce();
  return true;
}

/** Resolves to the parameters that the user has settled on. Closing the dialog cancels. */
function reviewed(name, first, preview) {
  const fields = new Map();
  const choices = () => [
    ...[...fields].map((pair) => ["column", pair.join("=")]),
    ["replace", insist.checked],
  ];
  let asking = new AbortController();

  const show = (report) => {
    fill(changes, whatChanges(report));
    for (const { heading, field } of report.columns) menus.get(heading)?.show(field);
    insisting.hidden =
      !insist.checked && !report.outcomes.some(({ message }) => message?.includes("--replace"));
    go.disabled = !Object.keys(report.counts).some((status) => status in VERBS && status !== "skipped");
  };
  const ask = reporting(async () => {
    asking.abort();
    go.disabled = true;
    fill(box.querySelector("[role=alert]"));
    fill(changes, h("p.muted", "Checking…"));
    try {
      show(await preview(choices(), (asking = new AbortController()).signal));
    } catch (error) {
      if (error.name !== "AbortError") fill(changes, button("Check again", ask));
      throw error;
    }
  });

  const choose = (heading, field) => {
    if (field) fields.set(heading, field);
    else fields.delete(heading);
    return ask();
  };
  const menus = new Map(
    first.columns.map(({ heading }) => [heading, fieldMenu(heading, first.fields, choose)]),
  );
  const changes = h("div.stack", { role: "status" });
  const insist = h("input", { type: "checkbox", onchange: ask });
  const insisting = h("label.inline", insist, "Overwrite what others have changed since the export");
  const go = button("Import", () => box.close("import"), { primary: true });
  const box = dialog(
    `Import ${name}`,
    h(
      "div.preview",
      columnsTable(first.columns, menus),
      h("section.stack", h("h3", "What would change"), changes),
    ),
    h(
      "div.row.answers",
      insisting,
      button("Cancel", () => box.close()),
      go,
    ),
  );
  box.classList.add("wide");
  show(first);
  return new Promise((resolve, reject) =>
    box.addEventListener("close", () => {
      asking.abort();
      if (box.returnValue === "import") resolve(choices());
      else reject(new DOMException("Cancelled", "AbortError"));
    }),
  );
}

/** One choice can change how another column is read, so each menu follows the latest preview. */
function fieldMenu(heading, fields, choose) {
  const option = (field) => h("option", { value: field }, fieldName(field));
  const onchange = () => choose(heading, element.value);
  const element = h("select", { "aria-label": `Read ${heading} as`, onchange }, fields.map(option));
  const show = (field) => {
    if (![...element.options].some(({ value }) => value === field)) element.prepend(option(field));
    element.value = field;
  };
  return { element, show };
}

function columnsTable(columns, menus) {
  const row = ({ heading, samples, date_order: order }) =>
    h(
      "tr",
      h("th", { scope: "row" }, heading, h("span.muted", joined(...samples) || "empty")),
      h("td", menus.get(heading).element, order && h("span.muted", capital(order))),
    );
  const head = h("tr", h("th", { scope: "col" }, "Column"), h("th", { scope: "col" }, "Read as"));
  return h("div", h("table.columns", h("thead", head), h("tbody", columns.map(row))));
}

function whatChanges({ counts, outcomes, notices }) {
  const row = ({ status, id, message, notices: own }) =>
    h(
      "li",
      h(`span.tag${status === "failed" ? ".rejected" : ""}`, statusName(status)),
      h(
        "div",
        id && h("strong", id),
        [message, ...own].map((line) => line && h("p.muted", prose(line))),
      ),
    );
  const news = Object.values(counts).reduce((sum, rows) => sum + rows, 0) - (counts.skipped ?? 0);
  const unlisted = news - outcomes.filter(({ status }) => status !== "skipped").length;
  return [
    h("p", h("strong", tally(counts).join(", ") || "Nothing yet")),
    notices.length > 0 &&
      h(
        "ul.doubts",
        { tabindex: 0 },
        notices.map((line) => h("li", prose(capital(line)))),
      ),
    outcomes.length > 0 && h("ul.changes", { tabindex: 0, "aria-label": "Rows" }, outcomes.map(row)),
    unlisted > 0 && h("p.muted", `And ${count(unlisted, "more row")}.`),
  ];
}

/** `importer` is the control that takes a sheet, for those who may write. */
export function inventoryButton(importer) {
  const sheet = (format, label) =>
    h("a.button", { href: `api/inventory?format=${format}`, download: true }, label);
  const open = () => {
    const box = dialog(
      "Inventory",
      h(
        "div.stack",
        h(
          "p.muted",
          "A sheet with a row for each programme. Edit it and import it again, and only the changed cells change.",
        ),
        h(
          "div.row",
          sheet("xlsx", "Export as XLSX"),
          sheet("csv", "Export as CSV"),
          importer(() => box.close()),
        ),
      ),
    );
  };
  return button("Inventory", open, { symbol: "record" });
}
