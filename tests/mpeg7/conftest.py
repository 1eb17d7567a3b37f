import pytest


@pytest.fixture(autouse=True)
def no_registered_schemas(tmp_path, monkeypatch):
    monkeypatch.setenv("TOCAI_SCHEMAS", str(tmp_path / "schemas"))
