import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import require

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
