// Which page shows, and the bar above them all.

import { accountControls, shareSession, signInButton } from "./account.js";
import { resumeUploads } from "./adding/resuming.js";
import { isStaff, session, startSession } from "./api.js";
import { button, empty, fill, h, message, prose, refill, showBusy } from "./dom.js";
import { mayLeave } from "./unsaved.js";
import { acceptDrops } from "./uploads.js";
import { capital } from "./words.js";

const main = document.getElementById("page");
// Each is the module of that name, which is loaded when it is first wanted and gives `NAMEPage`.
const PAGES = ["archive", "programme", "query", "removed"];
let leaving = new AbortController();

/** The address has changed by now, so staying means putting it back. */
async function navigate({ oldURL }) {
  if (await mayLeave()) await route();
  else if (oldURL) history.pushState(null, "", oldURL);
}

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const open of document.querySelectorAll("dialog")) open.close();
  try {
    const entering = takeToken();
    const address = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
    const [, name, id] = address.pathname.split("/");
    const wanted = PAGES.includes(name) ? name : "archive";
    const [isLinkGood] = await Promise.all([entering, load(wanted)]);
    const page = wanted === "removed" && !isStaff() ? "archive" : wanted;
    const build = await load(page);
    if (signal.aborted) return;
    for (const link of document.querySelectorAll("[data-page]")) {
      link.setAttribute("aria-current", link.dataset.page === page ? "page" : "false");
    }
    showBusy(true);
    if (!isLinkGood) message("This server does not know that link's token. Sign in with another.", "error");
    const place = { id: decodeURIComponent(id ?? ""), parameters: address.searchParams, signal };
    const content = session.may_read ? await build(place) : locked();
    if (!signal.aborted) show(content);
  } catch (error) {
    if (signal.aborted) return;
    // A browser remembers that a module failed to load, until the page is loaded again.
    const again = error.needsReload ? () => location.reload() : route;
    const ways = [button("Try again", again), " ", h("a.button", { href: "#/" }, "Go to the archive")];
    show(
      h(
        "div",
        h("h1.unseen", "Error"),
        empty("This page cannot be shown", prose(capital(error.message)), ways),
      ),
    );
  }
}

async function load(page) {
  try {
    return (await import(`./${page}.js`))[`${page}Page`];
  } catch (cause) {
    throw Object.assign(new Error("Part of it did not load. Check the connection.", { cause }), {
      needsReload: true,
    });
  }
}

function show(content) {
  const focused = refill(main, content);
  showBusy(false);
  if (focused) focused.scrollIntoView({ block: "nearest" });
  else {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  content.dispatchEvent(new Event("shown"));
}

/** `serve` prints a link with the token, which must not stay in the address bar. False for a wrong one. */
async function takeToken() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) history.replaceState(null, "", "#/");
  if (token || !session.may_read) await startSession(token && decodeURIComponent(token));
  return !token || Boolean(session.user);
}

function locked() {
  const enter = signInButton(route, { primary: true });
  return h(
    "div",
    h("h1.unseen", "Sign in"),
    empty("This archive is not public", "Sign in with your token.", enter),
  );
}

function showTools() {
  const theme = button("Switch between light and dark", switchTheme, { symbol: "theme", bare: true });
  fill(document.getElementById("tools"), theme, accountControls(route));
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
  document.dispatchEvent(new Event("theme"));
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
document.addEventListener("session", showTools);
addEventListener("hashchange", navigate);
shareSession(route);
history.scrollRestoration = "manual"; // the browser would scroll before the page is built
acceptDrops();
resumeUploads();
route();
