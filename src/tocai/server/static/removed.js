// The programmes that were removed, and the way back for each.

import { get, pathOf, request, session, signIn } from "./api.js";
import { button, empty, fill, h } from "./dom.js";
import { clock, count, joined, link, programmeLink, programmeName } from "./words.js";

export async function removedPage({ signal }) {
  const grid = h("ul.panel.removed");
  let page;
  const extend = async () => {
    const after = page?.next ? `&after=${encodeURIComponent(page.next)}` : "";
    const asked = page;
    const next = await get(`api/descriptions?removed=true&order=title${after}`, { signal });
    if (asked !== page) return; // a double click
    page = next;
    grid.append(...page.descriptions.map(row));
    more.hidden = !page.next;
  };
  const more = button("Show more", extend);
  await extend();
  document.title = "Removed – tocai";
  const about = `${count(page.total, "programme")} that no search, query or visitor finds. Nothing is erased.`;
  return h(
    "div.stack.column",
    h("div.page-head", h("h1", "Removed"), h("a.button", { href: link("") }, "Back to the archive")),
    page.total ? [h("p.muted", about), grid, more] : empty("Nothing has been removed"),
  );
}

function row(programme) {
  const { id, year, duration, identifiers, changed } = programme;
  const name = programmeName(programme);
  const restore = async () => {
    await signIn();
    await request(pathOf(id, "/restore"), { method: "POST" });
    const open = h("a", { href: programmeLink(id), "aria-label": `Open ${name}` }, "Open");
    fill(state, h("span.tag.accepted", "Restored"), open);
    open.focus();
  };
  const state = h(
    "span.row",
    session.may_write && button("Restore", restore, { "aria-label": `Restore ${name}` }),
  );
  const when = new Date(changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const about = joined(identifiers[0] ?? id, year, duration && clock(duration), `removed ${when}`);
  return h("li", h("div", h("strong", name), h("p.muted", about)), state);
}
