// The picture or sound, or why there is none, and making a proxy where a browser needs one.

import { finished, get, pathOf, signIn, thumbnailOf } from "./api.js";
import { button, fill, h, icon, prose } from "./dom.js";

const INSIDE_FRAME_S = 0.002; // a seek to a frame's exact start may show the frame before

/** `source` has `id`, `signal`, `time` and `setTime`. Returns the element, and `seek`, `toggle` and `pause`. */
export function player(source, { autoplay = false, cover = null, stopAt = null } = {}) {
  const { id, signal } = source;
  const stage = h("div.stage");
  let video = null;

  const notice = (title, ...rest) => {
    video = null;
    fill(stage, h("div.stage-note", icon("film"), h("strong", title), ...rest));
  };

  async function start() {
    const playback = await get(pathOf(id, "/playback"), { signal });
    const src = pathOf(id, `/media${playback.is_proxy ? "?proxy" : ""}`);
    if (playback.state === "none") {
      const advice = `Attach its file with “Merge file” on its page, or with \`tocai add FILE --into ${id}\`.`;
      notice("No media here", h("p", prose(advice)));
    } else if (playback.state === "needs-proxy") await offerProxy();
    else if (playback.media_type.startsWith("image/")) fill(stage, h("img", { src, alt: "The still image" }));
    else show(src, playback.is_proxy);
  }

  function show(src, isProxy) {
    const poster = cover != null && !source.time && thumbnailOf(id, cover);
    const element = h("video", { src, poster, controls: true, preload: "metadata", playsinline: true });
    const follow = () => {
      if (element.readyState && !element.seeking) source.setTime(element.currentTime);
      if (stopAt != null && element.currentTime >= stopAt) {
        element.pause();
        stopAt = null;
      }
    };
    const followEachFrame = () => {
      follow();
      if (!element.paused) requestAnimationFrame(followEachFrame);
    };
    element.addEventListener("loadedmetadata", () => {
      if (!element.videoWidth) stage.prepend(h("div.stage-note", icon("sound"), h("strong", "Sound only")));
      if (source.time) seek();
      if (autoplay) element.play().catch(() => {}); // browsers may insist on a click
    });
    element.addEventListener("play", followEachFrame);
    element.addEventListener("timeupdate", follow);
    element.addEventListener("error", () =>
      isProxy ? notice("This browser cannot play H.264") : offerProxy(),
    );
    fill(stage, (video = element));
  }

  async function offerProxy() {
    const running = await get("api/jobs?state=queued&state=running", { signal });
    const job = running.find((each) => each.kind === "proxy" && each.description === id);
    if (job) return followProxy(job);
    const make = async () => {
      await signIn();
      await followProxy(await get(pathOf(id, "/proxy"), { method: "POST" }));
    };
    notice("Browsers cannot play this format", button("Make a viewing copy", make, { primary: true }));
  }

  async function followProxy(job) {
    const bar = h("progress", { value: 0, "aria-label": "The viewing copy" });
    notice("Making a viewing copy", bar, h("p", "This goes on if you leave the page."));
    await finished(job, ({ progress }) => (bar.value = progress), signal)
      .then(start)
      .catch(fail);
  }

  function seek() {
    if (video?.readyState) video.currentTime = source.time + INSIDE_FRAME_S;
  }

  function fail(error) {
    notice("The media cannot be played", h("p", error.message));
  }

  start().catch(fail);
  signal.addEventListener("abort", () => {
    video?.removeAttribute("src"); // or it goes on downloading
    video?.load();
  });
  const toggle = () => (video?.paused ? video.play().catch(() => {}) : video?.pause());
  return { element: stage, seek, toggle, pause: () => video?.pause() };
}
