// The user's own queries, and the saved questions.

import { button, confirmed, fill, h } from "../dom.js";
import { link } from "../words.js";
import { forgetDraft, keptDrafts } from "./draft.js";

export function questionList(questions, draft) {
  const lists = h("div");
  const entry = (id, parameters, isShown, ...content) =>
    h("a", { id, href: link("query", parameters), "aria-current": isShown && "true" }, ...content);

  const savedRow = (question) => {
    const isShown = question === draft.question && !draft.isOwn;
    return h("li", entry(`saved-${question.name}`, { saved: question.name }, isShown, question.title));
  };
  const ownRow = (own) => {
    const words = gist(own);
    const remove = async () => {
      if (!(await confirmed("Delete this query?", "Delete", h("p.code", words)))) return;
      forgetDraft(own.id);
      show();
    };
    return h(
      "li.own",
      entry(`own-${own.id}`, { draft: own.id }, own.id === draft.id && draft.isOwn, h("span.name", words)),
      button(`Delete the query ${words}`, remove, { symbol: "close", bare: true }),
    );
  };
  let shown;
  function show() {
    const own = keptDrafts();
    // Building the links anew between the press and the release of a click would lose the click.
    const wanted = JSON.stringify([own.map(gist), draft.isOwn]);
    if (wanted === shown) return;
    shown = wanted;
    fill(
      lists,
      own.length > 0 && h("section", h("h2", "Your queries"), h("ul", own.map(ownRow))),
      h("section", h("h2", "Saved questions"), h("ul", questions.map(savedRow))),
    );
  }
  draft.watch(show);
  const open = matchMedia("(min-width: 52rem)").matches;
  return h("details.questions", { open }, h("summary", "Your queries and saved questions"), lists);
}

/** How it starts, after its comments. */
function gist({ texts, language }) {
  const text = texts[language]?.trim() || Object.values(texts).join(" ");
  const query = text.replace(/^(\s*(#.*|\(:[^]*?:\)))+/, "").trim() || text;
  return query.replace(/\s+/g, " ").slice(0, 80);
}
