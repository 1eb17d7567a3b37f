// The files of a drop, with those inside its folders.

const paths = new WeakMap();

/** With its folders before it, if it came in one. */
export const pathOfFile = (file) => paths.get(file) || file.webkitRelativePath || file.name;

/** A drop can be read only while its event lasts, so this takes the entries before it awaits anything. */
export async function droppedFiles({ items }) {
  const found = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
    });
  return (await Promise.all(found)).flat();
}

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    paths.set(file, entry.fullPath.slice(1));
    return [file];
  }
  const [reader, inside] = [entry.createReader(), []];
  let some; // a hundred at a time
  do inside.push(...(some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))));
  while (some.length);
  inside.sort((one, other) => one.name.localeCompare(other.name));
  return (await Promise.all(inside.map(filesIn))).flat();
}
