import pytest

from tests.decoder.awkward import make


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make("baseline.mp4", tmp_path_factory.mktemp("clip"))
