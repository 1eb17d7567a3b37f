// What a reload must not hide: a user's jobs that go on or have failed, and files that were never sent.

import { get, session } from "../api.js";
import { count } from "../words.js";
import { report, watch } from "./sending.js";
import { forgetSent, unsentNames, UploadCard } from "./tray.js";

const MOST_DISMISSED = 200; // the server lists a hundred jobs

const dismissed = () => JSON.parse(localStorage.getItem("dismissed jobs")) ?? [];

/** Its failure comes back with every new page until its card is dismissed. */
export function follow(job, card) {
  card.onDismiss = () => {
    const ids = [job.id, ...dismissed()].slice(0, MOST_DISMISSED);
    if (card.hasFailed) localStorage.setItem("dismissed jobs", JSON.stringify(ids));
  };
  return watch(job, card);
}

async function resumeJobs() {
  const jobs = await get("api/jobs?state=queued&state=running&state=failed");
  const own = jobs.filter((job) => job.name && job.author === session.user && !dismissed().includes(job.id));
  for (const job of own.reverse()) {
    const card = new UploadCard(job.name);
    follow(job, card).then(
      (result) => report(result, card),
      (error) => card.fail(error),
    );
  }
}

function tellOfUnsent() {
  const names = JSON.parse(sessionStorage.getItem("unsent")) ?? [];
  sessionStorage.removeItem("unsent");
  if (!names.length) return;
  const card = new UploadCard(names.length > 1 ? count(names.length, "file") : names[0]);
  const which =
    names.length > 1 ? `these were sent. Add them again: ${names.join(", ")}` : "it was sent. Add it again.";
  card.fail(new Error(`The page was left before ${which}`));
}

export function resumeUploads() {
  let editor = null;
  document.addEventListener("session", () => {
    const now = session.may_write ? session.user : null;
    if (now === editor) return;
    if (editor) forgetSent();
    if ((editor = now)) resumeJobs().catch(() => (editor = null));
  });
  addEventListener("beforeunload", (event) => unsentNames().length && event.preventDefault());
  addEventListener("pagehide", () => sessionStorage.setItem("unsent", JSON.stringify(unsentNames())));
  tellOfUnsent();
}
