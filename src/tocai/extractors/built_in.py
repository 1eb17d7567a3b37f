"""The extractors of the base install: each gives a pure function the features and layers that it needs."""

from collections.abc import Sequence
from dataclasses import replace

from tocai.extractors.effects.transitions import Effect, find_effects
from tocai.extractors.findings import Findings
from tocai.extractors.layers import EXTRACTORS, SCENE_GUIDES
from tocai.extractors.picture import camera, colour, key_frames, looks
from tocai.extractors.scenes.grouping import find_scenes
from tocai.extractors.sections.marking import find_sections
from tocai.extractors.shots import shots_between, transitions_of
from tocai.extractors.sound import loudness
from tocai.extractors.sound.audio_classes import classify_audio
from tocai.extractors.sound.peaks import find_peaks
from tocai.model import Analysis, Description, Segment


def scenes(found: Findings) -> Sequence[Segment]:
    return _with_loudness(found.once(_scenes_and_shots)[0], found)


def shots(found: Findings) -> Sequence[Segment]:
    return _with_loudness(found.once(_scenes_and_shots)[1], found)


def transitions(found: Findings) -> Sequence[Segment]:
    return transitions_of(found.once(_effects), found.video)


def camera_moves(found: Findings) -> Sequence[Segment]:
    return camera.find_camera_moves(bare_shots(found), found.video.picture)


def sections(found: Findings) -> Sequence[Segment]:
    sound = found.sound if found.has("sound") else None
    lines = [line for line in found.consulted("screen-text") or () if line.span]
    return find_sections(found.video, sound, bare_shots(found), lines)


def audio(found: Findings) -> Sequence[Segment]:
    captions = found.consulted("transcript") or ()
    return classify_audio(found.sound, method=found.settings["audio"], captions=captions)


def peaks(found: Findings) -> Sequence[Segment]:
    return find_peaks(found.sound)


def soccer_events(found: Findings) -> Sequence[Segment]:
    from tocai.extractors.soccer.events import find_events
    from tocai.extractors.soccer.footage import footage_of
    from tocai.extractors.soccer.hearing import Hearing
    from tocai.extractors.soccer.match import Match

    row, video = EXTRACTORS["events"], found.video
    layers = {name: found[name] for name in row.builds_on}
    layers |= {name: segments for name in row.consults if (segments := found.consulted(name)) is not None}
    if not layers["shots"]:
        return ()
    hearing = Hearing(loudness.momentary(found.sound), found.sound.frames) if found.has("sound") else None
    footage = footage_of(layers["shots"], video.picture, layers["transitions"])
    match = Match(footage, layers, video.changes.pairs, hearing)
    found.kickoffs["events"] = match.board.clock.kickoffs()
    return find_events(match, video.span.end, only_likely=found.settings["set-pieces"] == "likely")


def chapters(found: Findings) -> Sequence[Segment]:
    return found.readings.chapters


def subtitles(found: Findings) -> Sequence[Segment]:
    return found.readings.captions


def bare_shots(found: Findings) -> Sequence[Segment]:
    """Without descriptors, so they need only what the transitions need."""
    return shots_between(found.once(_effects), found.video)


def _effects(found: Findings) -> list[Effect]:
    video = found.video
    if found.settings["shots"] == "network":
        return find_effects(video.changes)
    from tocai.extractors.effects.frame_hmm import find_transitions

    pairs = video.changes.pairs
    return [
        Effect("cut" if first == last else "dissolve", first, last, confidence)
        for first, last, confidence in find_transitions(
            pairs, camera.frame_motion(video.picture, pairs.times)
        )
        if first + last > 1
    ]


def _scenes_and_shots(found: Findings) -> tuple[Sequence[Segment], Sequence[Segment]]:
    """The scenes, and the shots with all their descriptors."""
    picture = found.video.picture
    described = camera.with_motion(colour.with_colours(bare_shots(found), picture), picture)
    described, found.thumbnails = key_frames.with_key_frames(described, picture)
    # Asking for `pictures` also gives its views.
    guides = [segment for name in sorted(SCENE_GUIDES) for segment in found.consulted(name) or ()]
    others = (*found["transitions"], *found["sections"], *found["audio"], *guides)
    segments = (*looks.with_looks(described, picture), *others)
    known = Description(media=found.readings.media, segments=segments)
    return find_scenes(Analysis(known, found.thumbnails, found.views))


def _with_loudness(segments: Sequence[Segment], found: Findings) -> Sequence[Segment]:
    if not found.has("sound"):
        return segments
    return [replace(segment, loudness=loudness.integrated(found.sound, segment.span)) for segment in segments]
