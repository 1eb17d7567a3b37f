// Which page shows, and the bar above them all.

import { accountControls, shareSession, signInButton } from "./account.js";
import { session, startSession } from "./api.js";
import { archivePage } from "./archive.js";
import { button, empty, fill, h, prose, showBusy } from "./dom.js";
import { programmePage } from "./programme.js";
import { queryPage } from "./query.js";
import { mayLeave } from "./unsaved.js";
import { acceptDrops } from "./uploads.js";
import { capital } from "./words.js";

const main = document.getElementById("page");
const PAGES = { archive: archivePage, programme: programmePage, query: queryPage };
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
    await takeToken();
    const address = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
    const [, name, id] = address.pathname.split("/");
    const page = Object.hasOwn(PAGES, name) ? name : "archive";
    for (const link of document.querySelectorAll("[data-page]")) {
      link.setAttribute("aria-current", link.dataset.page === page ? "page" : "false");
    }
    showBusy(true);
    const place = { id: decodeURIComponent(id ?? ""), parameters: address.searchParams, signal };
    const content = session.may_read ? await PAGES[page](place) : locked();
    if (!signal.aborted) show(content);
  } catch (error) {
    if (signal.aborted) return;
    const ways = [button("Try again", route), " ", h("a.button", { href: "#/" }, "Go to the archive")];
    show(
      h(
        "div",
        h("h1.unseen", "Error"),
        empty("This page cannot be shown", prose(capital(error.message)), ways),
      ),
    );
  }
}

function show(content) {
  // The page is built anew for each search, and the keyboard should keep its place in it.
  const focused = document.activeElement?.id;
  fill(main, content);
  showBusy(false);
  const again = focused && focused !== main.id && document.getElementById(focused);
  if (!again) scrollTo(0, 0);
  (again || main).focus({ preventScroll: true });
  again?.setSelectionRange?.(again.value.length, again.value.length);
}

/** `serve` prints a link with the token, which must not stay in the address bar. */
async function takeToken() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) history.replaceState(null, "", "#/");
  if (token || !session.may_read) await startSession(token && decodeURIComponent(token));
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
document.addEventListener("added", () => document.querySelector(".archive") && route());
addEventListener("hashchange", navigate);
shareSession(route);
acceptDrops();
route();
