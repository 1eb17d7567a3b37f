// Marking the words that matched.

import { h } from "../dom.js";

const WORD = /([\p{L}\p{N}\p{M}]+)/u;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const LONGEST_ENDING = 3; // as in "kick" and "kicking"

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const alternating = (parts) => parts.map((part, index) => (index % 2 ? h("mark", part) : part));

/** The server's marks count code points, which a string's own indexes do not. */
export function snippetOf({ snippet, marks }) {
  const points = [...snippet];
  const edges = [0, ...marks.flat(), points.length];
  return alternating(edges.slice(1).map((end, index) => points.slice(edges[index], end).join("")));
}

/** For titles and names, which come with no marks. It knows words' forms only by their beginnings. */
export function markerFor(search) {
  const terms = search.replace(/\b(said|written|shown):/g, "").match(/[\p{L}\p{N}\p{M}]+\*?/gu) ?? [];
  const mark = (word) => {
    const run = terms.find((term) => UNSPACED.test(term) && word.includes(term));
    if (run) return alternating(word.split(new RegExp(`(${run})`)));
    return terms.some((term) => isFormOf(fold(word), fold(term))) ? h("mark", word) : word;
  };
  const marker = (text) => text.split(WORD).flatMap((part, index) => (index % 2 ? mark(part) : part));
  return Object.assign(marker, { hasWords: terms.length > 0 });
}

function isFormOf(word, term) {
  if (term.endsWith("*")) return word.startsWith(term.slice(0, -1));
  const [short, long] = [word, term].sort((one, other) => one.length - other.length);
  const isInflected =
    /\p{L}{3}$/u.test(short) && long.length - short.length <= Math.min(LONGEST_ENDING, short.length - 1);
  return short === long || (isInflected && long.startsWith(short));
}
