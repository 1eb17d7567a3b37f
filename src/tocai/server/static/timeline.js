// The zoomable timeline: a click seeks and selects, a drag pans, and Ctrl with the wheel zooms.

import { button, fill, h } from "./dom.js";
import { INK_NAMES, lanesOf } from "./lanes.js";
import { joined, lufs, nameOf } from "./words.js";

const NARROWEST_S = 1;
const DRAG_PX = 4;

export function timeline(programme) {
  const canvas = h("canvas", { tabindex: 0, role: "slider", "aria-label": "Timeline", "aria-valuemin": 0 });
  const [names, playhead] = [h("div.lane-names", { "aria-hidden": "true" }), h("div.playhead")];
  const track = h("div.track", canvas, playhead);
  const scroller = h("input.scroller", { type: "range", step: "any", "aria-label": "Scroll the timeline" });
  const view = {
    start: 0,
    end: Infinity,
    width: 0,
    x: (time) => ((time - view.start) / span()) * view.width,
  };
  const span = () => view.end - view.start;
  const total = () => programme.duration || NARROWEST_S;
  const timeAt = (x) => view.start + (x / view.width) * span();
  let lanes = [];
  let isDue = false;
  let drag = null;
  let isWhole = true; // then it stays so when the programme grows

  function show(start, length = span()) {
    length = Math.min(Math.max(length, NARROWEST_S), total());
    view.start = Math.min(Math.max(start, 0), total() - length);
    view.end = view.start + length;
    isWhole = length >= total();
    Object.assign(scroller, { max: total() - length, value: view.start, disabled: isWhole });
    if (!isDue) requestAnimationFrame(paint);
    isDue = true;
  }

  function zoom(
    factor,
    around = programme.time >= view.start && programme.time <= view.end
      ? programme.time
      : timeAt(view.width / 2),
  ) {
    const length = Math.min(Math.max(span() * factor, NARROWEST_S), total());
    show(around - ((around - view.start) * length) / span(), length);
  }

  function paint() {
    isDue = false;
    if (!view.width) return;
    const height = lanes.reduce((sum, lane) => sum + lane.height, 0);
    const [wide, high] = [view.width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
    canvas.style.height = `${height}px`;
    Object.assign(view, {
      selected: programme.selectedId,
      hidden: programme.hidden,
      ink: view.ink ?? inks(track),
    });
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, view.width, height);
    Object.assign(pen, { font: "11.5px system-ui, sans-serif", textBaseline: "middle" });
    for (const lane of lanes) {
      lane.paint(pen, view, lane);
      pen.translate(0, lane.height);
    }
    placePlayhead();
  }

  function placePlayhead() {
    playhead.style.transform = `translateX(${view.x(programme.time)}px)`;
    canvas.setAttribute("aria-valuenow", Math.floor(programme.time));
    canvas.setAttribute("aria-valuetext", programme.clock(programme.time));
  }

  let before = 0;
  function follow(isSeek) {
    const isIn = (time) => time >= view.start && time <= view.end;
    // Whoever has panned away from the playhead is not dragged back while it plays.
    if (!isIn(programme.time) && !drag && (isSeek || isIn(before))) show(programme.time - span() / 10);
    before = programme.time;
    placePlayhead();
  }

  function segmentAt({ offsetX, offsetY }) {
    let top = 0;
    const lane = lanes.find((each) => offsetY < (top += each.height));
    const [time, near] = [timeAt(offsetX), timeAt(6) - timeAt(0)];
    const within = (reach) =>
      lane?.segments.findLast(({ start, end }) => start - reach <= time && time <= end + reach);
    const [exact, close] = [within(0), within(near)];
    // A logged goal is often an instant, within the detected one that it supersedes.
    const logged = lane?.segments.find(
      ({ id, start }) => !programme.hidden.has(id) && Math.abs(start - time) <= near,
    );
    return (programme.hidden.has(exact?.id) && logged) || (exact ?? close);
  }

  function rebuild() {
    lanes = lanesOf(programme);
    const labels = lanes.map((lane) => h("div", lane.name));
    labels.forEach((label, index) => (label.style.height = `${lanes[index].height}px`));
    fill(names, labels);
    canvas.setAttribute("aria-valuemax", Math.ceil(total()));
    show(view.start, isWhole ? Infinity : span());
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.clientX, start: view.start, moved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) {
      const segment = segmentAt(event);
      canvas.title = segment
        ? joined(
            nameOf(segment),
            programme.clock(segment.start, 2),
            lufs(segment.loudness),
            segment.score,
            segment.text,
          )
        : "";
    } else if ((drag.moved ||= Math.abs(event.clientX - drag.x) > DRAG_PX)) {
      show(drag.start - ((event.clientX - drag.x) / view.width) * span());
    }
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) {
      const segment = segmentAt(event);
      programme.seek(timeAt(event.offsetX));
      if (segment) programme.select(segment.id);
    }
    drag = null;
  });
  const onWheel = (event) => {
    const sideways = event.shiftKey
      ? event.deltaX || event.deltaY
      : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey)
      zoom(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), timeAt(event.offsetX));
    else if (sideways) show(timeAt(sideways));
    else return;
    event.preventDefault();
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const step = (parts) => () => programme.seek(programme.time + span() * parts);
    const action = {
      ...{ ArrowLeft: step(-0.02), ArrowRight: step(0.02), PageUp: step(-0.5), PageDown: step(0.5) },
      ...{ Home: () => programme.seek(0), End: () => programme.seek(total()) },
      ...{ "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2) },
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  scroller.addEventListener("input", () => show(scroller.valueAsNumber));

  const repaintInNewInks = () => {
    view.ink = null;
    show(view.start);
  };
  const { signal } = programme;
  document.addEventListener("theme", repaintInNewInks, { signal });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintInNewInks, { signal });
  new ResizeObserver(([{ contentRect }]) => {
    view.width = contentRect.width;
    show(view.start);
  }).observe(track);
  programme.on("selected", () => show(view.start));
  programme.on("time", () => follow(false));
  programme.on("seek", () => follow(true));
  programme.showing(rebuild);

  const tools = [
    button("Zoom out", () => zoom(2), { symbol: "minus", bare: true }),
    button("Zoom in", () => zoom(0.5), { symbol: "plus", bare: true }),
    button("Fit", () => show(0, Infinity)),
  ];
  return h(
    "section.panel.timeline",
    h("div.panel-head", h("h2", "Timeline"), scroller, h("div.row", tools)),
    h("div.lanes", names, track),
  );
}

/** The theme's colours as a canvas takes them, with `light-dark()` worked out. */
function inks(element) {
  const probe = element.appendChild(h("span"));
  const read = (name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  };
  const found = Object.fromEntries(INK_NAMES.map(read));
  probe.remove();
  return found;
}
