import av
import pytest

import tocai
from tests.decoder.awkward import make
from tocai.errors import InputError


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    with tocai.Archive(folder / "archive") as archive:
        archive.add(make("baseline.mp4", folder), id="film", only=["peaks"])
        yield archive


@pytest.fixture(scope="module")
def rows(archive):
    events = (archive.edit("film").add(kind="event", label="goal", start=0, end=end) for end in (5, 1, 2))
    return [{"description": "film", "segment": event.id} for event in events]


def frame_count(path):
    with av.open(path) as clip:
        return clip.streams.video[0].frames


def test_clips_come_in_the_order_of_the_rows_and_one_may_fail(archive, rows, tmp_path):
    (tmp_path / "002-film-goal-0s.mp4").mkdir()
    first, second, third = archive.media.cut_clips(rows, tmp_path, 0, 0)
    assert (frame_count(first), type(second), frame_count(third)) == (125, InputError, 50)


def test_stopping_leaves_only_whole_clips(archive, rows, tmp_path):
    results = archive.media.cut_clips(rows[::-1], tmp_path, 0, 0)
    next(results)
    results.close()
    whole = {"001": 50, "002": 25, "003": 125}
    assert all(frame_count(path) == whole[path.name[:3]] for path in tmp_path.iterdir())
