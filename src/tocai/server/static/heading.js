// The programme's title and standing, and the buttons that act on the whole of it.

import { session } from "./api.js";
import { editCatalogue } from "./catalogue.js";
import { button, fill, h } from "./dom.js";
import { layersButton } from "./layers.js";
import { mergeButton } from "./merging.js";
import { remove, showHistory, undo } from "./revisions.js";
import { download, shareMoment } from "./sharing.js";
import { capital, clock, count, joined, lufs } from "./words.js";

export function heading(programme) {
  const [title, about] = [h("h1"), h("p.muted.row")];
  const action = (label, symbol, act, bare) => button(label, () => act(programme), { symbol, bare });
  programme.showing(() => {
    const { year, counts, loudness } = programme.summary;
    const parts = ["scene", "shot", "event"].map((kind) => counts[kind] && count(counts[kind], kind));
    document.title = `${(title.textContent = programme.title)} – tocai`;
    const facts = joined(year, programme.duration && clock(programme.duration), ...parts, lufs(loudness));
    fill(about, accessTag(programme.summary), h("span", facts));
  });
  const mayWrite = session.may_write;
  return h(
    "div.page-head",
    h(
      "div",
      h("div.title", title, mayWrite && action("Edit fields and access", "edit", editCatalogue, true)),
      about,
    ),
    h(
      "div.row.actions",
      mayWrite && action("Undo", "undo", undo),
      session.role !== "visitor" && action("History", "history", showHistory),
      mayWrite && [mergeButton(programme), layersButton(programme)],
      action("Share moment", "link", shareMoment),
      action("Download", "download", download),
      mayWrite && action("Remove", "remove", remove),
    ),
  );
}

function accessTag({ access, embargo }) {
  const isHeldBack = access !== "private" && embargo > new Date().toISOString().slice(0, 10);
  if (isHeldBack) return h("span.tag.restricted", `Private until ${embargo}`);
  return access !== "public" && h("span.tag.restricted", capital(access));
}
