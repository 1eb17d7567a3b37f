"""What a quick command must not wait for."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("--help", {"tocai.model", "sqlalchemy"}),
        ("list", {"tocai.archive.demands", "tocai.queries", "tocai.extractors", "lxml", "numpy", "rdflib"}),
    ],
)
def test_a_quick_command_loads_only_what_it_needs(command, unneeded, tmp_path):
    call = [sys.executable, "-X", "importtime", "-m", "tocai", command]
    timings = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "tocai.cli.main" in loaded
    assert not loaded & unneeded
