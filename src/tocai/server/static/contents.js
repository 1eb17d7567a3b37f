// The Table of Contents, as a tree that follows the playhead. Only open branches are built.

import { thumbnailOf } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { keepInView } from "./tabs.js";
import { count, joined, lufs, titleOf } from "./words.js";

const OPEN_UP_TO = 60; // segments; a longer programme starts with its scenes closed

export function contentsTree(programme) {
  const tree = h("div.tree", { role: "tree", "aria-label": "Table of Contents" });
  const opened = new Map(); // by segment id, what the user chose
  let roots = [];
  let playing = [];

  const build = (headings, parent) =>
    headings.map((heading) => {
      const [segment, level] = [programme.byId.get(heading.segment), (parent?.level ?? 0) + 1];
      const node = { segment, title: heading.title, parent, level };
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
    const focused = tree.contains(document.activeElement) && document.activeElement.node.segment.id;
    [roots, playing] = [build(programme.contents, null), []];
    fill(tree, shown(roots).map(marked));
    makeTabStop(tree.firstChild);
    [...tree.children].find(({ node }) => node.segment.id === focused)?.focus({ preventScroll: true });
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
  tree.addEventListener("shown", reveal);
  programme.on("time", follow);
  programme.on("selected", () => {
    for (const { node } of tree.children) marked(node);
  });
  programme.showing(rebuild, "outlined");
  return tree;
}

function row(programme, { segment, title, children, level }) {
  const parts = children.length > 0 && count(children.length, children[0].segment.kind);
  const length = segment.start != null && `${(segment.end - segment.start).toFixed(1)} s`;
  const facts = joined(title && titleOf(segment), parts, length, !parts && lufs(segment.loudness));
  const element = h(
    "div.entry",
    { role: "treeitem", tabindex: -1, "aria-level": level },
    h("span.twisty", children.length > 0 && icon("right")),
    keyFrame(programme, children[0]?.segment ?? segment),
    h(
      "span.entry-words",
      h("span.name", { title }, title ?? titleOf(segment)),
      h("span.muted", (segment.text !== title && segment.text) || facts),
    ),
    segment.start != null && h("span.time", programme.clock(segment.start)),
  );
  element.style.setProperty("--level", level - 1);
  return element;
}

/** A shot whose own picture is not known has none, rather than its neighbour's. */
export function keyFrame(programme, segment) {
  const { id, summary, description } = programme;
  if (summary.cover == null) return null;
  const shot =
    segment.kind === "shot" && segment.layer === "shots" ? segment : programme.shotAt(segment.start);
  if (shot === segment && shot.key_frame == null) return h("span.no-picture");
  const time = segment.key_frame ?? (segment.kind === "depiction" ? segment.start : shot?.key_frame);
  // Browsers keep these for a while, and other media has other pictures at the same times.
  const src = `${thumbnailOf(id, time ?? segment.start ?? 0)}&media=${description.media?.sha256?.slice(0, 8)}`;
  return h("img", { loading: "lazy", src, alt: "" });
}
