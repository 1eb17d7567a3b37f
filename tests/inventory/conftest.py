import pytest

import tocai
from tests.inventory.sheets import HERE


@pytest.fixture
def holdings(location):
    """An archive of three programmes, on each database."""
    with tocai.Archive(location) as archive:
        archive.add(HERE / "inventory.csv")
        yield archive
