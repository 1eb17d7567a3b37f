from types import SimpleNamespace

import pytest

from tocai.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, on the archive that `match_archive` fills if a test asks for it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOCAI_ARCHIVE", str(tmp_path / "archive"))
    monkeypatch.setenv("TOCAI_SCHEMAS", str(tmp_path / "schemas"))
    monkeypatch.setenv("TOCAI_DEBUG", "1")

    def run(*arguments, status=0):
        try:
            actual = main(list(map(str, arguments)))
        except SystemExit as stop:
            actual = stop.code
        out, err = capsys.readouterr()
        assert actual == status, err
        return SimpleNamespace(out=out, err=err)

    return run
