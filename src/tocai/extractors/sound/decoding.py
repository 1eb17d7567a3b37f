"""One audio track as blocks of samples, each placed on the programme's clock by its timestamps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from tocai.extractors.media.probe import open_media
from tocai.extractors.media.streams import Stretch
from tocai.extractors.media.technical import packets_of
from tocai.extractors.sound.features import Floats
from tocai.extractors.sound.losses import Losses
from tocai.model import clock

_BLOCK_SAMPLES = 1 << 18  # large enough to hide numpy's cost per call, small enough for the cache
_JITTER_S = 0.05  # Matroska rounds to 1 ms, and Vorbis stamps are out by up to half a long window
_PADDING_S = 0.1  # at most, by which a codec fills up its last frame
_RESTART_S = 1  # a stamp further back than this starts a new clock, as where two recordings were joined
_LONGEST_GAP_S = 3600  # a stamp further ahead than this is damage, not a pause
_RATES = (1000, 3_100_000)
_EXACT_LENGTHS = {"mov", "flac", "wav", "aiff", "caf", "mxf"}  # elsewhere FFmpeg may guess the length
_LOUDEST = 1e4  # 80 dB over full scale: beyond this, floating-point samples are damage


@dataclass(frozen=True, slots=True)
class SampleBlock:
    position: int  # of the first sample, in samples from time 0
    rate: int
    channels: tuple[str, ...]
    samples: Floats  # (channels, n), full scale 1
    continues: bool  # whether it follows the block before with no gap and no change of format


class TrackReader:
    """Iterate for the blocks; `warnings` then tells of any damage."""

    def __init__(
        self, path: Path, stretches: Sequence[Stretch], origin: Fraction, *, seek: bool = False
    ) -> None:
        """With `seek`, reading begins shortly before `origin` instead of at the start of the file."""
        self._path, self._stretches, self._seeks = path, stretches, seek
        self.declared_s = 0.0  # the length of what has been opened so far
        self._stated_end: float | None = None  # the container's time, where its header is exact
        self._origin = float(origin)
        self._fifo = av.AudioFifo()
        self._position = 0  # of the first sample in the queue
        self._continues = False
        self._now = 0.0  # where the next frame is due
        self._damaged = False
        self._origin_before = self._last_lead = self._skipped = 0.0  # of the last jump
        self._troubles: dict[str, tuple[float, int]] = {}

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"The sound {what} at {clock(first)}" + (f" ({count} times in all)." if count > 1 else ".")
            for what, (first, count) in self._troubles.items()
        )

    def __iter__(self) -> Iterator[SampleBlock]:
        tolerance = -1.0  # the first frame is always placed by its stamp
        for time, frame, begins_link in self._frames():
            rate = frame.sample_rate
            if not _RATES[0] <= rate <= _RATES[1]:
                self._note(f"has the impossible rate of {rate} Hz")
                break
            frame.pts = None  # or the queue would insist on stamps without jitter
            if begins_link and time is not None:
                self._origin = time - self._now
            lead = 0.0 if time is None else time - self._origin - self._now
            if abs(lead) > tolerance or (self._damaged and lead > 0):
                if tolerance > 0 and -_RESTART_S < lead < 0 and not self._returns(lead):
                    continue  # this time has been heard already
                yield from self._jump(lead, rate, first=tolerance < 0)
            tolerance, self._damaged = _JITTER_S, False
            try:
                self._fifo.write(frame)
            except ValueError:  # another rate, layout or sample format
                yield from self._restart(self._now, rate)
                self._fifo.write(frame)
            self._now += frame.samples / rate
            while self._fifo.samples >= _BLOCK_SAMPLES:
                yield from self._read(_BLOCK_SAMPLES)
        exact, declared_s = self._stated_end is not None, (self._stated_end or 0) - self._origin
        padded = exact and self._fifo.samples and 0 < self._now - declared_s < _PADDING_S
        wanted = round(declared_s * rate) - max(self._position, 0) if padded else 0
        yield from self._read(wanted if 0 < wanted < self._fifo.samples + min(self._position, 0) else 0)
        if exact and declared_s > self._now + 1:
            self._note("ends before the header says it should,")

    def _frames(self) -> Iterator[tuple[float | None, av.AudioFrame, bool]]:
        """Each with the container's time, and whether it begins a link of a chain, which has a new clock."""
        for number, stretch in enumerate(self._stretches):
            with open_media(self._path, section=stretch.section) as container:
                stream = cast(av.AudioStream, container.streams[stretch.index])
                tick, format = float(stream.time_base or 0), container.format.name.split(",")[0]
                self.declared_s += (container.duration or 0) / av.time_base
                if format in _EXACT_LENGTHS:
                    self._stated_end = ((stream.start_time or 0) + (stream.duration or 0)) * tick
                losses = Losses(self._path, stretch.index, format)
                if self._seeks:
                    with suppress(av.FFmpegError):
                        container.seek(int((self._origin - 1 - losses.total() * tick) * av.time_base))
                begins_link = number > 0 and format == "ogg"
                rates = set()
                for frame in self._decoded(container, stream, losses):
                    rates.add(frame.sample_rate)
                    # Raw AAC has no stamps, and FFmpeg makes them up from the first rate.
                    is_made_up = format == "aac" and len(rates) > 1
                    time = None if frame.pts is None or is_made_up else losses.mended(frame.pts) * tick
                    yield time, frame, begins_link
                    begins_link = False

    def _decoded(
        self, container: InputContainer, stream: av.AudioStream, losses: Losses
    ) -> Iterator[av.AudioFrame]:
        decoder = stream.codec_context
        if decoder.name == "mp2":  # FFmpeg's first choice works in whole numbers, and takes twice as long
            decoder = cast(av.AudioCodecContext, av.CodecContext.create("mp2float", "r"))
        decoder.thread_count = 1
        try:
            for packet in packets_of(container, stream):
                try:
                    yield from decoder.decode(packet)
                except av.FFmpegError:
                    self._note("could not be decoded")
                    self._damaged = True
                    losses.check()
        except av.FFmpegError:
            self._note("could not be read further")

    def _jump(self, lead: float, rate: int, *, first: bool) -> Iterator[SampleBlock]:
        """Follow a stamp that is `lead` seconds later than was due."""
        if self._returns(lead):
            self._origin, self._now = self._origin_before, self._now - self._skipped
            self._position -= round(self._skipped * rate)
            self._last_lead = 0.0
            return
        self._origin_before, self._last_lead, self._skipped = self._origin, 0.0 if first else lead, 0.0
        if (-_LONGEST_GAP_S if first else -_RESTART_S) < lead < _LONGEST_GAP_S:
            if lead > 2 * _JITTER_S and not first:
                self._note("has a gap")
            self._skipped = lead
        else:
            self._note("has a jump in its timestamps")
            self._origin += lead
        yield from self._restart(self._now + self._skipped, rate)

    def _returns(self, lead: float) -> bool:
        """Whether the stamps are back, within a block, on the clock that they left: the jump was damage."""
        return not self._continues and abs(lead + self._last_lead) < _JITTER_S < abs(self._last_lead)

    def _note(self, what: str) -> None:
        first, count = self._troubles.get(what, (max(self._now, 0.0), 0))
        self._troubles[what] = first, count + 1

    def _restart(self, start: float, rate: int) -> Iterator[SampleBlock]:
        yield from self._read(0)
        self._fifo = av.AudioFifo()
        self._now, self._position, self._continues = start, round(start * rate), False

    def _read(self, count: int) -> Iterator[SampleBlock]:
        """`count` samples from the queue, or all for 0, less those before time 0."""
        if not self._fifo.samples:
            return
        if self._position < 0:
            early = min(-self._position, self._fifo.samples)
            self._fifo.read(early)
            self._position += early
        frame = self._fifo.read(count)
        if frame is None:
            return
        names = tuple(channel.name for channel in frame.layout.channels)
        samples = _floats(frame)
        if not -_LOUDEST < samples.min() <= samples.max() < _LOUDEST:
            self._note("has samples out of range")
            wild = (~(np.abs(samples) < _LOUDEST)).any(axis=0)
            beside_wild = np.convolve(wild, np.ones(33))[16:-16] > 0  # garbage is in range half the time
            samples[:, beside_wild] = 0
        yield SampleBlock(self._position, frame.sample_rate, names, samples, self._continues)
        self._position += frame.samples
        self._continues = True


def _floats(frame: av.AudioFrame) -> Floats:
    kind = {"u": "u", "s": "i"}.get(frame.format.name[0], "f")
    dtype, channels = np.dtype(f"{kind}{frame.format.bytes}"), frame.layout.nb_channels
    planes = [np.frombuffer(cast(bytes, plane), dtype) for plane in frame.planes]
    if frame.format.is_planar:
        samples = np.array([plane[: frame.samples] for plane in planes], np.float32)
    else:
        samples = planes[0][: frame.samples * channels].reshape(-1, channels).T.astype(np.float32, order="C")
    if kind == "u":
        samples -= 128
    if kind != "f":
        samples *= np.float32(2.0 ** (1 - frame.format.bits))
    return samples
