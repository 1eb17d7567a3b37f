// The server, and the token that writes need. Paths are relative, so a proxy may mount us anywhere.

import { dialog, field, form, h } from "./dom.js";

/** `name` is the archive's and `user` the viewer's. Each page is built anew when the viewer changes. */
export const session = { name: "", may_read: false, may_write: false, user: null, role: null };
export const isStaff = () => session.role !== "visitor";

const POLL_MS = 400;

export class Failure extends Error {
  constructor(status, { error, line, column }) {
    const cause = status === 401 ? "You are not signed in. Sign in, then try again." : error;
    super(cause ?? `The server answered with status ${status}.`);
    Object.assign(this, { status, line, column, mayPass: status === 0 || status >= 500 });
  }
}

export const pathOf = (id, rest = "") => `api/descriptions/${encodeURIComponent(id)}${rest}`;
export const thumbnailOf = (id, time) => pathOf(id, `/thumbnail?t=${Math.max(time, 0)}`);

const isToken = (text) => /^[ -~]+$/.test(text); // a header holds nothing else
const bearing = (token) => (token ? { Authorization: `Bearer ${token}` } : {});
export const credentials = () => bearing(sessionStorage.getItem("token"));

export async function request(path, { json, headers, ...options } = {}) {
  const body = json && { body: JSON.stringify(json) };
  const type = json && { "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(path, { ...options, ...body, headers: { ...credentials(), ...type, ...headers } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Failure(0, { error: "The server does not answer. Check the connection, then try again." });
  }
  if (!response.ok) throw new Failure(response.status, await response.json().catch(() => ({})));
  return response;
}

export const get = async (path, options) => (await request(path, options)).json();

export async function startSession(token) {
  if (token && isToken(token)) sessionStorage.setItem("token", token);
  const sent = sessionStorage.getItem("token");
  const answer = await get("api/session");
  if (sent !== sessionStorage.getItem("token")) return startSession(); // another tab has given one meanwhile
  Object.assign(session, answer);
  if (!session.user) sessionStorage.removeItem("token");
  document.dispatchEvent(new Event("session"));
}

/** Resolves once the server accepts a token. Closing the dialog cancels whatever asked for it. */
export async function signIn({ toWrite = true } = {}) {
  await startSession();
  if (toWrite && session.may_write) return;
  await new Promise((resolve, reject) => {
    const submit = async ({ token }) => {
      // Asked first, so that a mistyped token does not sign anybody out.
      const offered = isToken(token.trim()) && (await get("api/session", { headers: bearing(token.trim()) }));
      if (!offered.user) throw new Error("This server knows no such token.");
      if (toWrite && !offered.may_write) throw new Error("That is a reader's token; this needs an editor's.");
      await startSession(token.trim());
      resolve();
      box.close();
    };
    const box = dialog(
      "Sign in",
      form(
        "form.stack",
        submit,
        h("p.muted", "Enter your own token, or the one that the server printed. It says who you are."),
        field("Token", { name: "token", type: "password", required: true, autofocus: true }),
        h("button.primary", "Sign in"),
      ),
    );
    box.addEventListener("close", () => reject(new DOMException("Cancelled", "AbortError")));
  });
}

/** Follows a background job to its end. The job goes on while the server cannot be reached, and so does this. */
export async function finished(job, show, signal) {
  while (job.state !== "done") {
    if (job.state === "failed") throw new Error(job.error);
    show(job);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await get(`api/jobs/${job.id}`, { signal }).catch((error) => {
      if (!error.mayPass) throw error;
      return { ...job, isUnheard: true };
    });
  }
  return job.result;
}
