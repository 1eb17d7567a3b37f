"""A correction that is stored as a patch gives just what writing the whole description gives."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import pytest
from sqlalchemy import func, select

import tocai
from tests.archive.samples import segment
from tocai.archive import in_place
from tocai.archive.tables import revisions
from tocai.errors import InputError
from tocai.mapping.document import Document
from tocai.model import Box, Colour, Description, Layer

WORDS = "harbour bridge ferry strike the new opens night river crowd".split()  # noqa: SIM905
LAYERS = ("scenes", "shots", "audio", "peaks", "soccer", "transcript", "screen-text", "pictures")


def programme(seed=0, seconds=600):
    chance, found = random.Random(seed), []

    def add(prefix, kind, start, end, *words, **more):
        found.append(segment(f"{prefix}{len(found)}", kind, start, end, *words, **more))
        return found[-1].id

    def edges(first, last, count):
        return pairwise(
            [first, *sorted(chance.sample(range(first + 1, last), min(count, last - first - 1))), last]
        )

    def words(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))

    for first, last in edges(0, seconds, seconds // 40):
        scene = add("sc", "scene", first, last, "story", layer="scenes")
        for start, end in edges(first, last, (last - first) // 7):
            look = {
                "edge_histogram": tuple(chance.choices(range(8), k=80)),
                "colours": (Colour(tuple(chance.choices(range(256), k=3)), 1.0),),
                "key_frame": Fraction(start + end, 2),
            }
            shot = add("s", "shot", start, end, layer="shots", parent=scene, **look)
            add("t", "transition", end, end, "cut", layer="shots")
            if chance.random() < 0.3:
                add(
                    "d",
                    "depiction",
                    start,
                    min(seconds, end + chance.choice([0, 9])),
                    words(1),
                    layer="pictures",
                )
            if chance.random() < 0.15:
                peak = add("p", "peak", start, start + 0.5, layer="peaks", loudness=-9.0)
                add("e", "event", start, end, "goal", layer="soccer", evidence=(shot, peak))
            for line in range(chance.choice([0, 0, 0, 2])):
                add(
                    "x",
                    "text",
                    start,
                    end,
                    None,
                    words(3),
                    layer="screen-text",
                    region=Box(9, 30 * line, 99, 20),
                )
    for start, end in edges(0, seconds, 3):
        add("a", "audio", start, end, "speech", layer="audio")
    for start, end in edges(0, seconds, seconds // 5):
        add("c", "segment", start, end, "caption", words(chance.choice([2, 30])), layer="transcript")
    add("x", "text", 0, seconds, "logo", "TV1", layer="screen-text", region=Box(500, 9, 40, 20))
    layers = tuple(Layer(name, "detected", "tocai") for name in LAYERS)
    return Description(duration=Fraction(seconds), layers=layers, segments=tuple(found))


def correction(chance, description):
    one = chance.choice([each for each in description.segments if each.span])
    time, step = float(one.span.start), chance.choice([-3, -0.04, 0.04, 1, 40])
    return chance.choice(
        [
            ("change", [one.id], {"label": chance.choice(["goal", "caption", None])}),
            ("change", [one.id], {"text": " ".join(chance.choices(WORDS, k=chance.choice([1, 50])))}),
            ("change", [one.id], {"review": chance.choice(["accepted", "rejected", None])}),
            ("change", [one.id], {"start": time + step}),
            ("change", [one.id], {"end": float(one.span.end) + step}),
            ("add", [], {"label": "goal", "start": time + 2, "end": time + 3, "text": "ferry"}),
            ("add", [], {"kind": "shot", "start": time, "end": time + 1, "parent": one.parent}),
            ("remove", [one.id], {}),
            ("split", [one.id, float(one.span.start + one.span.duration / 2)], {}),
            ("merge_with_next", [one.id], {}),
            (
                "set_metadata",
                [],
                {chance.choice(["title", "genres", "series"]): chance.choice([*WORDS[:2], None])},
            ),
            ("undo", [], {}),
        ]
    )


def outcome(archive, name, arguments, fields):
    try:
        if name == "undo":
            return archive.undo("a").revision
        return getattr(archive.edit("a"), name)(*arguments, **fields)
    except InputError as error:
        return str(error)


def stored(archive):
    """Each revision's size, and whether it builds on another."""
    query = select(func.length(revisions.c.xml), revisions.c.base.is_not(None)).order_by(revisions.c.number)
    with archive.store.read() as connection:
        return connection.execute(query).all()


@pytest.fixture
def archive(location, monkeypatch):
    monkeypatch.setattr("tocai.archive.rows.LEAST_SLICED_BYTES", 0)
    with tocai.Archive(location) as archive:
        archive.store.put("a", Document.from_description(programme(seconds=120)))
        yield archive


def test_patches_give_the_same_description_and_rows(location, tmp_path, monkeypatch, seed=0, steps=16):
    chance = random.Random(f"{seed}{str(location).startswith('postgres')}")
    with tocai.Archive(location) as patched, tocai.Archive(tmp_path / "whole") as whole:
        for archive, least in (sides := ((patched, 0), (whole, 2**30))):
            monkeypatch.setattr("tocai.archive.rows.LEAST_SLICED_BYTES", least)
            archive.store.put("a", Document.from_description(programme(seed, 300)))
        for _ in range(steps):
            step, outcomes = correction(chance, whole.description("a")), []
            for archive, least in sides:
                monkeypatch.setattr("tocai.archive.rows.LEAST_SLICED_BYTES", least)
                outcomes.append(outcome(archive, *step))
            assert outcomes[0] == outcomes[1], step
        assert patched.description("a").by_id == whole.description("a").by_id
        assert patched.description("a").metadata == whole.description("a").metadata
        monkeypatch.setattr("tocai.archive.rows.LEAST_SLICED_BYTES", 0)
        assert patched.check() == []
        are_patches = [is_patch for _, is_patch in stored(patched)[1:]]
        assert len(are_patches) == len(stored(whole)) - 1
        assert sum(are_patches) > 0.8 * len(are_patches)


def test_history_grows_by_the_change_and_every_revision_can_be_read(archive):
    first = archive.export("a").data
    for label in ("one", "two"):
        archive.edit("a").change("s1", label=label)
    second = archive.store.xml("a", 2)
    archive.restore("a", 2)
    assert archive.export("a").data == second
    archive.edit("a").change("s1", text="after the undo")
    archive.restore("a", 1)
    assert archive.export("a").data == first
    labels = [archive.description("a", number).by_id["s1"].label for number in range(1, 7)]
    assert labels == [None, "one", "two", "one", "one", None]
    (whole, _), *later = stored(archive)
    assert max(size for size, _ in later) < whole / 3
    assert archive.check() == []


def test_corrections_and_their_undoing_never_read_the_whole(archive, monkeypatch):
    first, edit = archive.entry("a"), archive.edit("a")
    cover = next(each for each in archive.description("a").segments if each.key_frame == first.cover)
    with monkeypatch.context() as patch:
        patch.setattr("tocai.archive.history.lineage_of", None)
        patch.setattr("tocai.api.ingest.setting.LEAST_SLICED_BYTES", 0)
        edit.remove(cover.id)
        assert archive.entry("a").cover not in (None, first.cover)
        edit.set_metadata(title="Ferries", access="listed")
        assert archive.set_fields("a", access="private", dry_run=True)[0].status == "updated"
        assert [archive.set_fields("a", access="private")[0].status for _ in "12"] == ["updated", "skipped"]
        assert (archive.entry("a").title, archive.entry("a").access) == ("Ferries", "private")
        for _ in range(3):
            last = archive.undo("a")
    assert replace(last, revision=1, change=1, changed=first.changed) == first
    assert archive.check() == []


def test_a_new_language_stems_every_segment_anew(archive):
    archive.edit("a").set_metadata(languages=["fr"])
    assert archive.check() == []


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM slices WHERE name = '0'", "UPDATE slices SET data = substr(data, 1, 20) WHERE name = '0'"],
)
def test_damaged_slices_are_reported_and_never_reach_the_record(archive, damage):
    before = archive.description("a").by_id
    for mend in (archive.reindex, lambda: archive.edit("a").change("s1", label="new")):
        with archive.store.database.write() as connection:
            connection.exec_driver_sql(damage)
        assert "its slices differ" in archive.check()[0]
        mend()
        assert archive.check() == []
    assert archive.description("a").by_id == before | {
        "s1": replace(before["s1"], label="new", review="corrected")
    }


def test_another_writer_is_seen(archive, location):
    archive.edit("a").change("s1", label="mine")
    with tocai.Archive(location) as other:
        other.edit("a").change("s1", text="theirs")
        assert b"theirs" in archive.export("a").data
    changed = archive.edit("a").change("s1", confidence=0.5)
    assert (changed.label, changed.text) == ("mine", "theirs")
    assert [hit.segment for hit in archive.search("theirs").hits] == ["s1"]
    assert archive.check() == []


def test_a_long_run_of_patches_ends_in_a_whole_revision(archive, monkeypatch):
    monkeypatch.setattr(in_place, "MOST_PATCHES", 2)
    for label in "abcd":
        archive.edit("a").change("s1", label=label)
    assert [bool(is_patch) for _, is_patch in stored(archive)] == [False, True, True, False, True]


@pytest.mark.parametrize("column", [{"xml": b"rot"}, {"dropped": "[rot"}])
def test_a_damaged_patch_is_reported(archive, column):
    for label in "ab":
        archive.edit("a").change("s1", label=label)
    with archive.store.database.write() as connection:
        connection.execute(revisions.update().where(revisions.c.number == 2), column)
    assert "revision 2 of a is damaged" in archive.check()[0]
    archive.restore("a", 1)
    assert archive.description("a").by_id["s1"].label is None


def test_a_purge_leaves_no_copy_of_a_patched_revision(archive):
    archive.edit("a").change("s1", label="secret")
    archive.export("a")
    [copy] = (archive.store.cache_dir / "xml").iterdir()
    archive.purge("a")
    assert not copy.exists()
