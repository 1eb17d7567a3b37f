// The query page: SPARQL and XPath, with the saved questions to start from.

import { get } from "./api.js";
import { button, fill, form, h, select } from "./dom.js";
import { answerArea } from "./query/answer.js";
import { Draft } from "./query/draft.js";
import { loadEditor, queryEditor } from "./query/editor.js";
import { parameterFields } from "./query/fields.js";
import { questionList } from "./query/list.js";
import { termList } from "./query/terms.js";

const LANGUAGES = [
  ["sparql", "SPARQL"],
  ["xpath", "XPath"],
];

export async function queryPage({ parameters, signal }) {
  const [questions, terms] = await Promise.all([
    get("api/queries", { signal }),
    get("api/vocabulary", { signal }),
    loadEditor(),
  ]);
  const draft = new Draft(questions, parameters, signal);
  const editor = queryEditor(draft, terms, signal);
  const [fields, answer] = [parameterFields(draft, signal), answerArea(editor, signal)];
  await fields.settled();
  document.title = "Query – tocai";

  const run = async () => {
    await fields.settled();
    if (fields.element.closest("form").reportValidity()) await answer.ask(draft.request(), draft.fileName);
  };
  const language = select("Language", LANGUAGES, draft.language, (other) => draft.setLanguage(other));
  const asking = form(
    "form.panel.stack.asking",
    run,
    h("div.row.spread.asking-head", heading(draft), language),
    editor.element,
    answer.problem,
    h(
      "div.row.spread.asking-foot",
      fields.element,
      h("div.row", answer.cancel, h("button.primary", { title: "Ctrl+Enter" }, "Run")),
    ),
    termList(draft, terms, editor.insert),
  );
  asking.noValidate = true; // until the fields have followed the text
  return h(
    "div.query",
    h("div.page-head", h("h1", "Query"), h("a.button", { href: "#/query?new=1" }, "New query")),
    h("div.query-columns", questionList(questions, draft), h("div.stack", asking, answer.element)),
  );
}

function heading(draft) {
  const element = h("div.asking-title");
  const show = () => {
    const origin = draft.isOwn &&
      draft.question && [
        `Keeps the parameters of “${draft.question.title}”. `,
        button("Drop them", () => draft.detach(), { class: "plain" }),
      ];
    fill(element, h("h2", draft.title), origin && draft.inherited.length > 0 && h("p.muted", origin));
  };
  draft.watch(show);
  return element;
}
