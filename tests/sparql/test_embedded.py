"""The embedded store follows the archive, whatever happens to it."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyoxigraph as ox
import pytest

from tests.sparql.support import match, starts
from tocai.archive.locks import locked
from tocai.archive.store import Store
from tocai.queries.sparql import mirror
from tocai.queries.sparql.engine import SparqlEngine
from tocai.queries.sparql.seals import Seal
from tocai.workers.limits import Limits


@pytest.fixture
def archive(tmp_path):
    with Store(tmp_path / "archive") as store:
        store.put("cup", match(10))
        yield store


def snapshot(store):
    (only,) = (store.cache_dir / "sparql").glob("snapshot-*")
    return only


def test_two_engines_see_every_write(store):
    with SparqlEngine(store) as one, SparqlEngine(store) as other:
        assert starts(one) == []  # there is no archive yet
        store.put("cup", match(10))
        assert starts(one) == [10]
        store.put("cup", match(20))
        store.put("league", match(30))
        with ThreadPoolExecutor() as threads:
            assert list(threads.map(starts, [one, other])) == [[20, 30]] * 2
        store.remove("cup")
        assert starts(other) == [30]
        store.restore("cup")
        assert starts(one) == [20, 30]
        assert one.check() == []


def test_a_deleted_or_damaged_index_is_made_again(archive):
    with SparqlEngine(archive) as engine:
        assert starts(engine) == [10]
        shutil.rmtree(archive.cache_dir)
        archive.put("league", match(30))
        assert starts(engine) == [10, 30]
    for table in snapshot(archive).glob("*.sst"):
        table.write_bytes(b"damaged")
    with SparqlEngine(archive) as engine:
        assert starts(engine) == [10, 30]


def test_check_finds_what_a_rebuild_mends(archive):
    with SparqlEngine(archive) as engine:
        engine.sync()
    held = ox.Store(snapshot(archive))
    held.update(
        f"INSERT DATA {{ GRAPH <{archive.iri}cup> {{ <x:a> <x:b> 1 }} GRAPH <x:g> {{ <x:a> <x:b> 1 }} }}"
    )
    held.flush()
    del held
    with SparqlEngine(archive) as engine:
        assert engine.check() == [
            "cup: its RDF in the SPARQL index differs from a rebuild",
            "the SPARQL index holds x:g, which the archive does not",
        ]
        engine.rebuild()
        assert engine.check() == []


def test_check_compares_only_what_its_seal_does_not_prove(archive):
    with SparqlEngine(archive) as engine:
        engine.rebuild()
        assert not (archive.cache_dir / "sparql").exists()
        assert starts(engine) == [10]
        for id, second in (("league", 20), ("cup", 15), ("derby", 25)):  # the second replaces a graph
            archive.put(id, match(second))
            assert second in starts(engine)
            assert Seal.of(snapshot(archive)).proven == 2
        sound = snapshot(archive)
        assert (engine.check(), Seal.of(sound).proven) == ([], 4)
        engine.rebuild()
        assert snapshot(archive) == sound

        # Damage is not forgotten when a later snapshot takes over the file.
        with min(sound.glob("*.sst")).open("ab") as table:
            table.write(b"!")
        archive.put("friendly", match(30))
        engine.sync()
        assert Seal.of(snapshot(archive)) is None
        engine.rebuild()
        assert Seal.of(snapshot(archive)).proven == 5


def test_an_index_of_another_history_is_not_believed(archive, tmp_path):
    archive.close()
    shutil.copytree(archive.location, tmp_path / "copy")
    archive.put("league", match(20))
    with SparqlEngine(archive) as engine:
        engine.sync()
    with Store(tmp_path / "copy") as copy, SparqlEngine(copy) as engine:
        copy.put("friendly", match(30))
        shutil.copytree(archive.cache_dir, copy.cache_dir)
        assert starts(engine) == [10, 30]


def test_catching_up_is_not_charged_to_the_query(archive, monkeypatch):
    monkeypatch.setattr(mirror, "_BATCH_BYTES", 1)
    archive.put("league", match(20))
    (root := archive.cache_dir / "sparql").mkdir(parents=True)
    with SparqlEngine(archive, Limits(seconds=1)) as engine, ThreadPoolExecutor() as threads:
        with locked(root):
            answer = threads.submit(starts, engine)
            time.sleep(1.2)
        assert answer.result() == [10, 20]


def test_a_kill_while_loading_loses_nothing(archive):
    for number in range(1, 8):
        archive.put(f"p{number}", match(10 + number))
    script = (
        "import sys; from tocai.archive.store import Store;"
        "from tocai.queries.sparql import engine, mirror;"
        "mirror._BATCH_BYTES = 1; engine.SparqlEngine(Store(sys.argv[1])).sync()"
    )
    with subprocess.Popen([sys.executable, "-c", script, archive.location]) as process:
        while process.poll() is None and not any(archive.cache_dir.glob("sparql/snapshot-*3-*")):
            time.sleep(0.005)
        process.kill()
    with SparqlEngine(archive) as engine:
        assert starts(engine) == list(range(10, 18))
        assert engine.check() == []
    left = {path.name for path in (archive.cache_dir / "sparql").iterdir()}
    assert left == {snapshot(archive).name, f".{snapshot(archive).name}.lock"}


def test_a_snapshot_is_kept_while_anyone_reads_it(archive):
    with SparqlEngine(archive) as engine:
        engine.sync()
        with locked(old := snapshot(archive), shared=True):
            assert starts(engine) == [10]
            archive.put("league", match(20))
            assert starts(engine) == [10, 20]
            assert old.is_dir()
    assert snapshot(archive) != old
