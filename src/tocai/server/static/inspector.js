// The selected segment, or else the shot at the playhead: what is known of it, and its corrections.

import { session } from "./api.js";
import { CATALOGUE, editCatalogue } from "./catalogue.js";
import { corrections, subjectOf } from "./corrections.js";
import { button, empty, fill, h, swatch } from "./dom.js";
import { css, joined, link, lufs, nameOf, titleOf } from "./words.js";

const MOST_RELATED = 8;

export function inspector(programme) {
  const [about, tools, unsaved] = [h("div.about"), h("div.tools"), h("div.unsaved")];
  const panel = h(
    "section.panel.inspector",
    { "aria-label": "Selected segment", tabindex: 0 },
    about,
    unsaved,
    tools,
  );
  const subject = () =>
    programme.selected ??
    (programme.duration ? programme.shotAt(programme.time) : programme.description.segments[0]);
  let [shown, controls] = [null, null];

  function refresh() {
    const before = shown;
    shown = subject();
    const hint = empty("Nothing is selected", "Choose a part of the timeline to see what is known of it.");
    fill(about, shown ? summary(programme, shown) : hint);
    if (!session.may_write) return;
    if (["id", "kind", "layer"].every((name) => shown?.[name] === before?.[name])) controls?.refresh();
    else {
      const hadFocus = tools.contains(document.activeElement);
      controls = shown && corrections(programme, shown);
      fill(tools, controls?.element);
      if (hadFocus) panel.focus({ preventScroll: true });
    }
    showUnsaved();
  }

  const showUnsaved = () => fill(unsaved, draftsElsewhere(programme, shown));

  // Working on the shot at the playhead pins it, so that playing on does not swap it under the hand.
  const pin = () => !programme.selected && shown && programme.select(shown.id);
  tools.addEventListener("focusin", pin);
  tools.addEventListener("click", pin);
  programme.drafts.addEventListener("change", showUnsaved);
  programme.on("selected", refresh);
  programme.on("time", () => programme.selected || subject() === shown || refresh());
  programme.showing(refresh);
  return panel;
}

/** The way back to each text that was typed and left. One whose segment is gone can still be copied. */
function draftsElsewhere(programme, shown) {
  const { drafts } = programme;
  const subjects = drafts.subjects.filter((subject) => subject !== subjectOf(shown?.id));
  const wayBack = (subject) => {
    if (subject === CATALOGUE) return button("Catalogue fields", () => editCatalogue(programme));
    const segment = programme.description.segments.find(({ id }) => subjectOf(id) === subject);
    if (segment) return button(titleOf(segment), () => programme.goTo(segment));
    const texts = [...drafts.of(subject).values()].map(({ text }) => h("q", text));
    const discard = button(`Discard the text for ${subject}`, () => drafts.discard(subject), {
      symbol: "close",
      bare: true,
    });
    return h("span.row", `The ${subject} is gone:`, texts, discard);
  };
  return subjects.length > 0 && h("div.row.chips", h("span", "Not saved yet"), subjects.map(wayBack));
}

function summary(programme, segment) {
  const { start, end, confidence, moves, review } = segment;
  const move = moves?.find((each) => each.label !== "static" && each.presence > 0.25);
  const facts = joined(
    start != null && [...new Set([start, end])].map((time) => programme.clock(time, 2)).join(" – "),
    lufs(segment.loudness),
    confidence != null && `${Math.round(confidence * 100)}% sure`,
    move?.label,
  );
  const inMatch = joined(segment.team, segment.score, segment.match_minute && `${segment.match_minute}′`);
  const state = review ?? (programme.hidden.has(segment.id) && "superseded");
  const like = link("", { like: `${programme.id}#${segment.id}` });
  return [
    h(
      "div.inspector-head",
      h("h2", nameOf(segment), h("span.muted", ` ${segment.id}`)),
      h("span.tag", segment.origin),
      state && h(`span.tag.${state}`, state),
      programme.selected &&
        button("Follow the playhead", () => programme.select(null), { symbol: "close", bare: true }),
    ),
    facts && h("p.muted", facts),
    inMatch && h("p", inMatch),
    !session.may_write && segment.text && h("p.words", joined(segment.speaker, segment.text)),
    related(programme, segment),
    (segment.colours || segment.is_comparable) &&
      h(
        "div.row.spread",
        h(
          "span.swatches",
          segment.colours?.map((colour) => swatch(css(colour))),
        ),
        segment.is_comparable &&
          !programme.hidden.has(segment.id) &&
          h("a", { href: like }, "More like this"),
      ),
  ];
}

function related(programme, { id, kind, start, end, evidence = [] }) {
  const during = (sort) =>
    kind === "shot" ? programme.standing(sort).filter((one) => one.start < end && start < one.end) : [];
  const groups = {
    Evidence: evidence.map((other) => programme.byId.get(other)).filter(Boolean),
    Shows: [...new Map(during("depiction").map((one) => [one.label, one])).values()],
  };
  return Object.entries(groups).map(
    ([name, others]) =>
      others.length > 0 &&
      h(
        "div.row.chips",
        h("span.muted", name),
        others.slice(0, MOST_RELATED).map((other) => button(titleOf(other), () => programme.goTo(other))),
      ),
  );
}
