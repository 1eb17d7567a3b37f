// Adding files: choosing or dropping them, and following each until it is described.

import { credentials, Failure, finished, signIn } from "./api.js";
import { button, fill, h, prose, reporting } from "./dom.js";
import { count, programmeLink } from "./words.js";

let findsGoals = false;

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
  return fileButton("Merge file", merge, { symbol: "upload", title });
}

export function addControls() {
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
}

async function add(files, target = findsGoals && { genre: "soccer" }) {
  await signIn();
  const cards = files.map(progressCard);
  const analyses = [];
  for (const [index, file] of files.entries()) {
    const sent = send(file, target, cards[index]);
    analyses.push(sent.then((reply) => follow(reply, cards[index])).catch(cards[index].fail));
    await sent.catch(() => {});
  }
  await Promise.all(analyses);
}

/** `fetch` cannot tell how much of a body has gone. */
function send(file, target, card) {
  const query = new URLSearchParams({ name: file.name, ...target });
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

async function follow(reply, card) {
  const show = (job) => card.show(job.state === "queued" ? "Waiting" : "Analysing", job.progress);
  const { id, outcomes } = reply.state ? await finished(reply, show) : reply;
  const failures = outcomes.filter((outcome) => outcome.status === "failed");
  const verb = { added: "Added", merged: "Merged", updated: "Updated" }[outcomes[0].status] ?? "Already here";
  const what = outcomes.length > 1 ? `${count(outcomes.length - failures.length, "record")} read` : verb;
  const notes = [
    ...failures.map((failure) => failure.message),
    ...outcomes.flatMap((outcome) => outcome.notices),
  ];
  const isShown = location.hash.split("?")[0] === programmeLink(id);
  card.end(
    "done",
    h("p", `${what}. `, id && !isShown && h("a", { href: programmeLink(id), onclick: card.remove }, "Open")),
    notes.slice(0, 3).map((note) => h("p.muted", note)),
  );
  document.dispatchEvent(new Event("added"));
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
