// Marking the words that matched. The server finds them, since only it knows a word's forms.

import { get } from "../api.js";
import { h } from "../dom.js";

/** The server's marks count code points, which a string's own indexes do not. */
export function snippetOf({ snippet, marks }) {
  const points = [...snippet];
  const edges = [0, ...marks.flat(), points.length];
  const parts = edges.slice(1).map((end, index) => points.slice(edges[index], end).join(""));
  return parts.map((part, index) => (index % 2 ? h("mark", part) : part));
}

/**
 * For titles and names, which come with no marks. It gives a function that promises a text's parts, or
 * nothing if no word of it matches. All that is asked at one time goes in one request.
 */
export function markerFor(search, signal) {
  if (!search.trim()) return null;
  let batch = null;
  const ask = ({ texts }) => {
    batch = null;
    const json = { search, texts };
    return get("api/search/marks", { method: "POST", json, signal }).catch(() => []); // a card can do without
  };
  return async (text) => {
    batch ??= { texts: [], answer: Promise.resolve().then(() => ask(batch)) };
    const place = batch.texts.push(text) - 1;
    const found = (await batch.answer)[place];
    return found && snippetOf(found);
  };
}
