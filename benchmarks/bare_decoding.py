"""The floor under an analysis: a process that decodes the very frames that it did, and does nothing else.

    python -m benchmarks.bare_decoding MEDIA PLAN

The plan lists each run of packets that a decoder was given, as pairs of a stamp and whether it was wanted.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av


def decode(model: av.VideoCodecContext, run: list[tuple[av.Packet, bool]]) -> None:
    decoder = av.CodecContext.create(model.codec, "r")
    decoder.extradata, decoder.width, decoder.height = model.extradata, model.width, model.height
    decoder.thread_count, decoder.options = 1, {"skip_loop_filter": "all"}
    for packet, wanted in [*run, (None, True)]:
        if wanted or not model.codec.intra_only:
            decoder.skip_frame = "DEFAULT" if wanted else "NONREF"
            decoder.decode(packet)


def main(media: str, plan: str) -> None:
    runs = json.loads(Path(plan).read_text())
    with av.open(media) as container, ThreadPoolExecutor(os.cpu_count() + 1) as pool:
        stream, packets, tasks = container.streams.video[0], {}, []
        unread = container.demux(stream)
        for run in sorted(runs):
            while run[-1][0] not in packets:
                packet = next(unread)
                packets[packet.pts] = packet
            given = [(packets[stamp], wanted) for stamp, wanted in run]
            tasks.append(pool.submit(decode, stream.codec_context, given))
        for task in tasks:
            task.result()


if __name__ == "__main__":
    main(*sys.argv[1:])
