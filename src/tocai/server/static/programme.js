// The programme page: the player, with the selected segment, contents and index beside it, and the timeline below.

import { contentsTree } from "./contents.js";
import { detailsPane } from "./details.js";
import { download, editTitle, shareMoment, showHistory, undo } from "./dialogs.js";
import { button, fill, h } from "./dom.js";
import { indexPane } from "./index-pane.js";
import { addEvent, inspector } from "./inspector.js";
import { Programme } from "./model.js";
import { player } from "./player.js";
import { timeline } from "./timeline.js";
import { transcriptPane } from "./transcript.js";
import { mergeButton } from "./uploads.js";
import { clock, count, joined, lufs } from "./words.js";

export async function programmePage({ id, parameters, signal }) {
  const programme = new Programme(id, signal);
  await programme.load();
  programme.selectedId = parameters.get("segment");
  programme.seek(Number(parameters.get("t")) || 0);
  const screen = player(programme, { autoplay: parameters.has("play"), cover: programme.summary.cover });
  programme.on("seek", screen.seek);

  const step = (frames) => {
    screen.pause();
    programme.seek(programme.frameTime(programme.time, frames));
  };
  const onKey = (event) => {
    const action = { ",": () => step(-1), ".": () => step(1), k: screen.toggle }[event.key];
    if (!event.target.closest("input, textarea, select, dialog") && !(event.ctrlKey || event.metaKey))
      action?.();
  };
  addEventListener("keydown", onKey, { signal });

  const hasWords = programme.standing("segment").some((segment) => segment.text);
  const panes = {
    Contents: contentsTree,
    Index: indexPane,
    ...(hasWords && { Text: transcriptPane }),
    Details: detailsPane,
  };
  const isTimed = programme.duration > 0; // a still or a catalogue record has no time to move through
  const first = isTimed && programme.contents.length ? "Contents" : hasWords ? "Text" : "Details";
  return h(
    "div.programme",
    heading(programme),
    h(
      "div.watch",
      h(
        "section.panel.screen",
        { "aria-label": "Player" },
        screen.element,
        isTimed && transport(programme, step),
      ),
      inspector(programme),
      tabs(programme, panes, first),
    ),
    isTimed && timeline(programme),
  );
}

function heading(programme) {
  const [title, about] = [h("h1"), h("p.muted")];
  const action = (label, symbol, act, bare) => button(label, () => act(programme), { symbol, bare });
  const refresh = () => {
    const { year, counts, loudness } = programme.summary;
    const parts = ["scene", "shot", "event"].map((kind) => counts[kind] && count(counts[kind], kind));
    document.title = `${(title.textContent = programme.title)} – tocai`;
    about.textContent = joined(
      year,
      programme.duration && clock(programme.duration),
      ...parts,
      lufs(loudness),
    );
  };
  programme.on("loaded", refresh);
  refresh();
  return h(
    "div.page-head",
    h("div", h("div.title", title, action("Edit the title", "edit", editTitle, true)), about),
    h(
      "div.row.actions",
      action("Undo", "undo", undo),
      action("History", "history", showHistory),
      mergeButton(programme),
      action("Share moment", "link", shareMoment),
      action("Download", "download", download),
    ),
  );
}

function transport(programme, step) {
  const now = h("span.now");
  const refresh = () => (now.textContent = programme.clock(programme.time, 2));
  programme.on("time", refresh);
  refresh();
  return h(
    "div.row.spread.transport",
    h(
      "div.row",
      button("Back a frame (,)", () => step(-1), { symbol: "left", bare: true }),
      now,
      button("On a frame (.)", () => step(1), { symbol: "right", bare: true }),
    ),
    button("Add event", () => addEvent(programme), { symbol: "plus" }),
  );
}

/** A pane is built when it is first shown. */
function tabs(programme, builders, first) {
  const names = Object.keys(builders);
  const built = {};
  const pane = h("div.pane", { role: "tabpanel", tabindex: 0, id: "pane" });
  const show = (name) => {
    for (const tab of list.children) {
      tab.setAttribute("aria-selected", tab.textContent === name);
      tab.tabIndex = tab.textContent === name ? 0 : -1;
    }
    pane.setAttribute("aria-label", name);
    fill(pane, (built[name] ??= builders[name](programme)));
    pane.scrollTop = 0;
    built[name].dispatchEvent(new Event("shown"));
  };
  const onkeydown = ({ key, target }) => {
    const next = {
      ArrowRight: target.nextSibling ?? list.firstChild,
      ArrowLeft: target.previousSibling ?? list.lastChild,
    }[key];
    next?.focus();
    next?.click();
  };
  const buttons = names.map((name) =>
    button(name, () => show(name), { role: "tab", "aria-controls": "pane" }),
  );
  const list = h("div.tabs", { role: "tablist", onkeydown }, buttons);
  show(first);
  return h(
    "section.panel.side",
    { "aria-label": "Contents, index and details" },
    h("div.side-inner", list, pane),
  );
}
