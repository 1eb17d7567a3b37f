"""Reading a PBCore description document or instantiation document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tocai.mapping.adapter.source import Found
from tocai.mapping.catalogues import common, copies, vocabulary
from tocai.mapping.catalogues.asides import BOUNDS, CONDITIONS, COORDINATES, take_aside
from tocai.mapping.catalogues.assembly import Assembly
from tocai.mapping.catalogues.copies import Instance
from tocai.mapping.catalogues.durations import stated_duration
from tocai.mapping.catalogues.tracing import Node
from tocai.mapping.plain.typed_values import Notation
from tocai.model import (
    Agent,
    AudioTrack,
    Copy,
    Description,
    Identifier,
    Media,
    Note,
    Rights,
    Term,
    VideoTrack,
)

ONE_COPY = "pbcoreInstantiationDocument"
SHELF_MARK, EXTENT = "Shelf mark", "Extent"  # as the source of an identifier, and the type of an annotation

_UNITS = {"": 1, "b": 1, "byte": 1, "bytes": 1, "hz": 1, "khz": 1000, "bit/second": 1, "bps": 1}
_DURATIONS = ("instantiationDuration", "instantiationEssenceTrack/essenceTrackDuration")
_DURATION_TYPES = re.compile(r"(total_)?(duration|run(ning)?_?time|length)")


def read_record(record: Node, target: Description | None) -> Found:
    alone = record.name == ONE_COPY
    held = [record] if alone else record.each("pbcoreInstantiation")
    ordered = copies.state_instances([(node, _instance(node)) for node in held], alone=alone)
    assembly = Assembly(record.trace, ordered[0][1].media if ordered else Media(), target)
    if ordered:
        starts = ("instantiationTimeStart", "instantiationEssenceTrack/essenceTrackTimeStart")
        assembly.set_start(ordered[0][0].first(*starts))
    for node in _durations(record, [node for node, _ in ordered]):
        assembly.offer_duration(node, node.peek("unitsOfMeasure"))
    _add_parts(assembly, record, None)

    _state_titles(record)
    for node in record.filled("pbcoreIdentifier"):
        node.states("identifiers", Identifier(node.take(), node.attribute("source")))
    copies.imply_identifiers(record.trace, assembly.media)
    _state_notes(record, held)
    _state_dates(record, held)
    _state_terms(record)
    for credit, roles, agent in _agents(record):
        credit.states("agents", agent, *roles)
    for summary in (
        *record.each("pbcoreRightsSummary"),
        *_rights_of_copies(held),
    ):
        if (rights := _rights(summary)) != Rights():
            summary.states("rights", rights)
    for relation in record.each("pbcoreRelation"):
        kinds = {vocabulary.key(node.text) for node in relation.each("pbcoreRelationType")}
        if "is_part_of" in kinds and (name := relation.first("pbcoreRelationIdentifier")):
            relation.first("pbcoreRelationType")
            relation.states("collections", name)
    return assembly.found()


def _durations(record: Node, held: list[Node]) -> Iterator[Node]:
    for copy in held:
        yield from copy.filled(*_DURATIONS)
    annotations = (
        *record.each("pbcoreAnnotation"),
        *(a for c in held for a in c.each("instantiationAnnotation")),
    )
    for node in annotations:
        if node.text and _DURATION_TYPES.fullmatch(vocabulary.key(node.peek("annotationType"))):
            yield node


def _language(node: Node) -> str | None:
    return take_aside(node, "annotation", "language").get("language")


def _state_titles(record: Node) -> None:
    titles = [
        (node, vocabulary.title(node.take(), node.attribute("titleType"), _language(node)))
        for node in record.filled("pbcoreTitle")
    ]
    if all(title.type for _, title in titles):
        # With no main title the first stands for the record, and the episode's tells it from its series.
        titles.sort(key=lambda pair: pair[1].type != "episode")
    for node, title in titles:
        node.states("titles", title)


def _description(node: Node) -> Note:
    return vocabulary.note(node.take(), node.attribute("descriptionType"), _language(node))


def _annotation(node: Node) -> Note:
    """Annotations are where catalogues keep their housekeeping, so one is internal unless it says not."""
    word = node.attribute("annotationType")
    note = replace(
        vocabulary.note(node.take(), word, _language(node)), internal=not vocabulary.is_public(word)
    )
    return replace(note, **take_aside(node, "annotation", "internal"))


def _state_notes(record: Node, held: list[Node]) -> None:
    for node in record.filled("pbcoreDescription"):
        node.states(*vocabulary.statement(_description(node)))
    for node in record.filled("pbcoreAnnotation"):
        if node.attribute("annotationType") == "Language":
            node.states("languages", node.take())
        else:
            node.states(*vocabulary.statement(_annotation(node)))
    if not record.trace.of("languages"):
        for node in (node for copy in held for node in copy.filled("instantiationLanguage")):
            for code in filter(None, map(str.strip, node.take().split(";"))):
                node.states("languages", code)


def _state_dates(record: Node, held: list[Node]) -> None:
    """Older records date only their copies. A copy's creation may be its digitising, so that is not taken."""
    own = record.filled("pbcoreAssetDate")
    for node in own or [node for copy in held for node in copy.filled("instantiationDate")]:
        date = vocabulary.date(node.text, node.peek("dateType") or None)
        if own or date.type in ("broadcast", "issued"):
            node.take()
            node.attribute("dateType")
            node.states("dates", date)


def _term(node: Node) -> Term:
    more = take_aside(node, "annotation", "language", "type", *COORDINATES, *BOUNDS)
    return Term(node.take(), node.attribute("ref"), node.attribute("source"), **more)


def _state_terms(record: Node) -> None:
    for node in record.filled("pbcoreSubject"):
        node.states(
            "subjects", replace(_term(node), type=vocabulary.subject_type(node.attribute("subjectType")))
        )
    for node in record.filled("pbcoreGenre"):
        node.states("genres", _term(node))
    for coverage in record.each("pbcoreCoverage"):
        for node in coverage.filled("coverage"):
            term, type = _term(node), (coverage.first("coverageType") or "").lower()
            if type == "temporal" or (not type and vocabulary.is_period(term.name)):
                coverage.states("subjects", vocabulary.period(term))
            else:
                coverage.states("places", vocabulary.located(term, term.name))


def _agents(record: Node) -> Iterator[tuple[Node, list[Node], Agent]]:
    """An agent for each role, with the element of its credit and that of the role."""
    for part in common.AGENT_PARTS:
        for credit in record.each(f"pbcore{part.title()}"):
            for name in credit.filled(part)[:1]:
                is_organisation = name.peek("annotation").lower() in ("organisation", "organization")
                if is_organisation:
                    name.attribute("annotation")
                agent = Agent(
                    name.take(), None, part, is_organisation, name.attribute("ref"), name.attribute("source")
                )
                roles = credit.filled(f"{part}Role")
                yield from ((credit, [role], replace(agent, role=role.take())) for role in roles)
                if not roles:
                    yield credit, [], agent


def _rights_of_copies(held: list[Node]) -> Iterator[Node]:
    for copy in held:
        yield from copy.each("instantiationRights")
        yield from _rights_of_copies(copy.each("instantiationPart"))


def _rights(summary: Node) -> Rights:
    inner = next(iter(summary.each("*")), summary)
    text = summary.take() if inner is summary else summary.first("rightsSummary")
    for embedded in [] if text else summary.filled("rightsEmbedded")[:1]:
        embedded.take()
        text = " ".join(" ".join(map(str, embedded.element.itertext())).split())
    more = take_aside(inner, "annotation", "holder", "type", *CONDITIONS)
    rights = Rights(text or None, summary.first("rightsLink") or inner.attribute("ref"), **more)
    return replace(rights, type=vocabulary.rights_type(rights.type))


def _labels(node: Node) -> tuple[str, str]:
    return node.peek("source"), node.peek("annotation")


def _is_file(node: Node) -> bool:
    return any(map(copies.is_file_label, _labels(node))) or copies.is_media_name(node.text)


def _is_shelf_mark(node: Node) -> bool:
    return any(map(copies.is_shelf_label, _labels(node)))


def _is_hash(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-fA-F]{64}", text))


def _quantity(parent: Node, name: str) -> int | None:
    """A whole number of bytes, hertz or bits a second. A rounded size such as 1.2 GB would match no file."""
    for node in parent.filled(name)[:1]:
        number, _, unit = node.text.partition(" ")
        with suppress(ValueError, KeyError):
            scale = _UNITS[(unit or node.peek("unitsOfMeasure")).lower()]
            quantity = common.whole(str(round(Notation().number(number) * scale)))
            node.take()
            node.attribute("unitsOfMeasure")
            return quantity
    return None


def _instance(node: Node) -> Instance:
    media = _media(node)
    rate = media.video.rate if media.video else None
    marks, identifiers = [], []
    for each in node.filled("instantiationIdentifier"):
        if _is_shelf_mark(each):
            marks.append(each.take())
        elif (source := each.attribute("source")) != common.OWN:
            identifiers.append(Identifier(each.take(), source))
    notes = [
        Note(each.take(), type=each.attribute("annotationType"), internal=True)
        for each in node.filled("instantiationAnnotation")
    ]
    extent = next((note for note in notes if note.type == EXTENT), None)
    durations = ((each, stated_duration(each.text, rate)) for each in node.filled(*_DURATIONS))
    copy = Copy(
        carrier=node.first("instantiationPhysical"),
        format=node.first("instantiationDigital"),
        identifiers=tuple(identifiers),
        generation="; ".join(each.take() for each in node.filled("instantiationGenerations")) or None,
        location=node.first("instantiationLocation"),
        shelf_mark="; ".join(marks) or None,
        duration=next((seconds for each, seconds in durations if seconds and each.take()), None),
        size=media.size,
        media_type=node.first("instantiationMediaType"),
        standard=node.first("instantiationStandard"),
        colour=node.first("instantiationColors"),
        extent=extent.text if extent else None,
        date=node.first("instantiationDate"),
        notes=tuple(note for note in notes if note is not extent),
    )
    return Instance(copy, media)


def _media(copy: Node) -> Media:
    video, audio = None, []
    for track in copy.each("instantiationEssenceTrack"):
        types = [node.text.lower() for node in track.each("essenceTrackType")]
        if "video" in types and video is None:
            video = _video(track)
        elif "audio" in types:
            audio.append(_audio(track))
    files = (n.take() for n in copy.filled("instantiationIdentifier", "instantiationLocation") if _is_file(n))
    hashes = (node.text.lower() for node in copy.each("instantiationIdentifier") if _is_hash(node.text))
    return Media(
        name=next(files, None),
        sha256=next(hashes, None),
        size=_quantity(copy, "instantiationFileSize"),
        format=copy.first("instantiationDigital", "instantiationPhysical"),
        bit_rate=_quantity(copy, "instantiationDataRate"),
        video=video,
        audio=tuple(audio),
    )


def _video(track: Node) -> VideoTrack:
    track.first("essenceTrackType")
    size = re.match(r"(\d{1,6}) ?[x×] ?(\d{1,6})", track.first("essenceTrackFrameSize") or "")
    width, height = map(int, size.groups()) if size else (None, None)
    rate = common.rate_or_none(track.first("essenceTrackFrameRate"))
    bits = common.whole(track.first("essenceTrackBitDepth"))
    return VideoTrack(track.first("essenceTrackEncoding"), width, height, rate, bits=bits)


def _audio(track: Node) -> AudioTrack:
    track.first("essenceTrackType")
    counts = (
        n.take() for n in track.each("essenceTrackAnnotation") if n.peek("annotationType") == "Channels"
    )
    return AudioTrack(
        track.first("essenceTrackEncoding"),
        common.whole(next(counts, None)),
        _quantity(track, "essenceTrackSamplingRate"),
        track.first("essenceTrackLanguage"),
    )


def _add_parts(assembly: Assembly, whole: Node, parent: str | None) -> None:
    """Parts, and descriptions or subjects that a cataloguer gave times to."""
    for part in whole.each("pbcorePart"):
        values = {
            "id": part.first("pbcoreIdentifier"),
            "kind": part.attribute("partType"),
            "start": part.attribute("startTime"),
            "end": part.attribute("endTime"),
        }
        notes = []
        for node in part.filled("pbcoreTitle"):
            if node.peek("titleType") == "Label" and "label" not in values:
                values["label"] = node.take()
            else:
                notes.append((node, Note(node.take(), "title")))
        notes += [(node, _description(node)) for node in part.filled("pbcoreDescription")]
        notes += [(node, Note(node.take(), "keyword")) for node in part.filled("pbcoreSubject")]
        for name in common.AGENT_PARTS:
            for credit in part.each(f"pbcore{name.title()}"):
                notes += [(credit, Note(node.take(), "who")) for node in credit.filled(name)[:1]]
        for node in part.filled("pbcoreAnnotation"):
            if common.is_measure(
                measure := node.attribute("annotationType") or "", node.text, values["kind"]
            ):
                values[measure] = node.take()
            else:
                notes.append((node, _annotation(node)))
        _add_parts(assembly, part, assembly.add_part(part, values, notes, parent))
    for node in (*whole.each("pbcoreDescription"), *whole.each("pbcoreSubject")):
        if node.peek("startTime") and node.text:
            note = _description(node) if node.name == "pbcoreDescription" else Note(node.take(), "keyword")
            times = {"start": node.attribute("startTime"), "end": node.attribute("endTime")}
            assembly.add_part(node, times, [(node, note)], parent)
