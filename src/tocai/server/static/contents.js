// The Table of Contents, as a tree that follows the playhead. Only open branches are built.

import { thumbnailOf } from "./api.js";
import { empty, fill, h, icon } from "./dom.js";
import { count, joined, lufs, titleOf } from "./words.js";

const OPEN_UP_TO = 60; // segments; a longer programme starts with its scenes closed

export function contentsTree(programme) {
  const holder = h("div");
  const tree = h("div.tree", { role: "tree", "aria-label": "Table of Contents" });
  const opened = new Map(); // by segment id, what the user chose
  let roots = [];
  let playing = [];

  const build = (headings, parent) =>
    headings.map((heading) => {
      const node = { segment: programme.byId.get(heading.segment), parent, level: (parent?.level ?? 0) + 1 };
      node.children = build(heading.children, node);
      return node;
    });
  const isOpen = (node) =>
    node.children.length > 0 &&
    (opened.get(node.segment.id) ?? programme.ofKind("shot").length <= OPEN_UP_TO);
  const shown = (nodes) => nodes.flatMap((node) => [node, ...(isOpen(node) ? shown(node.children) : [])]);
  const rowOf = (node) => (node.row ??= Object.assign(row(programme, node), { node }));

  function setOpen(node, open) {
    if (!node.children.length || isOpen(node) === open) return;
    if (!open) for (const child of shown(node.children)) child.row.remove();
    opened.set(node.segment.id, open);
    if (open) node.row.after(...shown(node.children).map(marked));
    marked(node);
  }

  function marked(node) {
    const element = rowOf(node);
    if (node.children.length) element.setAttribute("aria-expanded", isOpen(node));
    element.setAttribute("aria-selected", node.segment.id === programme.selectedId);
    return element;
  }

  function makeTabStop(element) {
    tree.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
    element?.setAttribute("tabindex", 0);
  }

  function follow() {
    const path = [];
    for (
      let nodes = roots, node;
      (node = nodes.findLast((each) => programme.isPlaying(each.segment)));
      nodes = node.children
    ) {
      path.push(node);
    }
    if (path.at(-1) === playing.at(-1)) return;
    for (const node of playing) node.row?.removeAttribute("aria-current");
    playing = path;
    for (const node of path) rowOf(node).setAttribute("aria-current", "true");
    reveal();
  }

  const reveal = () => keepInView(playing.findLast((node) => node.row.parentNode)?.row);

  function rebuild() {
    [roots, playing] = [build(programme.contents, null), []];
    fill(tree, shown(roots).map(marked));
    makeTabStop(tree.firstChild);
    fill(holder, roots.length ? tree : empty("No scenes or shots", "Analysing the media finds them."));
    requestAnimationFrame(follow);
  }

  tree.addEventListener("focusin", (event) => makeTabStop(event.target));
  tree.addEventListener("click", (event) => {
    const node = event.target.closest("[role=treeitem]")?.node;
    if (!node) return;
    const isTwisty = event.target.closest(".twisty") && node.children.length;
    setOpen(node, isTwisty ? !isOpen(node) : true);
    if (!isTwisty) programme.goTo(node.segment);
  });
  tree.addEventListener("keydown", (event) => {
    const { node, nextSibling, previousSibling } = event.target;
    const action = {
      ArrowDown: () => nextSibling?.focus(),
      ArrowUp: () => previousSibling?.focus(),
      Home: () => tree.firstChild.focus(),
      End: () => tree.lastChild.focus(),
      ArrowRight: () => (isOpen(node) ? nextSibling.focus() : setOpen(node, true)),
      ArrowLeft: () => (isOpen(node) ? setOpen(node, false) : node.parent?.row.focus()),
      Enter: () => programme.goTo(node.segment),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  holder.addEventListener("shown", reveal);
  programme.on("loaded", rebuild);
  programme.on("time", follow);
  programme.on("selected", () => {
    for (const { node } of tree.children) marked(node);
  });
  rebuild();
  return holder;
}

function row(programme, { segment, children, level }) {
  const parts = children.length > 0 && count(children.length, children[0].segment.kind);
  const length = segment.start != null && `${(segment.end - segment.start).toFixed(1)} s`;
  const element = h(
    "div.entry",
    { role: "treeitem", tabindex: -1, "aria-level": level },
    h("span.twisty", children.length > 0 && icon("right")),
    keyFrame(programme, children[0]?.segment ?? segment),
    h(
      "span.entry-words",
      h("span.name", titleOf(segment)),
      h("span.muted", segment.text ?? joined(parts, length, !parts && lufs(segment.loudness))),
    ),
    segment.start != null && h("span.time", programme.clock(segment.start)),
  );
  element.style.setProperty("--level", level - 1);
  return element;
}

/** Scrolls a row's pane to it, unless the user is at work there. */
export function keepInView(element) {
  const pane = element?.closest(".pane");
  if (!pane || pane.matches(":hover, :focus-within")) return;
  const offset = element.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (offset < 0 || offset > pane.clientHeight - 60) pane.scrollTop += offset - pane.clientHeight / 3;
}

export function keyFrame(programme, segment) {
  const time = segment.key_frame ?? programme.shotAt(segment.start)?.key_frame ?? segment.start ?? 0;
  return (
    programme.summary.cover != null &&
    h("img", { loading: "lazy", src: thumbnailOf(programme.id, time), alt: "" })
  );
}
