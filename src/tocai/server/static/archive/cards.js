// A programme or a moment, as a picture with enough words to tell it from the next.

import { get, isStaff, pathOf, thumbnailOf } from "../api.js";
import { h, icon } from "../dom.js";
import { capital, clock, count, joined, lufs, programmeLink, programmeName, titleOf } from "../words.js";
import { snippetOf } from "./marks.js";

const CONTEXT = 12; // words and the gaps between them

const pictureOf = (id, time, symbol) =>
  time == null ? icon(symbol) : h("img", { src: thumbnailOf(id, time), alt: "", loading: "lazy" });

/** An embargo lifts as its day begins in UTC. */
function accessTag({ access, embargo }) {
  if (!isStaff() || !access) return null;
  const isEmbargoed = access !== "private" && embargo > new Date().toISOString().slice(0, 10);
  const words = isEmbargoed ? `Embargoed until ${embargo}` : access !== "public" && capital(access);
  return words && h("span.badge.access", icon("lock"), words);
}

function card({ key, href, picture, time, programme }, title, ...lines) {
  const frame = h("div.frame", picture, accessTag(programme), time && h("span.badge", time));
  const words = lines.map((line) => line && h("span.muted", line));
  return h(
    "li",
    h("a.card", { href, id: `card-${encodeURIComponent(key)}` }, frame, h("strong", title), words),
  );
}

export function programmeCard(programme, mark) {
  const { id, title, cover, duration, year, counts, has_media: hasMedia, media_name: file } = programme;
  const parts = ["shot", "event"].map((kind) => counts[kind] && count(counts[kind], kind));
  const symbol = !hasMedia ? "record" : counts.audio && !counts.shot ? "sound" : "film";
  const known = joined(programme.identifiers[0], programme.collections[0], title && file);
  const item = card(
    {
      key: id,
      href: programmeLink(id),
      picture: pictureOf(id, cover, symbol),
      time: duration && clock(duration),
      programme,
    },
    mark(programmeName(programme)),
    mark(joined(year, ...parts, !hasMedia && "no media")),
    known && mark(known),
  );
  if (mark.hasWords && !item.querySelector("mark")) explain(item.firstChild, id, mark).catch(() => {});
  return item;
}

/** Adds the words of its catalogue record by which a programme was found. A card can do without them. */
async function explain(link, id, mark) {
  const textsIn = (value) =>
    typeof value === "string" ? value : Object.values(value ?? {}).flatMap(textsIn);
  const isMark = (part) => typeof part !== "string";
  const found = textsIn(await get(pathOf(id, "/metadata")))
    .map(mark)
    .find((parts) => parts.some(isMark));
  if (!found) return;
  const start = Math.max(found.findIndex(isMark) - CONTEXT, 0);
  const end = start + 3 * CONTEXT;
  link.append(h("span.snippet", start > 0 && "…", found.slice(start, end), end < found.length && "…"));
}

function nameOfHit({ kind, label, segment }) {
  if (kind === "text") return label ? `On screen: ${label}` : "On screen";
  return label === "caption" ? "Said" : titleOf({ kind, label, id: segment });
}

export function hitCard(hit, mark) {
  const { description: id, segment, start, programme } = hit;
  const href = programmeLink(id, { t: start, segment, play: 1 });
  const picture = pictureOf(id, hit.thumbnail, "film");
  const isOnlyLabel = hit.snippet === hit.label;
  const words = hit.snippet && !isOnlyLabel ? snippetOf(hit) : hit.text?.replaceAll("\n", " · ");
  return card(
    { key: `${id}#${segment}`, href, picture, time: start != null && clock(start), programme },
    mark(nameOfHit(hit)),
    words && h("span.snippet", words),
    mark(joined(programmeName(programme), programme.year)),
    joined(lufs(hit.loudness), hit.kind === "event" && hit.origin),
  );
}
