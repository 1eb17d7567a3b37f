"""What is kept on disk reads back as an array would."""

import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tocai.errors import UnavailableError
from tocai.extractors.spool import Spool, SpooledBytes

ROWS = np.random.default_rng(0).random((100, 5000), np.float32)  # too large to stay in memory


@settings(max_examples=25)
@given(st.lists(st.integers(0, 100), max_size=4), st.slices(100))
def test_rows_read_back_however_they_were_added(ends, which):
    spool = Spool(np.float32)
    for piece in np.split(ROWS, sorted(ends)):
        spool.append(piece)
        assert np.array_equal(spool[:1], ROWS[: min(len(spool), 1)])
    assert np.array_equal(spool[which], ROWS[which])
    assert np.array_equal(spool[which, 3], ROWS[which, 3])


def test_new_rows_replace_those_cut_off():
    spool = Spool(np.float32)
    spool.append(ROWS[:9])
    spool.truncate(4)
    spool.append(ROWS[50:52])
    assert np.array_equal(spool, ROWS[[0, 1, 2, 3, 50, 51]])


def test_bytes_read_back():
    spool, texts = Spool(np.uint8), [b"one", b"", b"three"]
    kept = [SpooledBytes.add_to(spool, text) for text in texts]
    assert list(map(bytes, kept)) == texts


def test_a_temporary_folder_that_fails_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(UnavailableError, match="set TMPDIR"):
        Spool(np.float32).append(ROWS)
