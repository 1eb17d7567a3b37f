import pytest

import tocai
from tocai.errors import ConflictError, InputError


def test_undoing_goes_back_a_change_at_a_time_and_takes_back_a_restoring(tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        (tmp_path / "a.json").write_text('{"title": "1", "duration": 9}')
        archive.add(tmp_path / "a.json")
        for title in "23":
            archive.edit("a").set_metadata(title=title)
        archive.restore("a", 1)
        assert [archive.undo("a").title for _ in range(3)] == ["3", "2", "1"]
        with pytest.raises(InputError, match="nothing to undo"):
            archive.undo("a")
        archive.remove("a")
        archive.restore("a")
        assert [archive.undo("a").deleted for _ in range(2)] == [True, False]
        archive.edit("a").set_metadata(title="4")
        with pytest.raises(ConflictError):
            archive.undo("a", expected_revision=1)
