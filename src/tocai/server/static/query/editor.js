// The query's text, in Ace. Its colours are in query.css.

import { h } from "../dom.js";

const FOLDER = "static/vendor/ace/";
const MODES = { sparql: "ace/mode/sparql", xpath: "ace/mode/xquery" }; // XPath is part of XQuery
const WORDS = {
  sparql:
    "SELECT DISTINCT WHERE FILTER OPTIONAL UNION MINUS EXISTS VALUES BIND GROUP ORDER HAVING DESC LIMIT OFFSET " +
    "COUNT SUM AVG MIN MAX GROUP_CONCAT CONTAINS STRSTARTS LCASE REGEX BOUND CONSTRUCT DESCRIBE",
  xpath:
    "return satisfies count sum avg min max exists empty contains starts-with lower-case matches number " +
    "string string-join distinct-values sort following-sibling:: preceding-sibling:: ancestor:: xs:double",
};
const NAME_LETTER = /[\w:@?$-]/;

const loading = new Map();

/** Only this page needs the library. A file that failed to come is asked for again next time. */
function load(name) {
  const fetchIt = (resolve, reject) => {
    const onerror = () => {
      loading.delete(name);
      element.remove();
      reject(new Error("The editor did not load. Check that the server is running, then try again."));
    };
    const element = name.endsWith(".css")
      ? h("link", { rel: "stylesheet", href: FOLDER + name, onload: resolve, onerror })
      : h("script", { src: FOLDER + name, onload: resolve, onerror });
    document.head.prepend(element); // before our own styles, which override its
  };
  if (!loading.has(name)) loading.set(name, new Promise(fetchIt));
  return loading.get(name);
}

export async function loadEditor() {
  await Promise.all(["ace.css", "ace.js"].map(load));
  ace.config.set("useStrictCSP", true); // or it would add inline styles
  await Promise.all(["ext-language_tools.js", "mode-sparql.js", "mode-xquery.js"].map(load));
}

/** Returns the element, `insert(text)` and `pointAt(line, column)`. */
export function queryEditor(draft, terms, signal) {
  const element = h("div.query-editor.code");
  const editor = ace.edit(element, {
    minLines: 8,
    maxLines: 24,
    fontSize: "0.92rem",
    showPrintMargin: false,
    showFoldWidgets: false,
    displayIndentGuides: false,
    behavioursEnabled: false,
    enableMobileMenu: false,
    textInputAriaLabel: "Query",
    enableBasicAutocompletion: [completer(draft, terms)],
    enableLiveAutocompletion: [completer(draft, terms)],
    liveAutocompletionThreshold: 2,
  });
  editor.renderer.setScrollMargin(8, 8);
  editor.commands.bindKey("Tab|Shift-Tab", null); // so that the keyboard can leave
  editor.commands.addCommand({
    name: "run",
    bindKey: { win: "Ctrl-Enter", mac: "Command-Enter|Ctrl-Enter" },
    exec: () => element.closest("form").requestSubmit(),
  });

  // A session for each language keeps its own history for undoing.
  const sessions = {};
  draft.watch(() => {
    const wanted = (sessions[draft.language] ??= newSession(draft));
    if (editor.session !== wanted) editor.setSession(wanted);
  });
  signal.addEventListener("abort", () => editor.destroy());
  return {
    element,
    insert(text) {
      editor.insert(text);
      editor.focus();
    },
    pointAt(line, column) {
      editor.gotoLine(line, column - 1);
      editor.focus();
    },
  };
}

function newSession(draft) {
  const session = ace.createEditSession(draft.text);
  session.setOptions({ useWorker: false, tabSize: 2, wrap: true, newLineMode: "unix" });
  session.setMode(MODES[draft.language]);
  session.on("change", () => draft.setText(session.getValue()));
  return session;
}

function completer(draft, terms) {
  const getCompletions = (editor, _session, _position, typed, offer) => {
    editor.completer.getPopup().textInput.getElement().tabIndex = -1; // it is hidden, so Tab must pass it
    const { language, text } = draft;
    const variables = new Set(text.match(language === "sparql" ? /[?$]\w+/g : /\$[\w-]+/g));
    const all = [
      ...terms
        .filter((term) => term.language === language)
        .map(({ name, role, comment }) => ({ value: name, meta: role, docText: comment, score: 2 })),
      ...[...variables].map((value) => ({ value, meta: "variable", score: 3 })),
      ...WORDS[language].split(" ").map((value) => ({ value, score: 1 })),
    ];
    // Once a name is whole, Enter should start a line and not choose a longer name.
    const isWhole = all.some(({ value, meta }) => value === typed && meta !== "variable");
    const fits = ({ value }) => value !== typed && value.toLowerCase().includes(typed.toLowerCase());
    offer(null, isWhole ? [] : all.filter(fits));
  };
  return { identifierRegexps: [NAME_LETTER], getCompletions };
}
