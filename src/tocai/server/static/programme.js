// The programme page: the player, with the contents, the text and the selected segment beside it, and the timeline.

import { get, pathOf, session } from "./api.js";
import { contentsTree } from "./contents.js";
import { addEvent } from "./corrections.js";
import { detailsPane } from "./details.js";
import { button, empty, fill, h, reporting } from "./dom.js";
import { heading } from "./heading.js";
import { indexPane } from "./index-pane.js";
import { inspector } from "./inspector.js";
import { Programme } from "./model.js";
import { player } from "./player.js";
import { bringBack } from "./revisions.js";
import { tabs } from "./tabs.js";
import { timeline } from "./timeline.js";
import { screenTextPane, transcriptPane } from "./transcript.js";
import { guardUnsaved } from "./unsaved.js";
import { programmeName } from "./words.js";

const PANES = {
  Contents: { build: contentsTree, applies: ({ contents, duration }) => duration > 0 && contents.length > 0 },
  Text: transcriptPane,
  "On screen": screenTextPane,
  Index: { build: indexPane, applies: ({ index }) => index.length > 0 },
  Details: { build: detailsPane },
};

/** It shows the programme for as long as that is in the archive, and otherwise says what became of it. */
export async function programmePage({ id, parameters, signal }) {
  const page = h("div.programme");
  const showAbsence = async () => fill(page, await absence(id, signal, open));

  async function open() {
    const closing = new AbortController();
    const programme = new Programme(id, AbortSignal.any([signal, closing.signal]));
    try {
      await programme.load();
    } catch (error) {
      if (error.status === 404) return showAbsence();
      throw error;
    }
    programme.selectedId = parameters.get("segment");
    programme.seek(Number(parameters.get("t")) || 0);
    const onAdded = reporting(({ detail }) => (detail ?? id) === id && programme.load());
    document.addEventListener("added", onAdded, { signal: programme.signal });
    programme.on("gone", () => closing.abort());
    closing.signal.addEventListener("abort", reporting(showAbsence));
    guardUnsaved(programme.signal, () => programme.writer.isBusy || programme.drafts.subjects.length > 0);
    return fill(page, parts(programme, parameters.has("play")));
  }

  return open();
}

function parts(programme, autoplay) {
  const [stage, { signal }] = [h("div.stage-holder"), programme];
  let screen;
  const showMedia = (options) => {
    screen?.stop();
    // Pausing settles on the start of a frame, so that the picture, the clock and a link all name one.
    const onPause = () => programme.description.media?.video && programme.step(0);
    screen = player(programme, { cover: programme.summary.cover, onPause, ...options });
    fill(stage, screen.element);
  };
  showMedia({ autoplay });
  programme.on("media", () => showMedia());
  programme.on("seek", () => screen.seek());

  const step = (frames) => {
    screen.pause();
    return programme.step(frames);
  };
  const onKey = (event) => {
    const action = { ",": () => step(-1), ".": () => step(1), k: screen.toggle }[event.key];
    if (!event.target.closest("input, textarea, select, dialog") && !(event.ctrlKey || event.metaKey))
      action?.();
  };
  addEventListener("keydown", onKey, { signal });

  const [controls, lanes] = [transport(programme, step), timeline(programme)];
  // A still or a catalogue record has no time to move through.
  programme.showing(() => (controls.hidden = lanes.hidden = !programme.duration));
  return [
    heading(programme),
    h(
      "div.watch",
      h("section.panel.screen", { "aria-label": "Player" }, stage, controls),
      tabs(programme, PANES),
      inspector(programme),
    ),
    lanes,
  ];
}

function transport(programme, step) {
  const [now, score] = [h("span.now"), h("span.tag.score", { title: "The score" })];
  let scored = [];
  const refresh = () => {
    const { time, frames, description } = programme;
    now.textContent = programme.clock(description.media?.timecode ? frames.at(time) : time, 2);
    score.textContent =
      scored.findLast(({ start }) => programme.isPlaying({ start, end: Infinity }))?.score ?? "";
    score.hidden = !score.textContent;
  };
  programme.on("time", refresh);
  programme.showing(() => {
    scored = programme.standing("event").filter((event) => event.score);
    refresh();
  });
  return h(
    "div.row.spread.transport",
    h(
      "div.row",
      button("Back a frame (,)", () => step(-1), { symbol: "left", bare: true }),
      now,
      button("On a frame (.)", () => step(1), { symbol: "right", bare: true }),
    ),
    score,
    session.may_write && button("Add event", () => addEvent(programme), { symbol: "plus" }),
  );
}

/** To a visitor, one that is hidden looks the same as one that never was. */
async function absence(id, signal, reopen) {
  const summary = await get(pathOf(id, "/summary"), { signal }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  const restore = () => bringBack(id).then(reopen);
  const ways = h(
    "span.row",
    summary && session.may_write && button("Restore", restore, { primary: true }),
    h("a.button", { href: "#/" }, "Go to the archive"),
  );
  const missing =
    session.role === "visitor"
      ? "It is not in the archive, or it is not public. Staff can sign in to see more."
      : `No programme has the id “${id}”.`;
  const name = summary ? programmeName(summary) : "Not found";
  document.title = `${name} – tocai`;
  return [
    h("h1", name),
    summary
      ? empty(
          "This programme was removed",
          "It is in no list, search or query until an editor restores it.",
          ways,
        )
      : empty("This programme cannot be shown", missing, ways),
  ];
}
