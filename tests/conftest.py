import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests.support import require

pytest_plugins = ["tests.databases", "tests.thorough"]

settings.register_profile(
    "tocai", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("tocai")

for name in [name for name in os.environ if name.startswith("TOCAI_") and not name.startswith("TOCAI_TEST_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def shared():
    """Third-party schemas, documents and media, kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    require(folder.is_dir(), "the shared material beside the checkout")
    return folder


@pytest.fixture
def archive(tmp_path):
    """An empty one, in a folder."""
    import tocai

    with tocai.Archive(tmp_path / "archive") as archive:
        yield archive


@pytest.fixture(scope="session")
def match(tmp_path_factory):
    """A short synthetic soccer programme: its file, its truth, and an archive that holds it as `match`."""
    import tocai
    from tocai.api.demo.programme import render_match

    folder = tmp_path_factory.mktemp("match")
    truth = render_match(folder / "match.mp4", size=(480, 270))
    with tocai.Archive(folder / "archive") as archive:
        archive.add(folder / "match.mp4", genre="soccer")
    return SimpleNamespace(path=folder / "match.mp4", truth=truth, archive=folder / "archive")


@pytest.fixture
def match_archive(match, tmp_path):
    """The folder of a copy of that archive, to write to."""
    return shutil.copytree(match.archive, tmp_path / "archive")
