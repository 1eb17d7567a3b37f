// Sending one file, and following it until it is described.

import { credentials, Failure, finished, session, signIn } from "../api.js";
import { h } from "../dom.js";
import { count, number, programmeLink } from "../words.js";

export const VERBS = {
  added: "Added as",
  merged: "Merged into",
  updated: "Updated",
  relinked: "Relinked",
  skipped: "Nothing new for",
  removed: "Removed",
};
const MOST_WATCHED = 4; // jobs run in the order of their arrival, so the rest are only waiting
const WORTH_RETRYING = [0, 401, 502, 503, 504];
const MOST_NOTES = 200;

const watched = [];

export const uploadPath = (route, file, parameters) =>
  `api/${route}?${new URLSearchParams([["name", file.name], ...parameters])}`;

/** Resolves to the answer. After a break it waits to be told to try again; a file that comes twice is known. */
export async function send(path, file, card) {
  if (file.size > session.max_upload_mb * 2 ** 20) {
    throw new Error(`It is larger than this server's limit of ${number(session.max_upload_mb)} MB.`);
  }
  for (;;) {
    card.signal.throwIfAborted();
    try {
      return await post(path, file, card);
    } catch (error) {
      if (!WORTH_RETRYING.includes(error.status)) throw error;
      await card.untilRetried(error);
      if (error.status === 401) await signIn().catch(() => {});
    }
  }
}

/** `fetch` cannot tell how much of a body has gone. */
function post(path, file, card) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", path);
    for (const header of Object.entries(credentials())) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => card.show("Uploading", event.loaded / (event.total || 1));
    request.upload.onload = () => {
      card.show("Reading");
      card.allowCancel(new URL(path, location).searchParams.has("dry_run")); // the server will not stop now
    };
    request.onerror = () => reject(new Failure(0, { error: "The upload broke off. Check the connection." }));
    request.onabort = () => reject(card.signal.reason);
    request.onload = () =>
      request.status < 300
        ? resolve(request.response)
        : reject(new Failure(request.status, request.response ?? {}));
    card.signal.addEventListener("abort", () => request.abort());
    card.show("Uploading", 0);
    request.send(file);
  });
}

/** Resolves to a job's result. */
export function watch(job, card) {
  const show = ({ state, progress, isUnheard }) => {
    if (isUnheard) card.show("The server does not answer. Still trying…");
    else if (state === "queued") card.show("Waiting for its turn");
    else card.show("Analysing", progress);
  };
  card.markSent();
  show(job);
  const turn = watched.length < MOST_WATCHED ? Promise.resolve() : watched.shift();
  const result = turn.then(() => finished(job, show, card.signal));
  const over = result
    .catch(() => {})
    .then(() => watched.includes(over) && watched.splice(watched.indexOf(over), 1));
  watched.push(over);
  return result;
}

const isShown = (id) => location.hash.split("?")[0] === programmeLink(id);
export const announce = (id) => document.dispatchEvent(new CustomEvent("added", { detail: id }));
const inWords = ({ status, id, message }) =>
  status === "failed" ? message : `${VERBS[status]} ${id}${message ? `: ${message}` : ""}`;

/** Tells on the card what became of a file. */
export function report({ id, outcomes }, card, ...actions) {
  const failures = outcomes.filter((outcome) => outcome.status === "failed");
  const news = outcomes.filter(({ status }) => status !== "failed" && status !== "skipped");
  const [{ status, message }] = outcomes;
  const isBatch = outcomes.length > 1;
  const what = isBatch
    ? `${count(outcomes.length - failures.length, "record")} read`
    : `${VERBS[status]} ${id ?? ""}`;
  const notes = [
    ...failures.map(inWords),
    ...outcomes.flatMap((outcome) => outcome.notices),
    ...(isBatch ? news.map(inWords) : [message]),
  ];
  const open =
    id && !isShown(id) && h("a", { href: programmeLink(id), onclick: () => card.dismiss() }, "Open");
  card.finish([`${what.trim()}. `, open], notes.slice(0, MOST_NOTES), ...actions);
  announce(id);
}
