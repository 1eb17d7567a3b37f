// Who is signed in, in the bar. The token stays in the open tabs, and goes with the last of them.

import { request, session, signIn, startSession } from "./api.js";
import { button, h, reporting } from "./dom.js";
import { hasUnsaved, mayLeave } from "./unsaved.js";

const tabs = new BroadcastChannel(`session ${location.pathname}`);
const token = () => sessionStorage.getItem("token");

/** A new tab asks the others for the token, and signing out reaches them all. */
export function shareSession(rebuild) {
  tabs.onmessage = reporting(async ({ data }) => {
    if (data.asks) return token() && tabs.postMessage({ token: token() });
    if (data.token && token()) return;
    sessionStorage.removeItem("token");
    await startSession(data.token);
    if (!hasUnsaved()) await rebuild();
  });
  if (!token() && !location.hash.startsWith("#token=")) tabs.postMessage({ asks: true });
}

export function signInButton(rebuild, options) {
  const enter = async () => {
    await signIn({ toWrite: false });
    if (!hasUnsaved()) await rebuild();
  };
  return button("Sign in", enter, options);
}

export function accountControls(rebuild) {
  const signOut = async () => {
    if (!(await mayLeave())) return;
    await request("api/session", { method: "DELETE" });
    sessionStorage.removeItem("token");
    tabs.postMessage({ token: null });
    await startSession();
    await rebuild();
  };
  return [
    session.user && h("span.viewer", h("span.name", session.user), h("span.tag", session.role)),
    !token() && signInButton(rebuild), // the cookie outlasts the tabs, and only reads
    session.user && button("Sign out", signOut),
  ];
}
