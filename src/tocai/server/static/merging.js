// "Merge file": what each file would add or replace is shown first, and nothing is written until then.

import { get } from "./api.js";
import { button, dialog, field, fill, form, h, message, prose, reporting } from "./dom.js";
import { addFiles } from "./uploads.js";
import { capital } from "./words.js";
import { inPageWords } from "./writer.js";

const PERIODS = ["First half", "Second half", "Extra time", "Its second half"];
const MOST_NOTICES = 12;

export function mergeButton(programme) {
  const onchange = reporting(() => {
    const files = [...chooser.files];
    chooser.value = "";
    return files.length && previewMerge(programme, files);
  });
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange });
  const title = "Add a log, captions, a catalogue record or the media to this programme";
  return [button("Merge file", () => chooser.click(), { symbol: "upload", title }), chooser];
}

async function previewMerge(programme, files) {
  const plan = await get("api/uploads/plan", {
    method: "POST",
    json: { names: files.map((file) => file.name) },
  });
  const parts = plan.map(({ file, sort }) =>
    (sort === "media" ? mediaPart : documentPart)(programme, files[file]),
  );
  const submit = async () => {
    // What is merged must be what was shown, and a kick-off may have been typed since.
    const news = await Promise.all(parts.map((part) => part.check()));
    if (news.some(Boolean)) return;
    const ready = parts.filter((part) => part.isReady());
    if (!ready.length) throw new Error("There is nothing here to merge.");
    for (const part of ready) await part.merge();
    if (parts.some((part) => part.hasFault())) return; // which is still there to read, and to put right
    box.close();
    if (plan.some(({ sort }) => sort !== "media")) message("Merged. “Undo” takes a file back.");
  };
  const answers = h(
    "div.row.answers",
    button("Cancel", () => box.close()),
    h("button.primary", "Merge"),
  );
  const elements = parts.map((part) => part.element);
  const box = dialog(`Merge into “${programme.title}”`, form("form.stack", submit, elements, answers));
  await Promise.all(parts.map((part) => part.check()));
}

/** Media is too large to send twice, so this goes by what the programme has. */
function mediaPart(programme, file) {
  const { name, size, sha256 } = programme.description.media ?? {};
  const replace = Boolean(sha256) && size !== file.size;
  const effect = replace
    ? `It replaces the media ${name}, and all that was detected in that. Corrections, logs and captions stay.`
    : sha256
      ? "It has the size of this programme's media. If it is other media, it will be refused."
      : "It becomes this programme's media, and is analysed. Nothing is replaced.";
  let isSent = false;
  const merge = () => {
    isSent = true;
    reporting(addFiles)([file], { into: programme.id, replace }); // its card shows the progress
  };
  const element = h("div.merged", h("strong", file.name), h(replace ? "p.warning" : "p", effect));
  return { element, check: () => false, isReady: () => !isSent, hasFault: () => false, merge };
}

/** A dry run says what a log, captions or a record would do. */
function documentPart(programme, file) {
  const report = h("div", { role: "status" }, h("p.muted", "Checking…"));
  const replaces = h("input", { type: "checkbox" });
  const replacing = h(
    "label.inline",
    { hidden: true },
    replaces,
    "It is a new version: replace the earlier one",
  );
  const halves = PERIODS.map((name, at) =>
    field(name, { placeholder: ["such as 3:10", "such as 1:05:00"][at] }),
  );
  const kickoffs = h(
    "details.kickoffs",
    { hidden: !/\.(csv|tsv|txt|xlsx?|ods|json)$/i.test(file.name) },
    h("summary", "Kick-offs, for a log by match clock"),
    h("p.muted", "Where each half begins in the recording."),
    h("div.pair", halves),
  );
  const element = h("div.merged", h("strong", file.name), report, replacing, kickoffs);
  let [checked, running, isReady, hasFault] = [null, null, false, false];

  const options = () => {
    const times = halves.map((half, at) => [at + 1, half.querySelector("input").value.trim()]);
    const kickoff = times
      .filter(([, time]) => time)
      .map((pair) => pair.join("="))
      .join(",");
    const all = {
      name: file.name,
      into: programme.id,
      replace: replaces.checked,
      ...(kickoff && { kickoff }),
    };
    return String(new URLSearchParams(all));
  };
  const send = (query) => get(`api/descriptions?${query}`, { method: "POST", body: file });
  const line = (selector, text) => h(selector, prose(inPageWords(programme, ofKickoffFields(text))));

  async function rehearse(query) {
    const { outcomes, error } = await send(`${query}&dry_run=true`).catch((error) => ({ error }));
    if (query !== checked) return;
    const said = error ? [error.message] : outcomes.flatMap((one) => [one.message, ...one.notices]);
    if (said.some((text) => text?.includes("--replace"))) replacing.hidden = false;
    if (said.some((text) => text?.includes("--kickoff")))
      Object.assign(kickoffs, { hidden: false, open: true });
    if (error?.mayPass) checked = null;
    hasFault = Boolean(error);
    isReady = !error && outcomes.some(({ status }) => status !== "skipped" && status !== "failed");
    const notices = outcomes?.flatMap((one) => one.notices).slice(0, MOST_NOTICES);
    fill(
      report,
      error ? line("p.warning", error.message) : outcomes.map((one) => line(...effectOf(one))),
      notices?.map((notice) => line("p.muted", capital(notice))),
    );
  }

  /** Whether there was anything new to show. */
  async function check() {
    const query = options();
    const isNews = query !== checked || running !== null;
    if (query !== checked) {
      checked = query;
      const own = (running = rehearse(query).finally(() => running === own && (running = null)));
    }
    await running;
    return isNews;
  }

  const merge = () =>
    programme.writer.inTurn(async () => {
      await send(checked);
      isReady = false;
      fill(report, h("p", "Merged."));
      await programme.load();
    });
  element.addEventListener("change", reporting(check));
  return { element, check, isReady: () => isReady, hasFault: () => hasFault, merge };
}

function effectOf({ status, message }) {
  if (status === "failed") return ["p.warning", message];
  if (status === "skipped") return ["p", `Nothing would change: ${message}.`];
  if (message?.startsWith("replaced "))
    return ["p.warning", `It replaces ${message.slice("replaced ".length)}. Corrections stay.`];
  if (status === "merged") return ["p", `It is added${message ? ` ${message}` : ""}. Nothing is replaced.`];
  return ["p.warning", `It changes this programme${message ? `: ${message}` : ""}.`];
}

const ofKickoffFields = (text) =>
  text
    .replace(/add it with --into ID --kickoff.*?recording|give it as --kickoff.*/, "give the kick-offs below")
    .replace(/--kickoff.*?: /, "The kick-offs: ");
