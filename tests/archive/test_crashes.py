import os
import signal
import socket
import subprocess
import threading
import time
from functools import partial
from importlib.util import find_spec

import psutil
import pytest

from benchmarks.archive_kills import Trial
from benchmarks.harness import TOCAI, environment
from tests.archive.samples import match, write_sound
from tests.databases import Postgres, require_postgres
from tests.support import require
from tocai.api.ingest import batch as ingest
from tocai.api.ingest import cluster
from tocai.api.ingest.pool import completed, processes
from tocai.archive.maintenance import check
from tocai.archive.store import Store
from tocai.errors import InputError, UnavailableError


def test_kill_9_loses_nothing(tmp_path):
    trial = Trial(tmp_path)
    for kill in (trial.kill_command_line, trial.kill_server, trial.kill_command_line):
        kill()
    assert len(trial.acknowledged) >= 6
    assert trial.faults() == ([], [], [])


def test_ctrl_c_ends_the_workers_and_a_rerun_finishes(tmp_path):
    for number in range(6):
        write_sound(tmp_path / "in" / f"{number}.wav", number, seconds=2 + 60 * bool(number))
    command = [*TOCAI, "add", tmp_path / "in", "--workers", "2", "--archive", tmp_path / "archive"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment()
    ) as process:
        first = process.stdout.readline().split()[1]
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert workers and psutil.wait_procs(workers, 30)[1] == []
    with Store(tmp_path / "archive") as store:
        assert first in store and check(store) == []
        list(ingest.add(store, [tmp_path / "in"], workers=1))
        assert store.head() == store.count() == 6


def test_a_task_that_crashes_its_worker_costs_itself_alone():
    with processes(1) as pool:
        results = dict(
            completed(pool, [("bad", partial(os._exit, 9)), ("good", partial(abs, -1))], in_order=True)
        )
    assert results["good"]() == 1
    with pytest.raises(InputError, match="crashed"):
        results["bad"]()


def test_a_store_outlives_a_killed_postgresql():
    require_postgres()
    with Postgres() as server, Store(server.url("postgres")) as store:
        store.put("a", match())
        server.kill()
        with pytest.raises(UnavailableError):
            store.put("b", match())
        server.start()
        assert (store.put("b", match()).change, check(store)) == (2, [])


def test_dask_gives_the_same_as_a_local_run_though_a_worker_is_killed(tmp_path):
    require(find_spec("distributed"), "Dask")
    from distributed import Client, LocalCluster

    for number in range(3):
        write_sound(tmp_path / "in" / f"{number}.wav", number)
    (tmp_path / "in" / "bad.mp4").write_text("no film")
    local, spread = Store(tmp_path / "local"), Store(tmp_path / "spread")
    expected = sorted(
        (o.source, o.status, o.message) for o in ingest.add(local, [tmp_path / "in"], workers=1)
    )
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **addresses) as workers, Client(workers) as client:
        [pid] = client.run(os.getpid).values()
        os.kill(pid, signal.SIGSTOP)  # so that it dies holding a file

        def kill_when_busy():
            while not any(client.processing().values()):
                time.sleep(0.02)
            os.kill(pid, signal.SIGKILL)

        threading.Thread(target=kill_when_busy, daemon=True).start()
        outcomes = list(ingest.add(spread, [tmp_path / "in"], scheduler=workers.scheduler_address))
    assert sorted((o.source, o.status, o.message) for o in outcomes) == expected
    assert [spread.xml(id) for id in "012"] == [local.xml(id) for id in "012"]


def test_a_cluster_that_has_no_worker_left_is_not_awaited_for_ever(tmp_path, monkeypatch):
    require(find_spec("distributed"), "Dask")
    from distributed import LocalCluster

    monkeypatch.setattr(cluster, "_NO_WORKER_S", 0.5)
    sound = write_sound(tmp_path / "a.wav")
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        pytest.raises(UnavailableError, match="no workers"),
    ):
        list(ingest.add(Store(tmp_path / "archive"), [sound], scheduler=empty.scheduler_address))


def test_an_absent_scheduler_is_said_plainly(tmp_path, monkeypatch):
    require(find_spec("distributed"), "Dask")
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.2)
    with socket.socket() as deaf, pytest.raises(UnavailableError, match="no Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        list(ingest.add(Store(tmp_path / "archive"), [write_sound(tmp_path / "a.wav")], scheduler=address))
