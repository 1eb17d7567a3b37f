// Where the user was on a page, for Back and a reload to return to.

/** What this entry of the history remembers. `now()` is asked for the rest as the page is left. */
export function bookmark(signal, now) {
  const isNew = !history.state?.bookmark;
  if (isNew) history.replaceState({ bookmark: `bookmark ${Date.now()}` }, "");
  const key = history.state.bookmark;
  const place = { shown: {}, ...JSON.parse(sessionStorage.getItem(key)), isNew };
  const keep = () => sessionStorage.setItem(key, JSON.stringify({ ...place, ...now() }));
  signal.addEventListener("abort", keep);
  addEventListener("pagehide", keep, { signal });
  return place;
}
