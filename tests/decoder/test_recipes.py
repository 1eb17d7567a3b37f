import subprocess
import sys
from dataclasses import replace

import pytest

from tests.decoder.clips import encode, ffmpeg, shot
from tocai.errors import UnavailableError
from tocai.extractors.analysis import analyze_media
from tocai.extractors.layers import EXTRACTORS
from tocai.extractors.recipes import layers_to_run
from tocai.model import Layer
from tocai.model.merging import with_analysis

CHAPTER = ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=1000\ntitle=One\n"


@pytest.fixture(scope="module")
def whole(clip):
    return analyze_media(clip).description


def in_any_order(description):
    return replace(description, layers=set(description.layers), segments=set(description.segments))


def brought_up_to_date(stored, path, **call):
    names = layers_to_run(replace(stored, segments=()), path, **call)
    analysis = analyze_media(path, **call | {"only": names}, earlier=stored)
    merged = with_analysis(stored, analysis.description)
    assert layers_to_run(merged, path, **call) == []
    return names, merged


@pytest.mark.parametrize(
    ("first", "then", "runs"),
    [
        ({"only": "audio,peaks"}, {}, "scenes shots transitions camera sections"),
        ({"only": "shots,transitions,camera,sections,audio,peaks"}, {}, "scenes shots"),
        ({"only": "scenes,shots,transitions,sections,audio,peaks"}, {}, "camera"),
        ({"only": "scenes,shots,transitions,camera,sections,audio"}, {}, "peaks"),
        ({}, {"settings": {"audio": "bayes"}}, "scenes shots audio"),
        ({}, {"genre": "soccer"}, "scenes shots transitions camera audio peaks events"),
    ],
)
def test_running_what_is_due_gives_a_full_analysis(first, then, runs, clip):
    names, merged = brought_up_to_date(analyze_media(clip, **first).description, clip, **then)
    assert names == runs.split()
    assert in_any_order(merged) == in_any_order(analyze_media(clip, **then).description)


def test_what_the_first_release_stored_runs_again_only_where_it_has_changed(clip, whole):
    shots, audio = (("shots", "network"),), (("audio", "mlp"),)
    released = [
        ("scenes", "scene-grouping", audio + shots),
        ("shots", "shot-detection", shots),
        ("transitions", "editing-effects", shots),
        ("camera", "camera-motion", shots),
        ("audio", "audio-classes", audio),
        ("peaks", "loudness-peaks", ()),
    ]
    layers = tuple(Layer(name, "detected", f"tocai {tool}", "0.1.0", used) for name, tool, used in released)
    stored = replace(whole, layers=layers)
    assert {"transitions", "camera", "sections"} <= {*layers_to_run(stored, clip)}
    for only in ("peaks", "chapters,subtitles"):
        assert layers_to_run(stored, clip, only=only) == []


def test_a_new_version_outdates_its_layer_and_those_built_on_it(clip, whole, monkeypatch):
    monkeypatch.setitem(EXTRACTORS, "audio", replace(EXTRACTORS["audio"], version="later"))
    assert layers_to_run(whole, clip) == ["scenes", "shots", "audio"]
    names, merged = brought_up_to_date(whole, clip, only="audio")
    assert (names, layers_to_run(merged, clip)) == (["audio"], ["scenes", "shots"])


def test_a_layer_that_the_media_cannot_have_is_never_due(tmp_path):
    still = encode(tmp_path / "still.png", shot("red", 1))
    mute = encode(tmp_path / "mute.mkv", shot("red", 10))
    sound = ffmpeg(tmp_path / "sound.wav", "-f lavfi -i sine=d=1")
    for path in (still, mute, sound):
        assert layers_to_run(analyze_media(path, genre="soccer").description, path, genre="soccer") == []


def test_chapters_that_were_passed_over_are_due(tmp_path):
    (tmp_path / "tags.txt").write_text(CHAPTER)
    path = ffmpeg(tmp_path / "book.mka", "-f lavfi -i sine=d=2 -i", tmp_path / "tags.txt", "-c:a flac")
    names, merged = brought_up_to_date(analyze_media(path, only="audio,peaks").description, path)
    assert (names, merged) == (["chapters"], analyze_media(path).description)


def test_the_recipes_load_no_decoder():
    script = "import sys, tocai.extractors.recipes; print({'av', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_hmm_without_its_extra_says_so_before_the_file_is_opened(monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn", None)
    with pytest.raises(UnavailableError, match=r"^shots=hmm needs .* pip install 'tocai\[hmm\]'$"):
        analyze_media("absent.mp4", settings={"shots": "hmm"})
