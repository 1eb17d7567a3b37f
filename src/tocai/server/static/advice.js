// The server's messages end in advice for the command line. A page gives its own, or none.

const FOR_A_TERMINAL = /(^|\s)--[a-z]|`(tocai|hf) /;
const INSTEAD = [
  [/, as with --column.*/, " under “Read as”"],
  [/(give|correct|name its columns with) --column.*/, "say so under “Read as”"],
  [/^join them with --into$/, "to join them, use “Merge file” on the right one's page"],
  [
    /(add|attach) (it|the file) (with )?(--into|`tocai add)(?!.*--replace).*/,
    "use “Merge file” on its programme's page",
  ],
  [/`tocai restore .*?`/, "“Removed”, on the archive page,"],
  [/`tocai edit.*/, "an editor can change that on its page"],
  [/, or insist with --replace$/, ""],
];

export function forThePage(text) {
  const [cause, ...clauses] = text.replace(/: pip install '.*'$/, "").split("; ");
  const advice = clauses.map((clause) => INSTEAD.reduce((words, pair) => words.replace(...pair), clause));
  return [cause, ...advice.filter((clause) => !FOR_A_TERMINAL.test(clause))].join("; ");
}
