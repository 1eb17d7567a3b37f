import hashlib

import pytest

from tests.decoder.awkward import CLIPS, ODD_NAME, make
from tocai.errors import InputError
from tocai.extractors.analysis import analyze_media


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("awkward")


@pytest.mark.parametrize("name", [name for name, clip in CLIPS.items() if clip.readable])
def test_gives_the_right_answers(name, folder):
    clip, path = CLIPS[name], make(name, folder)
    description = analyze_media(path).description
    media, shots, cuts = description.media, description.of_kind("shot"), description.of_kind("transition")

    def close(times):
        return pytest.approx([float(time) for time in times], abs=clip.tolerance_s)

    assert [description.duration] == close([clip.end])
    assert [cut.span.start for cut in cuts] == close(clip.cuts)
    assert all(cut.label == "cut" and not cut.span.duration for cut in cuts)
    assert bool(description.warnings) == clip.damaged
    assert (media.name, media.sha256) == (name, hashlib.sha256(path.read_bytes()).hexdigest())
    assert [track.analysed for track in media.audio] == [
        n == clip.audible_track for n in range(clip.audio_tracks)
    ]
    assert (description.loudness is not None) == bool(clip.audio_tracks)
    if clip.video is None:
        assert media.video is None and not shots
        return
    assert {field: getattr(media.video, field) for field in clip.video} == clip.video
    assert [shot.span.start for shot in shots] == close([clip.start, *clip.cuts])
    assert [shot.span.end for shot in shots] == close([*clip.cuts, clip.end])
    assert [shot.colour for shot in shots] == ["red", "blue", "green"][: len(shots)]
    if clip.timecodes:
        assert tuple(media.timecode.label(shot.span.start) for shot in shots) == clip.timecodes


def test_a_file_with_no_index_is_refused(folder):
    with pytest.raises(InputError, match=r"no_moov.mp4: cannot be read as audio or video"):
        analyze_media(make("no_moov.mp4", folder))


def test_a_title_loses_only_what_xml_cannot_hold(folder):
    assert analyze_media(make(ODD_NAME, folder)).description.title == 'Città & <Søn> "1968"'


@pytest.mark.parametrize(("name", "move"), [("baseline.mp4", "pan-right"), ("rotated.mp4", "tilt-up")])
def test_the_camera_moves_as_it_is_shown(name, move, folder):
    moves = analyze_media(make(name, folder), only="camera").description.segments
    assert max(moves, key=lambda segment: segment.span.duration).label == move


def test_a_warning_says_where_the_damage_is(folder):
    (warning,) = analyze_media(make("corrupt_frame.mp4", folder)).description.warnings
    assert "00:00:00.960" in warning
