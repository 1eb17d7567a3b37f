"""A mix kept as mono tracks measures as it does in one track, and tracks that are no mix are not added."""

import numpy as np
import pytest

import tocai
from tests.sound.signals import noise, samples_of, tone, write_wav

RATE, SECONDS = 16_000, 12
PICTURE = f"-f lavfi -i color=s=64x48:r=25:d={SECONDS} -c:v mpeg2video"
FIVE_ONE = "music,music_right,czech,bass,hiss,hiss_right"


@pytest.fixture(scope="module")
def sounds(shared):
    def recording(pattern):
        paths = sorted(shared.glob(f"audio/{pattern}*"))[:4]
        samples = np.concatenate([samples_of(path) for path in paths])[: SECONDS * RATE]
        return samples * np.float32(0.04 / samples.std())

    czech, dutch, music = map(recording, ("speech/fillets-cs", "speech/fillets-nl", "music/wesnoth"))
    hiss, hiss_right = (np.convolve(noise(-48, SECONDS, seed=seed), [1, 2, 1], "same") for seed in (1, 2))
    late = np.arange(len(music)) > 5 * RATE
    turn = np.arange(len(music)) // (3 * RATE) % 2
    return {
        "asks": czech * turn + hiss,
        "answers": dutch * (1 - turn) + hiss_right,
        "asks_nearby": czech * turn + dutch * (1 - turn) / 8 + hiss / 4,
        "answers_nearby": dutch * (1 - turn) + czech * turn / 8 + hiss_right / 4,
        "czech": czech,
        "dutch": dutch,
        "music": music / 4,
        "music_right": np.roll(music, 80) / 4,
        "other_music": recording("music/xmoto") / 4,
        "left": czech + hiss,
        "right": 0.7 * czech + hiss_right,
        "hiss": hiss,
        "hiss_right": hiss_right,
        "czech_film": czech * late + music / 2,
        "dutch_film": dutch * late + music / 2,
        "no_words": music / 2,
        "bass": tone(-15, SECONDS, hertz=60, rate=RATE),
        "tone": tone(-25, SECONDS, rate=RATE),
        "silence": np.zeros_like(music),
    }


@pytest.fixture
def analysed(sounds, tmp_path, ffmpeg):
    """The description of a file with each sound in a mono track, and the tracks that were measured."""

    def run(names, output, labels=None):
        names = names.split(",")
        for name in names:
            write_wav(tmp_path / f"{name}.wav", [sounds[name]], RATE)
        inputs = " ".join(f"-i {name}.wav" for name in names)
        maps = " ".join(f"-map {index}" for index in (len(names), *range(len(names))))
        for index, label in enumerate(labels.split() if labels else ()):
            maps += f" -filter:a:{index} channelmap=0:{label}"
        ffmpeg(f"{inputs} {PICTURE} {maps} -c:a pcm_s24le -ar 48000 {output}")
        description = tocai.analyze(tmp_path / output.split()[-1], only="audio")
        return description, [index for index, track in enumerate(description.media.audio) if track.analysed]

    return run


@pytest.mark.parametrize(
    ("names", "output", "labels", "tracks"),
    [
        ("left,right,silence,silence", "a.mxf", None, [0, 1]),
        ("silence,silence,left,right", "a.mxf", None, [2, 3]),
        ("left,right,dutch,dutch,silence,silence,silence,silence", "a.mxf", None, [0, 1]),
        ("czech,czech", "a.mov", None, [0, 1]),
        ("hiss,hiss_right", "a.mkv", None, [0, 1]),
        ("music,music_right", "-disposition:a:0 0 -disposition:a:1 default a.mkv", None, [0, 1]),
        (f"{FIVE_ONE},left,right", "a.mxf", None, [0, 1, 2, 3, 4, 5]),
        (FIVE_ONE.replace("bass", "silence"), "a.mov", "FL FR FC LFE BL BR", [0, 1, 2, 3, 4, 5]),
        (FIVE_ONE.replace("bass", "silence"), "a.mxf", None, [0, 1, 2, 3, 4, 5]),
        (f"silence,silence,{FIVE_ONE}", "a.mxf", None, [2, 3, 4, 5, 6, 7]),
        ("left,right,silence,silence,music,music_right", "a.mxf", None, [0, 1]),
        ("asks,answers", "a.mxf", None, [0, 1]),
        ("asks_nearby,answers_nearby,silence,silence", "a.mxf", None, [0, 1]),
        ("czech,music,dutch", "a.mov", "FL FR mono", [0, 1]),
        ("czech,dutch", "a.mxf", None, [0]),
        ("czech_film,dutch_film", "a.mxf", None, [0]),
        ("czech_film,no_words", "a.mxf", None, [0]),
        ("silence,czech,czech,silence", "a.mxf", None, [1]),
        ("music,music", "-metadata:s:a:0 language=ces -metadata:s:a:1 language=nld a.mkv", None, [0]),
    ],
)
def test_mono_tracks_measure_as_their_mix(analysed, sounds, tmp_path, names, output, labels, tracks):
    description, measured = analysed(names, output, labels)
    channels = [sounds[names.split(",")[track]] for track in tracks]
    expected = tocai.analyze(write_wav(tmp_path / "mix.wav", channels, RATE), only="audio")
    assert (measured, description.warnings) == (tracks, ())
    assert description.loudness == pytest.approx(expected.loudness, abs=0.1)
    assert np.mean(description.series[0].values) == pytest.approx(
        np.mean(expected.series[0].values), rel=0.05
    )


@pytest.mark.parametrize(
    ("names", "tracks", "doubt"),
    [
        ("music,other_music", [0], "1 and 2 have no channel names and differ, so only track 1 was measured"),
        ("czech,tone", [0], "up to 3 LU too low"),
        ("left,right,dutch,silence,music,music_right", [0, 1], "1 to 6 have no channel names"),
    ],
)
def test_tracks_that_may_be_one_mix_give_a_warning(analysed, names, tracks, doubt):
    description, measured = analysed(names, "a.mxf")
    (warning,) = description.warnings
    assert measured == tracks
    assert doubt in warning


def test_the_dialogue_of_a_centre_track_is_heard(analysed):
    description, _ = analysed(FIVE_ONE, "a.mxf")
    assert [segment.label for segment in description.of_kind("audio")] == ["speech"]
