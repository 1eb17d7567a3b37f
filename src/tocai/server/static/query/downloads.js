// An answer as a file. Each is made from the rows that are shown, and none asks the question again.

import { request } from "../api.js";
import { button, dialog, field, form, h, select } from "../dom.js";
import { count } from "../words.js";

const CUTS = [
  ["otio", "OpenTimelineIO", ".otio"],
  ["edl", "EDL (CMX 3600)", ".edl"],
  ["fcp-xml", "Final Cut XML", ".xml"],
];
const HANDLE_S = 3;

export function downloads({ rows, csv, moments }, name) {
  const timed = moments.filter((moment) => moment?.segment && moment.start != null);
  const pairs = timed.map(({ description, segment }) => [description, segment]);
  const segments = [...new Map(pairs.map((pair) => [JSON.stringify(pair), pair])).values()]; // each once
  const offer = (label, action) => button(label, action, { symbol: "download" });
  return h(
    "div.row",
    offer("CSV", () => save(`${name}.csv`, new Blob([csv], { type: "text/csv" }))),
    offer("JSON", () => save(`${name}.json`, new Blob([JSON.stringify(rows, null, 2)]))),
    segments.length > 0 && offer("Cut", () => offerCut(segments, name)),
  );
}

function offerCut(segments, title) {
  let [format] = CUTS[0];
  const submit = async ({ before, after }) => {
    const json = { segments, title, before: Number(before), after: Number(after) };
    const reply = await request(`api/cuts?format=${format}`, { method: "POST", json });
    save(title + CUTS.find(([name]) => name === format)[2], await reply.blob());
    box.close();
  };
  const handle = (label, name) =>
    field(label, { name, type: "number", min: 0, step: "any", value: HANDLE_S, required: true });
  const box = dialog(
    "Download as a cut",
    form(
      "form.stack",
      submit,
      h("p.muted", `A sequence for an editor: ${count(segments.length, "clip")}, in the order of the rows.`),
      select("Format", CUTS, format, (chosen) => (format = chosen)),
      h("div.row", handle("Seconds before each", "before"), handle("Seconds after each", "after")),
      h("button.primary", "Download"),
    ),
  );
}

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
