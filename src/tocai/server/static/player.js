// The picture or sound, or why there is none, and making a proxy where a browser needs one.

import { finished, get, pathOf, session, signIn, thumbnailOf } from "./api.js";
import { button, fill, h, icon, prose } from "./dom.js";
import { INSIDE_FRAME_S } from "./frames.js";

const SAME_TIME_S = 0.0005; // a player reports a seek's time a little rounded

/** `source` has `id`, `signal`, `time` and `setTime`. Returns the element, `seek`, `toggle`, `pause` and `stop`. */
export function player(source, { autoplay = false, cover = null, stopAt = null, onPause } = {}) {
  const [{ id }, stopping] = [source, new AbortController()];
  const signal = AbortSignal.any([source.signal, stopping.signal]);
  const stage = h("div.stage");
  let [video, isReady] = [null, false];
  let origin = 0; // where a file's own clock starts later than zero, Chromium counts from there

  const notice = (title, ...rest) => {
    [video, isReady] = [null, false];
    fill(stage, h("div.stage-note", icon("film"), h("strong", title), ...rest));
  };

  async function start() {
    const playback = await get(pathOf(id, "/playback"), { signal });
    const src = pathOf(id, `/media${playback.is_proxy ? "?proxy" : ""}`);
    if (playback.state === "none") {
      notice("No media here", session.may_write && h("p", "“Merge file” on its page attaches it."));
    } else if (playback.state === "needs-proxy") await offerProxy();
    else if (playback.media_type.startsWith("image/")) fill(stage, h("img", { src, alt: "The still image" }));
    else show(src, playback.is_proxy);
  }

  function show(src, isProxy) {
    const poster = cover != null && !source.time && thumbnailOf(id, cover);
    const element = h("video", { src, poster, controls: true, preload: "metadata", playsinline: true });
    const followEachFrame = () => {
      follow();
      if (!element.paused) requestAnimationFrame(followEachFrame);
    };
    element.addEventListener("loadedmetadata", () => {
      [origin, isReady] = [element.currentTime, true];
      if (!element.videoWidth) stage.prepend(h("div.stage-note", icon("sound"), h("strong", "Sound only")));
      if (source.time) seek();
      if (autoplay) element.play().catch(() => {}); // browsers may insist on a click
    });
    element.addEventListener("play", followEachFrame);
    element.addEventListener("timeupdate", follow);
    element.addEventListener(
      "pause",
      () => element.paused && !element.seeking && !element.ended && onPause?.(),
    );
    element.addEventListener("error", () => explain(isProxy).catch(fail), { signal });
    fill(stage, (video = element));
  }

  function follow() {
    if (!isReady || video.seeking) return;
    const time = Math.max(video.currentTime - origin - INSIDE_FRAME_S, 0);
    if (Math.abs(time - source.time) > SAME_TIME_S) source.setTime(time);
    if (stopAt != null && time >= stopAt) {
      video.pause();
      stopAt = null;
    }
  }

  /** A browser gives the same error for a file that it cannot decode and for one that did not arrive. */
  async function explain(isProxy) {
    const hadBegun = video.error.code === MediaError.MEDIA_ERR_NETWORK;
    const { state } = await get(pathOf(id, "/playback"), { signal });
    if (hadBegun || state === "none") throw new Error("The connection to the media broke off.");
    return isProxy ? notice("This browser cannot play H.264") : offerProxy();
  }

  async function offerProxy() {
    const title = "Browsers cannot play this format";
    if (!session.may_write) return notice(title, h("p", "An editor can make a viewing copy."));
    const running = await get("api/jobs?state=queued&state=running", { signal });
    const job = running.find((each) => each.kind === "proxy" && each.description === id);
    if (job) return followProxy(job);
    const make = async () => {
      await signIn();
      await followProxy(await get(pathOf(id, "/proxy"), { method: "POST" }));
    };
    notice(title, button("Make a viewing copy", make, { primary: true }));
  }

  async function followProxy(job) {
    const bar = h("progress", { value: 0, "aria-label": "The viewing copy" });
    notice("Making a viewing copy", bar, h("p", "This goes on if you leave the page."));
    await finished(job, ({ progress }) => (bar.value = progress), signal)
      .then(start)
      .catch(fail);
  }

  function seek() {
    if (isReady) video.currentTime = origin + source.time + INSIDE_FRAME_S;
  }

  function fail(error) {
    const again = button("Try again", () => start().catch(fail));
    notice("The media cannot be played", h("p", prose(error.message)), again);
  }

  start().catch(fail);
  signal.addEventListener("abort", () => {
    video?.removeAttribute("src"); // or it goes on downloading
    video?.load();
  });
  const toggle = () => (video?.paused ? video.play().catch(() => {}) : video?.pause());
  const pause = () => {
    video?.pause();
    follow();
  };
  return { element: stage, seek, toggle, pause, stop: () => stopping.abort() };
}
