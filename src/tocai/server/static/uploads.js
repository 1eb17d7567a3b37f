// Adding files: choosing or dropping them, and following each until it is described.

import { credentials, Failure, finished, get, session, signIn } from "./api.js";
import { button, fill, h, prose, reporting } from "./dom.js";
import { count, programmeLink } from "./words.js";

const VERBS = {
  added: "Added as",
  merged: "Merged into",
  updated: "Updated",
  relinked: "Relinked",
  skipped: "Nothing new for",
  removed: "Removed",
};

let findsGoals = false;
let unsent = 0;

function fileButton(label, take, options) {
  const onchange = reporting(() => take([...chooser.files]).finally(() => (chooser.value = "")));
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange });
  return [button(label, () => chooser.click(), options), chooser];
}

export function mergeButton(programme) {
  const merge = async (files) => {
    await add(files, { into: programme.id });
    if (programme.signal.aborted) return;
    // The page is built anew, since it may have gained media or a pane.
    history.replaceState(null, "", programmeLink(programme.id, { t: +programme.time.toFixed(3) || null }));
    dispatchEvent(new Event("hashchange"));
  };
  const title = "Add a log, captions, a catalogue record or the media to this programme";
  return session.may_write && fileButton("Merge file", merge, { symbol: "upload", title });
}

export function addControls() {
  if (!session.may_write) return null;
  const choose = (event) => (findsGoals = event.target.checked);
  return h(
    "div.row",
    h(
      "label.inline",
      h("input", { type: "checkbox", checked: findsGoals, onchange: choose }),
      "Find soccer events",
    ),
    fileButton("Add files", add, { symbol: "plus", primary: true }),
  );
}

export function acceptDrops() {
  const mark = (isOver) => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    mark(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || mark(false));
  addEventListener("drop", (event) => {
    mark(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    reporting(add)([...event.dataTransfer.files]);
  });
  // Captions wait here while their media is analysed, and would be lost with the page.
  addEventListener("beforeunload", (event) => unsent && event.preventDefault());
}

async function add(files, target = findsGoals && { genre: "soccer" }) {
  await signIn();
  const names = files.map((file) => file.name);
  const plan = await get("api/uploads/plan", { method: "POST", json: { names } });
  const cards = files.map(progressCard);
  const programmes = []; // for each file, a promise of the id that it got, or of nothing if it failed
  unsent += files.length;
  for (const { file: index, together } of plan) {
    const sent = companions(together, names, programmes).then((found) =>
      send(files[index], [...Object.entries(target || {}), ...found], cards[index]),
    );
    programmes[index] = sent.then((reply) => follow(reply, files[index], cards[index])).catch(cards[index].fail);
    await sent.catch(() => {});
    unsent -= 1;
  }
  await Promise.all(programmes);
}

/** What became of the files that one may belong with. Sent without them, it could land on a namesake. */
async function companions(together, names, programmes) {
  const ids = await Promise.all(together.map((index) => programmes[index]));
  const failed = together.find((_, at) => !ids[at]);
  if (failed !== undefined) throw new Error(`Not added, since ${names[failed]} was not.`);
  return together.map((index, at) => ["together", `${names[index]}/${ids[at]}`]);
}

/** `fetch` cannot tell how much of a body has gone. */
function send(file, parameters, card) {
  const query = new URLSearchParams([["name", file.name], ...parameters]);
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", `api/descriptions?${query}`);
    for (const header of Object.entries(credentials())) request.setRequestHeader(...header);
    request.upload.onprogress = (event) => card.show("Uploading", event.loaded / (event.total || 1));
    request.onerror = () => reject(new Error("The upload broke off. Check the file and the connection."));
    request.onload = () =>
      request.status < 300
        ? resolve(request.response)
        : reject(new Failure(request.status, request.response ?? {}));
    request.send(file);
  });
}

const isNews = ({ status }) => status !== "failed" && status !== "skipped";
const inWords = ({ status, id, message }) => `${VERBS[status]} ${id}${message ? `: ${message}` : ""}`;

async function follow(reply, file, card) {
  const show = (job) => card.show(job.state === "queued" ? "Waiting" : "Analysing", job.progress);
  const { id, outcomes } = reply.state ? await finished(reply, show) : reply;
  const failures = outcomes.filter((outcome) => outcome.status === "failed");
  const [{ status, message }] = outcomes;
  const read = count(outcomes.length - failures.length, "record");
  const what = outcomes.length > 1 ? `${read} read` : `${VERBS[status]} ${id ?? ""}`.trim();
  const notes = [
    ...failures.map((failure) => failure.message),
    ...(outcomes.length > 1 ? outcomes.filter(isNews).map(inWords) : [message]),
    ...outcomes.flatMap((outcome) => outcome.notices),
  ].filter(Boolean);
  const lines = [...new Set(notes)].map((note) => h("p.muted", prose(note)));
  const isShown = () => location.hash.split("?")[0] === programmeLink(id);
  // The server keeps a file beside one that it may be a new version of, and says how to replace that.
  const mayReplace = status === "merged" && !reply.state && notes.some((note) => note.includes("--replace"));
  const replace = async () => {
    card.remove();
    await add([file], { into: id, replace: true });
    if (isShown()) dispatchEvent(new Event("hashchange"));
  };
  card.end(
    "done",
    h("p", `${what}. `, id && !isShown() && h("a", { href: programmeLink(id), onclick: card.remove }, "Open")),
    lines.slice(0, 3),
    lines.length > 3 && h("details", h("summary", `${lines.length - 3} more`), lines.slice(3)),
    mayReplace && outcomes.length === 1 && button("Replace the earlier one", replace),
  );
  document.dispatchEvent(new Event("added"));
  return id;
}

function progressCard(file) {
  const [stage, bar] = [h("p.muted", "Waiting"), h("progress", { value: 0, "aria-label": file.name })];
  const body = h("div", h("strong", file.name), stage, bar);
  const card = h("div.note", body);
  document.getElementById("uploads").append(card);
  const remove = () => card.remove();
  const end = (kind, ...content) => {
    card.classList.add(kind);
    fill(body, h("strong", file.name), h("div", { role: "status" }, ...content));
    card.append(button("Dismiss", remove, { symbol: "close", bare: true }));
  };
  const show = (name, done) => {
    stage.textContent = `${name} ${Math.round(done * 100)}%`;
    bar.value = done;
  };
  return { show, end, remove, fail: (error) => end("error", h("p", prose(error.message))) };
}
