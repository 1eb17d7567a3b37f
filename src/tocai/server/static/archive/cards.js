// A programme or a moment, as a picture with enough words to tell it from the next.

import { get, isStaff, pathOf, thumbnailOf } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { capital, clock, count, joined, lufs, programmeLink, programmeName, titleOf } from "../words.js";
import { snippetOf } from "./marks.js";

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
    programmeName(programme),
    joined(year, ...parts, !hasMedia && "no media"),
    known,
  );
  const explainUnless = (isMarked) => isMarked || explain(item.firstChild, id, mark).catch(() => {});
  if (mark) markLines(item, mark).then(explainUnless);
  return item;
}

/** Adds the words of its catalogue record by which a programme was found. A card can do without them. */
async function explain(link, id, mark) {
  const textsIn = (value) =>
    typeof value === "string" ? value : Object.values(value ?? {}).flatMap(textsIn);
  const found = (await Promise.all(textsIn(await get(pathOf(id, "/metadata"))).map(mark))).find(Boolean);
  if (found) link.append(h("span.snippet", found));
}

/** Marks the words in those of a card's lines that are plain text. Resolves to whether there were any. */
async function markLines(item, mark) {
  const markLine = async (line) => {
    const parts = await mark(line.textContent);
    return parts && fill(line, parts);
  };
  const lines = [...item.querySelectorAll("strong, .muted")].filter((line) => !line.children.length);
  return (await Promise.all(lines.map(markLine))).some(Boolean);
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
  const item = card(
    { key: `${id}#${segment}`, href, picture, time: start != null && clock(start), programme },
    nameOfHit(hit),
    words && h("span.snippet", words),
    joined(programmeName(programme), programme.year),
    joined(lufs(hit.loudness), hit.kind === "event" && hit.origin),
  );
  if (mark) markLines(item, mark);
  return item;
}
