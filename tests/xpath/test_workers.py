import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tocai.errors import InputError, QueryError, QueryLimitError, UnavailableError
from tocai.workers.limits import Limits
from tocai.workers.pool import WorkerPool
from tocai.workers.starting import head_start

HANDLER = "tests.xpath.handlers:Handler"


@pytest.fixture(scope="module")
def pool():
    with WorkerPool(HANDLER, "hello", limits=Limits(), size=2) as pool:
        yield pool


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_many_threads_each_get_their_own_answer(pool):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda name: pool.call("greet", name), range(200)))
    assert answers == [f"hello {name}" for name in range(200)]


def test_a_worker_outlives_the_thread_that_first_called_it(pool):
    with ThreadPoolExecutor(1) as threads:
        pid = threads.submit(pool.call, "pid").result()
    assert pool.call("pid") == pid


def test_the_environment_is_empty(pool):
    assert pool.call("environment") == {}


def test_an_error_keeps_its_place_and_the_worker(pool):
    pid = pool.call("pid")
    with pytest.raises(QueryError) as caught:
        pool.call("refuse")
    assert (caught.value.line, caught.value.column, pool.call("pid")) == (3, 4, pid)


def test_a_runaway_is_stopped_while_others_are_answered(pool, tmp_path):
    marker = tmp_path / "pid"
    with ThreadPoolExecutor(1) as threads:
        runaway = threads.submit(pool.call, "spin", marker, limits=Limits(seconds=0.7))
        wait_until(marker.exists)
        assert pool.call("greet", "you") == "hello you"
        with pytest.raises(QueryLimitError, match=r"0\.7 s"):
            runaway.result()
    assert is_gone(int(marker.read_text()))


def test_memory_is_limited(pool):
    with pytest.raises(QueryLimitError, match="80 MB"):
        pool.call("hoard", limits=Limits(memory_mb=80))
    assert pool.call("greet", "again") == "hello again"


def test_a_worker_that_died_while_idle_is_replaced(pool):
    pid = pool.call("pid")
    (worker := psutil.Process(pid)).kill()
    # Its main thread shows as a zombie before the others have ended, and only then is the process dead.
    wait_until(lambda: is_gone(pid) and (not worker.is_running() or worker.num_threads() <= 1))
    assert pool.call("pid") != pid


def test_a_worker_with_a_head_start_is_used_or_ended():
    def started_since(known):
        (new,) = set(psutil.Process().children()) - known
        return new.pid

    before = set(psutil.Process().children())
    with head_start(HANDLER), WorkerPool(HANDLER, "hello", limits=Limits()) as pool:
        assert started_since(before) == pool.call("pid")
    with head_start(HANDLER):
        unused = started_since(before)
    assert is_gone(unused)


def test_closing_ends_the_workers():
    with WorkerPool(HANDLER, "", limits=Limits()) as pool:
        pid = pool.call("pid")
    assert is_gone(pid)
    with pytest.raises(UnavailableError):
        pool.call("pid")


def test_a_busy_worker_dies_with_its_parent_an_unguarded_script(tmp_path):
    marker, script = tmp_path / "pid", tmp_path / "script.py"
    script.write_text(
        f"import sys; sys.path.append({str(Path(__file__).parents[2])!r})\n"
        "from tocai.workers.pool import Limits, WorkerPool\n"
        f"WorkerPool({HANDLER!r}, '', limits=Limits()).call('spin', {str(marker)!r})\n"
    )
    with subprocess.Popen([sys.executable, script]) as parent:
        wait_until(lambda: marker.exists() and marker.read_text())
        parent.kill()
    wait_until(lambda: is_gone(int(marker.read_text())))


@pytest.mark.parametrize("limit", [{"seconds": 0}, {"rows": -1}, {"seconds": float("nan")}])
def test_limits_must_be_positive(limit):
    with pytest.raises(InputError):
        Limits(**limit)
