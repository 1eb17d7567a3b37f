// What the catalogue and the file say of a programme.

import { fill, h, reporting } from "./dom.js";
import { bytes, joined, lufs } from "./words.js";

export function detailsPane(programme) {
  const list = h("dl.facts");
  let copies = [];
  const rebuild = () => {
    const facts = factsOf(programme.description, copies).filter(([, values]) => values?.some(Boolean));
    fill(
      list,
      facts.map(([name, values]) =>
        h(
          "div",
          h("dt", name),
          values.map((value) => value && h("dd", value)),
        ),
      ),
    );
  };
  const readCopies = reporting(async () => {
    copies = await programme.read("/copies");
    rebuild();
  });
  programme.showing(rebuild);
  programme.on("media", readCopies);
  readCopies();
  return list;
}

function factsOf({ id, metadata = {}, media = {}, loudness, layers, entities, warnings }, copies) {
  const names = (terms) => terms?.map((term) => term.name);
  const notes = (internal) =>
    metadata.notes?.filter((note) => Boolean(note.internal) === internal).map((note) => note.text);
  const { video } = media;
  return [
    ["Warnings", warnings],
    ["About", notes(false)],
    ["Internal notes", notes(true)],
    [
      "Titles",
      metadata.titles?.map((title) => joined(title.text, title.part_number, title.part_name, title.type)),
    ],
    ["Made by", metadata.agents?.map((agent) => joined(agent.name, agent.role))],
    ["Dates", metadata.dates?.map((date) => joined(date.value, date.type))],
    ["Genres", names(metadata.genres)],
    ["Subjects", names(metadata.subjects)],
    ["Places", names(metadata.places)],
    ["Shows", names(entities)],
    ["Rights", metadata.rights?.map((rights) => joined(rights.text, rights.iri, rights.holder))],
    ["Access", metadata.access],
    ["Embargo", metadata.embargo],
    ["Languages", metadata.languages],
    ["Collections", metadata.collections],
    [
      "Copies",
      metadata.copies?.map((one) =>
        joined(one.carrier, one.format, one.generation, one.location, one.shelf_mark),
      ),
    ],
    ["Identifiers", [id, ...(metadata.identifiers ?? []).map((one) => joined(one.value, one.source))]],
    ["File", [joined(media.name, media.size && bytes(media.size))]],
    ["Verified", copies.map(({ name, verified }) => joined(name, verified?.slice(0, 10) ?? "not yet"))],
    [
      "Picture",
      video && [
        joined(
          video.codec,
          video.width && `${video.width}×${video.height}`,
          video.rate && `${+video.rate.toFixed(3)} fps`,
          video.scan,
        ),
      ],
    ],
    [
      "Sound",
      media.audio?.map((track) =>
        joined(track.codec, track.channels && `${track.channels} ch`, track.language),
      ),
    ],
    ["Loudness", [lufs(loudness)]],
    ["Layers", layers?.map((layer) => joined(layer.name, layer.origin, layer.author))],
  ];
}
