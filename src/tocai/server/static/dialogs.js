// What a programme's own buttons do: its title, links, downloads and revisions.

import { get, pathOf } from "./api.js";
import { button, dialog, field, fill, form, h, message, select } from "./dom.js";
import { capital, joined, programmeLink } from "./words.js";

export function editTitle(programme) {
  const submit = async ({ title }) => {
    await programme.write("PATCH", "/metadata", { title });
    box.close();
  };
  const input = field("Title", { name: "title", value: programme.description.title, autofocus: true });
  const box = dialog("Edit the title", form("form.stack", submit, input, h("button.primary", "Save")));
}

export async function shareMoment(programme) {
  const moment = programmeLink(programme.id, {
    t: +programme.time.toFixed(3),
    segment: programme.selectedId,
  });
  history.replaceState(null, "", moment);
  try {
    await navigator.clipboard.writeText(location.href);
    message("The link to this moment is copied.");
  } catch {
    message("The address bar now links to this moment."); // no clipboard without HTTPS
  }
}

export async function download(programme) {
  const formats = await get("api/formats");
  const [omissions, link] = [h("div.omissions", { role: "status" }), h("a.button.primary", "Download")];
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
  dialog("Download", h("div.stack", select("Format", choices, "mpeg7", choose), omissions, link));
  await choose("mpeg7");
}

const restore = (programme, number) => programme.write("POST", `/restore?revision=${number}`);

/** Going back is itself a revision, so undoing twice has to look through the first undoing. */
export async function undo(programme) {
  const revisions = await programme.history();
  const original = (number) => {
    const restored = revisions[number - 1].action.match(/^restore revision (\d+)$/);
    return restored ? original(Number(restored[1])) : number;
  };
  const latest = original(programme.revision);
  const earlier = revisions.findLast((revision) => revision.number < latest && !revision.deleted);
  if (!earlier) return message("There is nothing to undo.");
  await restore(programme, earlier.number);
  message(`Undone: ${revisions[latest - 1].action}.`);
}

export async function showHistory(programme) {
  const row = ({ number, time, author, action, deleted }) => {
    const back = button("Restore", () => restore(programme, number).then(() => box.close()), {
      "aria-label": `Restore revision ${number}`,
    });
    const words = h(
      "span.entry-words",
      h("span.name", `${number}. ${capital(action)}`),
      h("span.muted", joined(new Date(time).toLocaleString(), author)),
    );
    return h(
      "li.row.spread",
      words,
      number === programme.revision ? h("span.tag", "shown") : !deleted && back,
    );
  };
  const box = dialog("History", h("ul.stack.revisions", (await programme.history()).reverse().map(row)));
}
