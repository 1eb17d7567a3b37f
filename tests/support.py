import os

import pytest


def require(available, what):
    """Skip for a user who lacks something; fail in CI, which must have it all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
