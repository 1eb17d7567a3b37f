"""Finding a stored programme's scenes again, without decoding, once more is known of places and topics."""

from dataclasses import replace
from math import log10

from tocai.archive import views
from tocai.archive.commit import Attachments
from tocai.archive.store import Store
from tocai.extractors.layers import EXTRACTORS, SCENE_GUIDES
from tocai.model import Analysis, Description, Segment
from tocai.model.layering import replace_layers


def with_scenes_regrouped(
    store: Store, id: str, merged: Description, analysis: Description, new: Attachments
) -> Description:
    """`merged` has taken in `analysis`, whose attachments are not stored yet."""
    held, fresh = {layer.name: layer for layer in merged.layers}, {layer.name for layer in analysis.layers}
    together = {"scenes", *(SCENE_GUIDES & held.keys())}
    if "scenes" not in held or together <= fresh or together.isdisjoint(fresh):
        return merged
    detected = {name for name, row in EXTRACTORS.items() if row.origin == "detected"}
    found = tuple(each for each in merged.standing if each.layer in detected and each.span)
    times = [shot.key_frame for shot in found if shot.kind == "shot" and shot.key_frame is not None]
    jpegs = {time: jpeg for time in times if (jpeg := new.thumbnails.get(time) or store.thumbnail(id, time))}
    if not jpegs:  # as when the layers came in an exported file
        return merged
    from tocai.extractors.scenes.grouping import find_scenes

    known = Analysis(replace(merged, segments=found), jpegs, new.views or views.latest(store.database, id))
    scenes, shots = find_scenes(known)
    levels = {scene.span: scene.loudness for scene in found if scene.kind == "scene"}
    parts: dict[str | None, list[Segment]] = {}
    for shot in shots:
        parts.setdefault(shot.parent, []).append(shot)
    placed = [
        replace(scene, layer="scenes", loudness=levels.get(scene.span) or _loudness(parts[scene.id]))
        for scene in scenes
    ]
    return replace_layers(merged, [replace(held["scenes"], version=EXTRACTORS["scenes"].version)], placed)[0]


def _loudness(shots: list[Segment]) -> float | None:
    """Their mean by energy, which leaves out only the standard's gating across shots."""
    heard = [(float(s.span.duration), s.loudness) for s in shots if s.span and s.loudness is not None]
    energy = sum(seconds * 10 ** (level / 10) for seconds, level in heard)
    return round(10 * log10(energy / sum(seconds for seconds, _ in heard)), 2) if energy else None
