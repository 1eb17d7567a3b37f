// Taking a programme elsewhere: a link to a moment, or a download.

import { get, pathOf } from "./api.js";
import { dialog, fill, h, message, select } from "./dom.js";
import { capital, programmeLink } from "./words.js";

export async function shareMoment(programme) {
  const [{ time, frames }, rounded] = [programme, +programme.time.toFixed(3)];
  const t = frames.at(rounded) === frames.at(time) ? rounded : time;
  history.replaceState(history.state, "", programmeLink(programme.id, { t, segment: programme.selectedId }));
  try {
    await navigator.clipboard.writeText(location.href);
    message("The link to this moment is copied.");
  } catch {
    message("The address bar now links to this moment."); // no clipboard without HTTPS
  }
}

export async function download(programme) {
  const formats = await get("api/formats");
  const omissions = h("div.omissions", { role: "status" });
  // Without `download`, the browser would take the click for leaving the page.
  const link = h("a.button.primary", { download: true, onclick: () => box.close() }, "Download");
  let chosen;
  const choose = async (format) => {
    link.href = pathOf(programme.id, `?format=${(chosen = format)}&download=true`);
    fill(omissions, h("p.muted", "Checking what it holds…"));
    const left = await get(pathOf(programme.id, `/omissions?format=${format}`));
    if (chosen !== format) return;
    const list = h(
      "ul",
      left.map((what) => h("li", capital(what))),
    );
    fill(
      omissions,
      left.length
        ? [h("p", "This format leaves out:"), list]
        : h("p", "This format holds the whole description."),
    );
  };
  const choices = formats.map((format) => [format.name, format.title]);
  const box = dialog("Download", h("div.stack", select("Format", choices, "mpeg7", choose), omissions, link));
  await choose("mpeg7");
}
