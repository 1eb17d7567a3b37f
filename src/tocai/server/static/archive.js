// The archive page: programmes, one search box with filters, and hits as key frames.

import { isStaff, session } from "./api.js";
import { understood, wordsOf } from "./archive/address.js";
import { bookmark } from "./archive/bookmark.js";
import { chosenFilters } from "./archive/filters.js";
import { results } from "./archive/results.js";
import { draftIn, searchBox } from "./archive/search-box.js";
import { button, empty, fill, h, prose, refill } from "./dom.js";
import { addControls } from "./uploads.js";
import { capital } from "./words.js";

const QUIET_MS = 300; // a folder's files finish in bursts

export async function archivePage({ parameters: given, signal }) {
  const parameters = understood(given);
  const [box, found] = [searchBox(parameters), h("div.results")];
  const page = h(
    "div.archive",
    h("div.page-head", h("h1", session.name), isStaff() && tools()),
    box,
    chosenFilters(parameters),
    found,
  );
  const now = () =>
    page.isConnected && { scroll: scrollY, draft: draftIn(page), focus: document.activeElement.id };
  const place = bookmark(signal, now);
  const search = () => results(parameters, place.shown, signal);

  fill(found, await search().catch(failed));
  document.title = `${wordsOf(parameters) || session.name} – tocai`;
  box.elements.text.value = (place.isNew ? draftIn(document) : place.draft) ?? wordsOf(parameters);
  page.addEventListener("shown", () => {
    if (place.scroll == null) return;
    document.getElementById(place.focus)?.focus({ preventScroll: true });
    scrollTo(0, place.scroll);
  });

  let due;
  const refresh = () => {
    clearTimeout(due);
    const turn = (due = setTimeout(async () => {
      const content = await search().catch(() => null); // what is on the page is better than an error
      if (content && turn === due) refill(found, content);
    }, QUIET_MS));
  };
  document.addEventListener("added", refresh, { signal });
  addEventListener("online", refresh, { signal });
  return page;
}

const tools = () => h("div.row", h("a.button.quiet", { href: "#/removed" }, "Removed"), addControls());

/** The box and the chosen filters stay, so that the search can be put right. */
function failed(error) {
  if (error.name === "AbortError") throw error;
  const again = error.mayPass && button("Try again", () => dispatchEvent(new Event("hashchange")));
  return h("div.found", { role: "alert" }, empty("This search failed", prose(capital(error.message)), again));
}
