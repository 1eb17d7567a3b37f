// Adding files: choosing or dropping them, and sending them in an order that brings each to its programme.

import { droppedFiles, pathOfFile } from "./adding/folders.js";
import { importInventory, inventoryButton } from "./adding/inventory.js";
import { follow } from "./adding/resuming.js";
import { report, send, uploadPath } from "./adding/sending.js";
import { UploadCard } from "./adding/tray.js";
import { analysisButton, analysisChoice } from "./analysis-choice.js";
import { get, session, signIn } from "./api.js";
import { button, h, reporting } from "./dom.js";
import { count, number } from "./words.js";

const MOST_FILES = 5000; // their names must fit in one request
const LEFT_OUT = {
  hidden: "hidden",
  unknown: "neither media nor named as a description",
  frame: "frames of a scanned film, which must be added on the server",
};

/** An unseen input, and what opens it for files or for a folder. */
function fileChooser(take) {
  const onchange = reporting(() => {
    const files = [...input.files];
    input.value = "";
    return take(files);
  });
  const input = h("input", { type: "file", multiple: true, hidden: true, onchange });
  const opener = (webkitdirectory) => () => Object.assign(input, { webkitdirectory }).click();
  return { input, forFiles: opener(false), forFolder: opener(true) };
}

export function addControls() {
  const importer = (close) => {
    const take = async (files) => {
      close();
      for (const file of files) {
        const card = new UploadCard(file.name);
        await importInventory(file, card).catch((error) => card.fail(error));
      }
    };
    const { input, forFiles } = fileChooser(take);
    return session.may_write && [button("Import…", forFiles, { primary: true }), input];
  };
  const { input, forFiles, forFolder } = fileChooser(addFiles);
  return [
    inventoryButton(importer),
    session.may_write && [
      analysisButton(),
      button("Add a folder", forFolder, { symbol: "folder", class: "wide-only" }),
      button("Add files", forFiles, { symbol: "plus", primary: true }),
      input,
    ],
  ];
}

export function acceptDrops() {
  const mark = (isOver) => document.body.classList.toggle("dropping", isOver && session.may_write);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const take = async ({ dataTransfer }) => {
    if (!session.may_write) throw new Error("Sign in as an editor to add files.");
    await addFiles(await droppedFiles(dataTransfer));
  };
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    mark(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || mark(false));
  addEventListener("drop", (event) => {
    mark(false);
    if (!hasFiles(event)) return;
    event.preventDefault();
    reporting(take)(event);
  });
}

/** Settles once every file is described or has failed. `target` may have `into` and `replace`. */
export async function addFiles(files, target = {}) {
  if (!files.length) throw new Error("There are no files in that folder.");
  if (files.length > MOST_FILES) throw new Error(`Add at most ${number(MOST_FILES)} files at a time.`);
  await signIn();
  const options = Object.entries({ ...analysisChoice(), ...target });
  const plan = await get("api/uploads/plan", { method: "POST", json: { names: files.map(pathOfFile) } });
  tellOfLeftOut(plan, files);
  const uploads = new Map();
  for (const step of plan.filter(({ sort }) => !(sort in LEFT_OUT))) {
    const file = files[step.file];
    const card = new UploadCard(pathOfFile(file));
    uploads.set(step.file, { ...step, number: step.file, file, card, least: {} }); // the least access and embargo
  }
  const media = [...uploads.values()].filter(({ sort }) => sort === "media");
  for (const upload of target.into ? [] : uploads.values()) await goFirstIfDue(upload, options, media);
  for (const upload of uploads.values()) {
    const companions = upload.together.map((index) => uploads.get(index));
    if (!upload.id) await start(upload, options, companions);
  }
  await Promise.all([...uploads.values()].map((upload) => upload.id));
}

/** What restricts access goes before its media, which would otherwise be public until its turn came. */
async function goFirstIfDue(upload, options, media) {
  const { file, card, sort } = upload;
  try {
    if (sort === "sheet" && (await importInventory(file, card, { unlessLog: true })))
      upload.id = Promise.resolve();
    else if (sort === "record" && (await restrict(upload, media)) && (await mayLead(upload)))
      await start(upload, options, []);
    else card.show("Waiting");
  } catch (error) {
    upload.id = Promise.resolve(card.fail(error));
  }
}

/** Has the media that a record may be about sent with its restriction. Resolves to whether it has one. */
async function restrict({ file, card, together }, media) {
  const restrictions = media.length ? await send(uploadPath("uploads/restrictions", file, []), file, card) : [];
  const byStem = Map.groupBy(media, (upload) => upload.stem);
  for (const { stems, access, embargo } of restrictions) {
    const named = stems.flatMap((stem) => byStem.get(stem) ?? []);
    const nearest = named.filter((upload) => together.includes(upload.number));
    for (const upload of nearest.length ? nearest : named) {
      if (access !== "public" && upload.least.access !== "private") upload.least.access = access;
      if (embargo > (upload.least.embargo ?? "")) upload.least.embargo = embargo;
    }
  }
  return restrictions.length > 0;
}

/** Only as a new programme, since without its media a record could land on a namesake. */
async function mayLead({ file, card, may_lead }) {
  const rehearse = () => send(uploadPath("descriptions", file, [["dry_run", true]]), file, card);
  return may_lead && (await rehearse()).outcomes.some((outcome) => outcome.status === "added");
}

/** Resolves once the file is sent. `upload.id` then promises its programme's id, or nothing if it fails. */
async function start(upload, options, companions) {
  const { file, card } = upload;
  const sent = whereTheyWent(companions).then((together) =>
    send(uploadPath("descriptions", file, [...options, ...Object.entries(upload.least), ...together]), file, card),
  );
  const conclude = async (reply) => {
    const result = reply.state ? await follow(reply, card) : reply;
    report(result, card, !reply.state && replaceButton(result, upload));
    return result.id;
  };
  upload.id = sent.then(conclude).catch((error) => card.fail(error));
  await sent.catch(() => {});
}

/** Sent without its companions' ids, a file could land on a namesake. */
async function whereTheyWent(companions) {
  const ids = await Promise.all(companions.map((companion) => companion.id));
  const failed = companions.find((_, index) => !ids[index]);
  if (failed) throw new Error(`Not added, since ${failed.file.name} was not.`);
  return companions.map(({ file }, index) => ["together", `${file.name}/${ids[index]}`]);
}

/** The server keeps a file beside one that it may be a new version of, and says how to replace that. */
function replaceButton({ id, outcomes: [outcome, ...others] }, { file, card }) {
  const isBeside = outcome.status === "merged" && outcome.notices.some((note) => note.includes("--replace"));
  const replace = async () => {
    card.remove();
    await addFiles([file], { into: id, replace: true });
  };
  return isBeside && !others.length && button("Replace the earlier one", replace);
}

function tellOfLeftOut(plan, files) {
  const lines = Object.entries(LEFT_OUT).map(([sort, why]) => {
    const names = plan.filter((step) => step.sort === sort).map((step) => files[step.file].name);
    const more = names.length > 20 ? ` and ${number(names.length - 20)} more` : "";
    return names.length > 0 && `${names.slice(0, 20).join(", ")}${more}: ${why}`;
  });
  const left = plan.filter(({ sort }) => sort in LEFT_OUT).length;
  if (left) new UploadCard(count(left, "file")).finish("Left out.", lines);
}
