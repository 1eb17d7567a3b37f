// Going back: undoing, the history, and removing or restoring the whole programme.

import { pathOf, request, session } from "./api.js";
import { button, confirmed, dialog, h, message } from "./dom.js";
import { capital, joined } from "./words.js";

/** These act on the whole programme, so they must not be tried again on a revision that was not seen. */
function onWhatIsShown(programme, plan) {
  return programme.writer.write(({ isRetry }) => {
    if (isRetry)
      throw new Error("Not done: somebody else has just changed this programme. You now see theirs.");
    return plan();
  });
}

export async function undo(programme) {
  let change;
  const reply = await onWhatIsShown(programme, async () => {
    change = await programme.read("/undo");
    if (!change) return message("There is nothing to undo.");
    const isUnseen = change.number > programme.revision; // then the server refuses it
    const whose = h("p", `The latest change is not yours: ${joined(change.action, change.author)}.`);
    const isMeant =
      isUnseen || change.author === session.user || (await confirmed("Undo it?", "Undo", whose));
    return isMeant ? ["POST", "/undo"] : null;
  });
  if (reply) message(`Undone: ${change.action}.`);
}

export async function showHistory(programme) {
  const restore = async (number) => {
    await onWhatIsShown(programme, () => ["POST", `/restore?revision=${number}`]).catch(async (error) => {
      await list();
      throw error;
    });
    box.close();
    const change = await programme.read("/undo");
    const kept = change?.action.match(/; access: ([^;]+)/);
    message(`Restored revision ${number}.${kept ? ` It is ${kept[1]}.` : ""}`);
  };
  const row = ({ number, time, author, action, deleted }) => {
    const back = button("Restore", () => restore(number), { "aria-label": `Restore revision ${number}` });
    const words = h(
      "span.entry-words",
      h("span.name", { title: action }, `${number}. ${capital(action)}`),
      h("span.muted", joined(new Date(time).toLocaleString(), author)),
    );
    const isShown = number === programme.revision;
    return h(
      "li.row.spread",
      words,
      isShown ? h("span.tag", "shown") : session.may_write && !deleted && back,
    );
  };
  const rows = h("ul.stack.revisions");
  const list = async () => rows.replaceChildren(...(await programme.read("/history")).reverse().map(row));
  await list();
  const box = dialog("History", rows);
}

export async function remove(programme) {
  const effect = h(
    "p",
    `“${programme.title}” leaves every list, search and query. It can be restored whole.`,
  );
  if (await confirmed("Remove this programme?", "Remove", effect))
    await onWhatIsShown(programme, () => ["DELETE", ""]).catch((error) => {
      if (error.status !== 404) throw error; // which is how the page learns that it is gone
    });
}

export const bringBack = (id) => request(pathOf(id, "/restore"), { method: "POST" });
