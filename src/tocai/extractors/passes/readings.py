"""Reading a file once: its picture, sound, words and hash, side by side and on one clock."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tocai.errors import InputError
from tocai.extractors.layers import NO_SOUND_IN_SERVICE, UNDECODABLE_PICTURE, UNDECODABLE_SOUND, Feed
from tocai.extractors.media import embedded
from tocai.extractors.media.probe import open_media
from tocai.extractors.media.technical import Survey, survey
from tocai.extractors.passes.tasks import Tasks
from tocai.media_files import hash_file
from tocai.model import Media, Metadata, Segment, clock

if TYPE_CHECKING:
    from tocai.extractors.passes.full_frames import FrameSubscriber
    from tocai.extractors.passes.video import VideoFeatures
    from tocai.extractors.sound.features import SoundFeatures

_PICTURE_WEIGHT = 8  # of the progress bar, beside one for the sound
_FEW_CHUNKS_S = 100
_LONE_SOUND_S = 5  # more than any muxer leaves
_SHORT_BY_S = 1  # headers are often out by a few frames


@dataclass(frozen=True)
class Readings:
    survey: Survey
    media: Media  # the survey's, with the hash and the tracks that were measured
    metadata: Metadata
    feeds: Collection[Feed]  # those that were asked for and that the file has
    whole: bool  # whether both picture and sound were decoded, as far as the file has them
    duration: Fraction | None
    video: VideoFeatures | None
    sound: SoundFeatures | None
    chapters: list[Segment]
    captions: list[Segment]
    warnings: tuple[str, ...]


def read_media(
    path: Path,
    feeds: Collection[Feed],
    *,
    subscribers: Sequence[FrameSubscriber] = (),
    frame_rate: Fraction | None = None,
    workers: int | None,
    progress: Callable[[float], None] | None,
    sha256: str | None,
) -> Readings:
    def hash_if_media() -> str:
        opening.result()
        return sha256 or hash_file(path, tasks.check)

    def hear(progress: Callable[[float], None]) -> SoundFeatures | None:
        tracks, keep = facts.streams.sound, "samples" in feeds
        return analyze_sound(path, tracks, origin=facts.origin, keep_samples=keep, progress=progress)

    # The containers outlive the tasks, which hold their packets.
    with ExitStack() as containers, Tasks(workers, progress) as tasks:
        opening = tasks.start(partial(_opened, path, frame_rate))
        hashing = tasks.start(hash_if_media)
        # These load numpy, which takes as long as those two tasks do on a short file.
        from tocai.extractors.passes.video import VideoPass
        from tocai.extractors.sound.reading import analyze_sound

        facts, metadata, chapters, carried = tasks.result(opening)
        if (facts.declared_s or 0) < _FEW_CHUNKS_S:
            tasks.add_spare_thread()
        media, given = facts.media, carried & set(feeds)
        read_sound = ("sound" in feeds or "samples" in feeds) and bool(media.audio)
        read_picture = "picture" in feeds and media.video is not None and not facts.still
        hearing = tasks.start(partial(hear, tasks.gauge("sound", 1))) if read_sound else None
        reading = tasks.start(
            lambda: embedded.read_subtitles(path, facts.origin, tasks.check) if "subtitles" in given else []
        )
        video = None
        if media.video and (read_picture or subscribers):
            video_pass = VideoPass(facts, containers, tasks, tasks.gauge("picture", _PICTURE_WEIGHT))
            video = video_pass.run(features=read_picture, subscribers=subscribers)
        sound = tasks.result(hearing) if hearing else None
        captions, media = tasks.result(reading), replace(media, sha256=tasks.result(hashing))

    warnings = list(facts.warnings)
    if media.video:
        given.add("frames")
    if video:
        given.add("picture")
        warnings += video.warnings
    elif read_picture:
        warnings.append(UNDECODABLE_PICTURE)
    if sound:
        given.update(("sound", "samples"))
        warnings += sound.warnings
        tracks = (replace(track, analysed=index in sound.tracks) for index, track in enumerate(media.audio))
        media = replace(media, audio=tuple(tracks))
    elif read_sound:
        warnings.append(NO_SOUND_IN_SERVICE if facts.streams.is_mute_service else UNDECODABLE_SOUND)
    ends = [*([video.span.end] if video else []), *([sound.end] if sound else [])]
    whole = read_sound == bool(media.audio) and read_picture == bool(media.video)
    if whole and not ends:
        raise InputError(f"{path}: holds no picture or sound that can be decoded; check that it is whole")
    if whole and facts.promised_s and facts.promised_s - max(ends) > _SHORT_BY_S:
        warnings.append(
            f"The file breaks off at {clock(max(ends))}; its header says {clock(facts.promised_s)}."
        )
    if video and sound and sound.end - video.span.end > max(_LONE_SOUND_S, float(sound.end) / 100):
        warnings.append(f"The picture ends at {clock(video.span.end)}, and the sound goes on without it.")
    duration = (
        None if facts.still else max(ends if whole else [*ends, facts.declared_s or Fraction(0)]) or None
    )
    return Readings(
        facts, media, metadata, given, whole, duration, video, sound, chapters, captions, tuple(warnings)
    )


def _opened(path: Path, frame_rate: Fraction | None) -> tuple[Survey, Metadata, list[Segment], set[Feed]]:
    """The technical facts, the tags, the chapters, and which words the file carries."""
    with open_media(path) as container:
        facts = survey(container, path, frame_rate)
        metadata = embedded.read_metadata(container)
        chapters = embedded.read_chapters(container, facts.origin)
        return facts, metadata, chapters, embedded.words_carried(container)
