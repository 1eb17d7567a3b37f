import re
import sys
from dataclasses import replace
from fractions import Fraction

import opentimelineio as otio
import pytest
from fastapi.testclient import TestClient
from lxml import etree

import tocai
from tocai.cli.main import main
from tocai.errors import InputError, UnavailableError
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.model import AudioTrack, Description, Media, Note, Segment, Span, Timecode, VideoTrack
from tocai.server.app import create_app
from tocai.server.settings import ServerSettings

NTSC = Fraction(30000, 1001)
ADAPTERS = {"otio": "otio_json", "edl": "cmx_3600", "fcp-xml": "fcp_xml"}
STEREO = (AudioTrack(channels=2),)


def programme(name, rate, label, audio=STEREO):
    goals = {"early": (1, 1), "goal": (Fraction("59.51"), 62), "late": (119, 120)}
    note = (Note("Zoë\n002  X V C <b>"),)
    return Description(
        duration=Fraction(120),
        media=Media(
            name, video=VideoTrack("h264", 640, 360, rate), audio=audio, timecode=Timecode.parse(label, rate)
        ),
        segments=tuple(
            Segment(id, "event", Span(*map(Fraction, times)), "goal", notes=note)
            for id, times in goals.items()
        ),
    )


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with tocai.Archive(tmp_path_factory.mktemp("archive")) as archive:
        for id, description in {
            "cup-final-1": programme("cup #1.mov", Fraction(25), "10:00:00:00"),
            "cup-final-2": programme("cup 2.mov", Fraction(25), "01:00:00:00", audio=()),
            "drop": programme("drop.mov", NTSC, "01:00:00;00"),
            "non-drop": programme("non-drop.mov", NTSC, "01:00:00:00"),
            "film": programme("film.mov", Fraction(24000, 1001), "01:00:00:00"),
        }.items():
            archive.store.put(id, Document.from_description(description))
        yield archive


def rows(*names):
    return [dict(zip(("description", "segment"), name.split("#"), strict=True)) for name in names]


def read_back(export, format, rate=25):
    options = {"rate": float(rate)} if format == "edl" else {}
    return otio.adapters.read_from_string(export.data.decode(), ADAPTERS[format], **options)


def frames(track):
    """Of each clip: where it starts in its source and in the cut, and its length."""
    times = (
        (c.source_range.start_time, c.range_in_parent().start_time, c.duration()) for c in track.find_clips()
    )
    return [tuple(round(time.value, 3) for time in each) for each in times]


@pytest.mark.parametrize("format", ADAPTERS)
def test_programmes_are_cut_together_with_handles_picture_and_sound(archive, format):
    answer = rows("cup-final-1#goal", "cup-final-2#early", "cup-final-1#late")
    timeline = read_back(archive.cut(answer, format, before=2, after=4), format)
    [picture] = timeline.video_tracks()
    assert frames(picture) == [(900_000 + 1438, 0, 212), (90_000, 212, 125), (900_000 + 2925, 337, 75)]
    assert len(timeline.audio_tracks()) == (1 if format == "otio" else 2)
    assert all(frames(sound) == frames(picture)[::2] for sound in timeline.audio_tracks())
    assert [clip.media_reference.target_url for clip in picture][:2] == ["cup%20%231.mov", "cup%202.mov"]
    assert picture[0].markers[0].marked_range.start_time.value == 900_000 * (format != "fcp-xml") + 1488


def test_final_cut_links_picture_and_sound(archive):
    root = etree.fromstring(archive.cut(rows("drop#goal", "drop#late"), "fcp-xml").data)
    links = root.xpath("//video//clipitem[2]/link/linkclipref/text()")
    assert links == root.xpath("//track/clipitem[2]/@id") and len(links) == 3


@pytest.mark.parametrize("format", ADAPTERS)
@pytest.mark.parametrize(
    ("id", "rate", "first", "start", "length"),
    [
        ("drop", NTSC, 107_892, 1784, 74),
        ("non-drop", NTSC, 108_000, 1784, 74),
        ("film", 24000 / 1001, 86_400, 1427, 60),
    ],
)
def test_frames_are_whole_at_ntsc_rates(archive, format, id, rate, first, start, length):
    timeline = read_back(archive.cut(rows(f"{id}#goal"), format, before=0, after=0), format, rate)
    assert frames(timeline.video_tracks()[0]) == [(first + start, 0, length)]


def test_each_kind_of_timecode_keeps_its_labels(archive):
    drop, non_drop = (
        {
            format: archive.cut(rows(f"{id}#goal"), format, before=0, after=0).data.decode()
            for format in ADAPTERS
        }
        for id in ("drop", "non-drop")
    )
    assert "FCM: DROP FRAME" in drop["edl"] and "01:00:59;14 01:01:02;00 00:00:00;00" in drop["edl"]
    assert "FCM: NON-DROP" in non_drop["edl"] and "01:00:59:14 01:01:01:28 00:00:00:00" in non_drop["edl"]
    assert "<string>01:00:00;00<" in drop["fcp-xml"] and "<string>01:00:00:00<" in non_drop["fcp-xml"]


def test_an_edl_has_a_reel_for_each_programme_and_one_kind_of_timecode(archive):
    edl = archive.cut(rows("cup-final-1#goal", "cup-final-2#goal"), "edl").data.decode()
    assert re.findall(r"(?m)^\d+ +(\S+) +(\S+)", edl) == [("CUPFINAL", "AA/V"), ("CUPFINA2", "V")]
    mixed = rows("cup-final-1#goal", "drop#goal")
    with pytest.raises(InputError, match="one kind of timecode"):
        archive.cut(mixed, "edl")
    for format in ("otio", "fcp-xml"):
        clips = read_back(archive.cut(mixed, format), format).video_tracks()[0].find_clips()
        starts = [clip.source_range.start_time.to_seconds() for clip in clips]
        assert starts == pytest.approx([36_056.51, 3656.51], abs=0.03)


@pytest.mark.parametrize("format", ADAPTERS)
def test_a_cut_that_is_added_back_changes_nothing(archive, tmp_path, format):
    data = archive.cut(rows("cup-final-1#goal", "cup-final-2#goal"), format).data
    (file := tmp_path / "cup 2.txt").write_bytes(data)
    head = archive.store.head()
    for options in ({}, {"into": "cup-final-2"}, {"into": "cup-final-1", "replace": True}):
        assert [outcome.status for outcome in archive.add(file, **options)] == ["skipped"]
    for cut in (data, archive.cut(rows("cup-final-2#goal"), format).data):
        file.write_bytes(cut.replace(b"tocai-cut", b"note"))  # an editor may drop what holds our mark
        with pytest.raises(InputError, match="a cut of that programme"):
            archive.add(file, into="cup-final-2")
    assert archive.store.head() == head


def test_an_edl_describes_the_programme_that_was_made_of_it():
    edl = (
        "TITLE: Reel\n001  A  B  C  10:00:00:00 10:00:02:00 01:00:00:00 01:00:02:00\n"
        "002  B  B  C  11:00:00:00 11:00:03:00 01:00:02:00 01:00:05:00\n"
    )
    target = replace(programme("reel.mov", Fraction(25), "01:00:00:00"), segments=())
    [record] = formats.read(edl.encode(), name="reel.edl", target=target).records
    assert [(s.span.start, s.span.end) for s in record.description.of_kind("shot")] == [(0, 2), (2, 5)]
    with pytest.raises(InputError, match="needs a frame rate"):
        formats.read(edl.encode(), name="reel.edl")


def test_the_command_writes_one_cut_or_a_folder_of_them(archive, tmp_path):
    ask = [
        "query",
        "events",
        "--before",
        "0",
        "--after",
        "1",
        "--archive",
        str(archive.store.cache_dir.parents[1]),
    ]
    assert main([*ask, "-o", str(tmp_path / "all.otio")]) == 0
    assert len(otio.adapters.read_from_file(str(tmp_path / "all.otio")).video_tracks()[0]) == 15
    assert main([*ask, "--to", "edl", "-o", str(tmp_path / "each")]) == 0
    assert "10:00:01:00 10:00:02:00" in (tmp_path / "each" / "cup-final-1.edl").read_text()


def test_without_the_extra_one_line_says_what_to_install(archive, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    assert archive.cut(rows("drop#goal")).data
    for format in ("edl", "fcp-xml"):
        with pytest.raises(UnavailableError, match=r"^[^\n]*pip install 'tocai\[edit\]'$"):
            archive.cut(rows("drop#goal"), format)


@pytest.mark.parametrize("format", ADAPTERS)
def test_no_path_leaves_the_server_and_no_file_name_reaches_a_visitor(match_archive, format):
    settings = ServerSettings(token="secret", public=True)
    with tocai.Archive(match_archive) as archive:
        path, goals = archive.media.original("match"), archive.ask("events")
        assert path.as_uri().encode() in archive.cut(goals, format).data
        assert path.name.encode() not in archive.as_visitor().cut(goals, format).data
        with TestClient(create_app(archive, settings), base_url="http://127.0.0.1") as client:
            address = f"/api/queries/events?format={format}&before=1"
            visitor, staff = (
                client.get(address, headers=h) for h in ({}, {"Authorization": "Bearer secret"})
            )
            assert client.get(f"{address}&after=soon").status_code == 400
    assert (visitor.status_code, path.name in visitor.text, path.name in staff.text) == (200, False, True)
    assert str(path.parent) not in visitor.text + staff.text


@pytest.mark.parametrize("format", ["edl", "fcp-xml"])
def test_a_log_is_converted_to_a_cut_of_its_events(format):
    [log] = formats.read(b"Time,Event\n0:01,Kick-off\n1:00,Goal\n", name="log.csv").records
    [picture] = read_back(formats.write(log, format), format).video_tracks()
    assert frames(picture) == [(0, 0, 100), (1425, 100, 150)]
    assert [clip.name for clip in picture.find_clips()][1] == "goal"


@pytest.mark.parametrize("is_rate_known", [True, False])
def test_a_long_programme_is_cut_as_it_is_now_without_being_read_whole(tmp_path, monkeypatch, is_rate_known):
    shots = (
        Segment(f"s{n}", "shot", Span(Fraction(49 * n, 24), Fraction(49 * n + 49, 24))) for n in range(900)
    )
    media = Media("long.mov", video=VideoTrack("h264", 640, 360, Fraction(24) if is_rate_known else None))
    long = Description(duration=Fraction(1840), media=media, segments=tuple(shots))
    with tocai.Archive(tmp_path) as archive:
        archive.store.put("long", Document.from_description(long))
        goal = archive.edit("long").add(label="goal", start=100, end=101)
        if is_rate_known:
            monkeypatch.setattr("tocai.archive.store_reader.parse", None)
        answer = rows("long#s700", "long#absent", f"long#{goal.id}", "absent#s1", "long#s700")
        clips = read_back(archive.cut(answer, "otio", before=0, after=0), "otio").video_tracks()[0]
        [excerpt] = archive.excerpts(answer)
    starts = [clip.source_range.start_time for clip in clips]
    assert [(start.value, start.rate) for start in starts] == [(49 * 700, 24), (2400, 24)]
    assert [segment.id for segment in excerpt.segments] == ["s700", goal.id]
