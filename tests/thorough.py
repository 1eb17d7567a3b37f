"""A pytest plugin that marks the tests which the README's suite leaves to CI, so that it stays quick."""

import pytest

# They run a model, walk through many pages, or try very many cases of kinds that other tests try a few of.
FILES = (
    "access/test_coming_back.py",
    "archive/test_any_sequence.py",
    "browser/test_browser.py",
    "browser/test_query.py",
    "browser/test_uploads.py",
    "decoder/test_awkward_files.py",
    "decoder/test_broadcasts.py",
    "picture/test_views.py",
    "returning/test_any_format.py",
    "screen_text/test_reading.py",
    "server/test_openapi.py",
    "soccer/test_in_an_archive.py",
    "transcript/test_transcript.py",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "thorough: left out of `run.py test` unless `-m` asks for it")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = getattr(getattr(item, "callspec", None), "id", "")
        repeats_on_postgresql = "postgresql" in parameters.split("-")
        if repeats_on_postgresql or item.path.as_posix().endswith(FILES):
            item.add_marker("thorough")
