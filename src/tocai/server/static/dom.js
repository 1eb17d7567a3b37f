// Building elements. Text only ever becomes text nodes, so nothing from a document can be markup.

import { forThePage } from "./advice.js";

const ICONS = {
  play: "M7 4.500v15l12-7.500z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM20 20l-4-4",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 15V4M7 8l5-5 5 5M5 20h14",
  sound: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  record: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  history: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  left: "M15 6l-6 6 6 6",
  right: "M9 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  film: "M4 5h16v14H4zM8 5v14M16 5v14M4 12h4M16 12h4",
  folder: "M3 6h6l2 2h10v11H3z",
  layers: "M12 4l9 5-9 5-9-5zM3 14l9 5 9-5",
  lock: "M6 11h12v9H6zM8 11V8a4 4 0 0 1 8 0v3",
  theme: "M20 14.500A8 8 0 1 1 9.500 4a6.500 6.500 0 0 0 10.500 10.500z",
};

/** `h("a.chip", {href, onclick}, "text")`. Attributes and children that are null or false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (attributes?.constructor !== Object) children.unshift(attributes);
  else {
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(3).filter((child) => child != null && child !== false && child !== ""),
  );
  return element;
}

/** As `fill`, for content that is built anew. By their ids, details stay open and the keyboard keeps its place. */
export function refill(element, ...children) {
  const { id, selectionStart, selectionEnd } = element.contains(document.activeElement)
    ? document.activeElement
    : {};
  const opened = [...element.querySelectorAll("details[id][open]")].map((details) => details.id);
  fill(element, ...children);
  for (const openId of opened) document.getElementById(openId)?.setAttribute("open", "");
  const focused = id && id !== element.id && document.getElementById(id);
  if (!focused) return null;
  focused.closest("details")?.setAttribute("open", "");
  focused.focus({ preventScroll: true });
  if (selectionStart != null) focused.setSelectionRange?.(selectionStart, selectionEnd);
  return focused;
}

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  for (const [key, value] of [
    ["viewBox", "0 0 24 24"],
    ["class", "icon"],
    ["aria-hidden", "true"],
  ]) {
    svg.setAttribute(key, value);
  }
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** With `bare`, only the icon shows and the label is its name. An action that fails says why. */
export function button(label, action, { symbol, bare, primary, ...attributes } = {}) {
  const named = bare ? { "aria-label": label, title: label } : {};
  const element = h("button", { type: "button", onclick: reporting(action), ...named, ...attributes });
  element.classList.toggle("primary", Boolean(primary));
  element.classList.toggle("bare", Boolean(bare));
  return fill(element, symbol && icon(symbol), !bare && label);
}

export function reporting(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      if (error.name !== "AbortError") message(error.message, "error");
    }
  };
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(Object.fromEntries(new FormData(event.target)));
  };
  return h(selector, { onsubmit: reporting(onsubmit) }, ...children);
}

export function field(label, attributes) {
  return h("label.field", h("span", label), h("input", { autocomplete: "off", ...attributes }));
}

export function select(label, choices, value, choose, attributes) {
  const options = choices.map(([key, name]) => h("option", { value: key, selected: key === value }, name));
  const onchange = reporting((event) => choose(event.target.value));
  return h("label.inline", h("span", label), h("select", { onchange, ...attributes }, options));
}

export function swatch(colour) {
  const element = h("span.swatch");
  element.style.background = colour === "monochrome" ? "linear-gradient(90deg, black, white)" : colour;
  return element;
}

/** The server's messages put commands between backticks. */
export const prose = (text) =>
  forThePage(text)
    .split("`")
    .map((part, index) => (index % 2 ? h("code", part) : part));

export function empty(title, ...advice) {
  return h(
    "div.empty",
    icon("film"),
    h("p.empty-title", title),
    advice.map((part) => part && h("p", part)),
  );
}

export function message(text, kind = "done") {
  const dismiss = button("Dismiss", () => note.remove(), { symbol: "close", bare: true });
  const note = h(`div.note.${kind}`, h("span", prose(text)), dismiss);
  // A modal dialog hides the rest of the page, from eyes and from screen readers.
  const place = document.querySelector("dialog[open] [role=alert]") ?? document.getElementById("messages");
  fill(place, note);
  if (kind === "done") setTimeout(() => note.remove(), 4000);
}

/** Starting on something new also clears the last failure's message. */
export function showBusy(isBusy) {
  document.getElementById("page").setAttribute("aria-busy", isBusy);
  if (isBusy) document.querySelector("#messages .error")?.remove();
}

export function dialog(title, ...children) {
  const close = button("Close", () => box.close(), { symbol: "close", bare: true });
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove() },
    h("div.dialog-head", h("h2", title), close),
    ...children,
    h("div", { role: "alert" }),
  );
  document.body.append(box);
  box.showModal();
  return box;
}

/** Asks before something that is hard to take back. Resolves to whether the user went on. */
export function confirmed(title, yes, ...explanation) {
  return new Promise((resolve) => {
    const answers = h(
      "div.row.answers",
      button("Cancel", () => box.close(), { autofocus: true }),
      button(yes, () => box.close("yes"), { primary: true }),
    );
    const box = dialog(title, h("div.stack", ...explanation, answers));
    box.addEventListener("close", () => resolve(box.returnValue === "yes"));
  });
}
