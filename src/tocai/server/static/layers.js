// Adding an optional layer to a stored programme, and following the job that does it.

import { OPTIONS, SOCCER } from "./analysis-choice.js";
import { finished, get, pathOf, session, signIn } from "./api.js";
import { button, dialog, fill, form, h, message, reporting } from "./dom.js";

/** Those that this server can run, that the media allows, and that the programme lacks. */
function lacking({ description: { media, layers = [] }, summary, duration }) {
  const has = (name) => layers.some((layer) => layer.name === (name === SOCCER ? "events" : name));
  const allows = (name) =>
    name === "transcript" ? media?.audio : media?.video && (name !== SOCCER || duration);
  return summary.has_media ? [...session.layers, SOCCER].filter((name) => allows(name) && !has(name)) : [];
}

/** A button, which gives way to a progress bar while a job runs, even one from before a reload. */
export function layersButton(programme) {
  const [holder, { id, signal }] = [h("span.row"), programme];
  const opener = button("Add a layer", choose, { symbol: "plus" });
  const follow = reporting(async (job) => {
    const bar = h("progress.short", { value: 0 });
    fill(holder, h("label.inline", "Analysing", bar));
    try {
      await finished(job, ({ progress }) => (bar.value = progress), signal);
      await programme.load();
      message("The analysis is done.");
    } finally {
      fill(holder, opener);
    }
  });

  function choose() {
    const submit = async (chosen) => {
      const { [SOCCER]: soccer, ...layers } = chosen;
      if (!Object.keys(chosen).length) throw new Error("Choose a layer.");
      await signIn();
      const json = { layers: Object.keys(layers), genre: soccer && SOCCER };
      follow(await get(pathOf(id, "/layers"), { method: "POST", json }));
      box.close();
    };
    const choice = (name) =>
      h("label.inline", h("input", { type: "checkbox", name }), OPTIONS[name]?.[0] ?? name);
    const about = h(
      "p.muted",
      "The stored media is analysed for it. Corrections stay, and you may leave the page.",
    );
    const box = dialog(
      "Add a layer",
      form("form.stack", submit, lacking(programme).map(choice), about, h("button.primary", "Analyse")),
    );
  }

  programme.showing(() => (opener.hidden = !lacking(programme).length));
  reporting(async () => {
    const jobs = await get("api/jobs?state=queued&state=running", { signal });
    const job = jobs.find((each) => each.kind === "layers" && each.description === id);
    if (job) follow(job);
  })();
  return fill(holder, opener);
}
