import shutil
import subprocess

import pytest

from tests.support import require


@pytest.fixture
def ffmpeg(tmp_path):
    """Run FFmpeg in the test's folder, and return what it logs."""
    require(shutil.which("ffmpeg"), "ffmpeg")

    def run(words, *more):
        command = ["ffmpeg", "-nostdin", "-y", *words.split(), *map(str, more)]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stderr

    return run
