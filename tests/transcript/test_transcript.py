"""The layer for real, on Whisper's smallest model."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest
from lxml import etree

import tocai
from tests.decoder.clips import ffmpeg
from tests.server.serving import TOKEN, client_of
from tests.support import official_schema, require
from tocai.api.ingest import batch
from tocai.api.ingest.recipe import Recipe
from tocai.cli.main import main
from tocai.errors import ModelError
from tocai.extractors import pretrained
from tocai.extractors.analysis import analyze_media
from tocai.extractors.recipes import choose_settings

TINY = {"transcript": "tiny"}


@pytest.fixture(scope="module", autouse=True)
def model():
    require(find_spec("faster_whisper"), "the extra content")
    try:
        return pretrained.fetch("transcript", choose_settings(TINY))
    except ModelError:
        require(False, "openai/whisper-tiny")


@pytest.fixture
def speech(shared, tmp_path):
    return shutil.copy(shared / "content/speech/nasa_webb.opus", tmp_path / "webb.opus")


def captions(description):
    return [segment for segment in description.standing if segment.layer == "transcript"]


def joined(shared, path, *names):
    inputs = [word for name in names for word in ("-i", shared / name)]
    return ffmpeg(path, *inputs, f"-filter_complex concat=n={len(names)}:v=0:a=1")


def test_speech_between_music_becomes_captions_in_each_language(shared, tmp_path):
    """22 s of music, 12.5 s of English over music, and 9.7 s of Spanish."""
    names = (
        "audio/music/wesnoth_battle.opus",
        "content/speech/nasa_webb.opus",
        "content/speech/fleurs_es_002.opus",
    )
    path = joined(shared, tmp_path / "mixed.wav", *names)
    one, other = (
        analyze_media(path, only="transcript", settings=TINY, workers=n).description for n in (1, 3)
    )
    assert one == other
    said = {tag: [c for c in captions(one) if c.notes[0].language == tag] for tag in ("en", "es")}
    english, spanish = (" ".join(c.text for c in found).lower() for found in said.values())
    assert "space telescope in one of the largest" in english and "plaza de san pedro" in spanish
    assert 22 < said["en"][0].span.start < 23.2 and 33.5 < said["en"][-1].span.end < said["es"][0].span.start
    assert all(len(c.text) <= 84 and c.label == "caption" and 0.5 < c.confidence <= 1 for c in captions(one))
    document = etree.fromstring(tocai.export(one).data)
    official_schema(shared, "mpeg7/mpeg7-v2.xsd").assertValid(document)


def test_a_faint_voice_after_a_loud_one_is_heard(shared, tmp_path):
    loud, faint = (shared / "content/speech" / name for name in ("nasa_webb.opus", "wai_keyboard.opus"))
    mix = "-filter_complex [1]atrim=0:10,volume=-40dB[faint];[0][faint]concat=v=0:a=1 -c:a pcm_f32le"
    path = ffmpeg(tmp_path / "uneven.wav", "-i", loud, "-i", faint, mix)
    said = " ".join(c.text for c in captions(tocai.analyze(path, only="transcript", settings=TINY)))
    assert "telescope" in said.lower() and "your computer" in said


def test_a_window_that_keeps_looping_is_heard_in_halves(speech, monkeypatch):
    from tocai.extractors.transcript.whisper import Whisper

    decode, loops = Whisper._decode, [[[262, 263, 264] * 70]] * 2  # at first, and without repeats too
    monkeypatch.setattr(Whisper, "_decode", lambda *a, **k: loops.pop() if loops else decode(*a, **k))
    said = " ".join(c.text for c in captions(tocai.analyze(speech, only="transcript", settings=TINY)))
    assert not loops and "telescope" in said.lower() and len(said) < 300


def test_music_a_crowd_and_silence_have_no_words(shared, tmp_path):
    path = joined(
        shared, tmp_path / "a.wav", "audio/music/xmoto_menu.opus", "soccer/more/audio/crowd_cheer_onset.mp3"
    )
    for media in (path, ffmpeg(tmp_path / "silence.wav", "-f lavfi -i anullsrc=d=3")):
        description = tocai.analyze(media, only="chapters", settings=TINY)
        assert ([layer.name for layer in description.layers], description.segments) == (["transcript"], ())


def test_it_is_added_later_and_kept_with_its_corrections(speech, model, tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(speech, only=["peaks"])
        (outcome,) = archive.add(speech, settings=TINY)  # a layer's setting asks for it
        assert outcome.message == "analysed again: transcript"
        assert archive.add(speech, with_layers="transcript", settings=TINY)[0].status == "skipped"
        first, *rest = captions(archive.document("webb").description)
        archive.edit("webb").change(first.id, text="The Webb, with two Bs")
        texts = ["The Webb, with two Bs", *(caption.text for caption in rest)]
        archive.add(speech, again=True)
        assert len(captions(archive.document("webb").description)) == len(texts)
        folder = shutil.copytree(model, tmp_path / "private-models")
        archive.add(speech, with_layers="transcript", settings={"transcript": str(folder)})
        description = archive.document("webb").description
        assert [c.text for c in sorted(captions(description), key=lambda c: c.span)] == texts
        xml = tocai.export(description).data
        assert b"private-models" not in xml and re.search(rb"local-[0-9a-f]{12}", xml)
        assert archive.search("Maryland").hits

        logged = tmp_path / "webb.srt"
        logged.write_text("1\n00:00:01,000 --> 00:00:04,000\nAs a subtitler wrote it\n")
        archive.add(logged, into="webb")
        exported = tocai.export(archive.document("webb").description, "srt")
        assert exported.data.count(b"-->") == 1 and b"subtitler" in exported.data
        tocai.write(archive.document("webb").description, tmp_path / "back.vtt")
        archive.add(tmp_path / "back.vtt")
        assert len(captions(archive.document("webb").description)) == len(texts)


def upload(client, path, **parameters):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    parameters["name"] = path.name
    reply = client.post("/api/descriptions", params=parameters, content=path.read_bytes(), headers=headers)
    while reply.is_success and reply.json()["state"] in ("queued", "running"):
        time.sleep(0.05)
        reply = client.get(f"/api/jobs/{reply.json()['id']}", headers=headers)
    return reply


def test_an_upload_outlives_a_lack_of_memory_and_gets_the_layer_later(speech, tmp_path, monkeypatch):
    def exhausted(*_):
        raise RuntimeError("std::bad_alloc")

    location = tmp_path / "archive"
    with client_of(location, background=True, recipe=Recipe(settings=TINY).checked()) as client:
        assert upload(client, speech, **{"with": "/etc"}).status_code in (400, 422)
        for chosen in ({"transcript": "small"}, {"set": "transcript=small"}):
            assert "with=LAYER" in upload(client, speech, **chosen).text
        with monkeypatch.context() as patch:
            patch.setattr("tocai.extractors.transcript.whisper.Whisper.encode", exhausted)
            (outcome,) = upload(client, speech).json()["result"]["outcomes"]
        assert outcome["status"] == "added" and "ran out of memory for transcript" in outcome["notices"][0]
        assert upload(client, speech, **{"with": ""}).json()["result"]["outcomes"][0]["status"] == "skipped"
        assert upload(client, speech).json()["result"]["outcomes"][0]["status"] == "updated"
    with tocai.Archive(location) as archive:
        assert captions(archive.document("webb").description)


def test_no_more_workers_start_than_fit_in_memory(speech, shared, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "free_memory_mb", lambda: 1500)
    monkeypatch.setattr(batch, "processes", lambda size: pytest.fail(f"{size} processes"))
    with tocai.Archive(tmp_path / "archive") as archive:
        other = shared / "content/speech/fleurs_en_003.opus"
        outcomes = archive.add(speech, other, only=["transcript"], settings=TINY, workers=2)
        assert all(captions(archive.document(outcome.id).description) for outcome in outcomes)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (None, "there is no such model for transcript; give one of tiny, base"),
        ({}, "the folder given for transcript has no config.json"),
        ({"model_type": "bert"}, "it is no Whisper model"),
    ],
)
def test_a_wrong_model_gives_one_line_without_its_path(files, message, speech, tmp_path, capsys):
    folder = tmp_path / "private-models"
    if files is not None:
        folder.mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors") if files else ():
        (folder / name).write_text(json.dumps(files))
    assert main(["analyze", str(speech), "--with", "transcript", "--set", f"transcript={folder}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and "private-models" not in line


def test_a_failed_download_gives_one_line_before_any_decoding(tmp_path):
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    (media := tmp_path / "unreadable.wav").write_text("no sound")
    command = [sys.executable, "-m", "tocai", "analyze", media, "--with", "transcript"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert re.fullmatch(
        r"tocai: cannot download openai/whisper-\w+ for transcript .*=FOLDER\n", result.stderr
    )
