// What to look for in media that is added, beyond what every analysis finds.

import { session } from "./api.js";
import { button, dialog, fill, h } from "./dom.js";

export const SOCCER = "soccer";
export const OPTIONS = {
  transcript: ["Transcript", "What is said, as captions"],
  "screen-text": ["Text on screen", "What is written: names, titles and signs"],
  pictures: ["Pictures", "What is shown, to search by a description"],
  [SOCCER]: ["Find soccer events", "Goals, corners and penalties in a match"],
};

const isOffered = (name) => name === SOCCER || session.layers.includes(name);
const chosen = () =>
  (JSON.parse(sessionStorage.getItem("analysis")) ?? session.default_layers).filter(isOffered);

/** As an upload's parameters. */
export function analysisChoice() {
  const layers = chosen().filter((name) => name !== SOCCER);
  return { with: layers.join(","), ...(chosen().includes(SOCCER) && { genre: SOCCER }) };
}

export function analysisButton() {
  const count = h("span.tag");
  const showCount = () => Object.assign(fill(count, `+${chosen().length}`), { hidden: !chosen().length });
  const option = (name) => {
    const [title, about] = OPTIONS[name] ?? [name, ""];
    const onchange = ({ target }) => {
      const others = chosen().filter((other) => other !== name);
      sessionStorage.setItem("analysis", JSON.stringify(target.checked ? [...others, name] : others));
      showCount();
    };
    return h(
      "label.option",
      h("input", {
        type: "checkbox",
        checked: chosen().includes(name),
        disabled: !isOffered(name),
        onchange,
      }),
      h(
        "span",
        h("strong", title),
        h("span.muted", isOffered(name) ? about : "Not installed on this server"),
      ),
    );
  };
  const open = () => {
    const box = dialog(
      "Analysis",
      h(
        "div.stack",
        h(
          "p.muted",
          "Shots, scenes and sound are always found. These take longer, and apply to what you add next.",
        ),
        [...new Set([...session.layers, ...Object.keys(OPTIONS)])].map(option),
        h(
          "div.row.answers",
          button("Done", () => box.close(), { primary: true }),
        ),
      ),
    );
  };
  const opener = button("Analysis", open, { symbol: "layers" });
  opener.append(showCount());
  return opener;
}
