"""Timing that the benchmarks share: whole processes, alternated, best of several."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SHARED = Path(__file__).parents[2] / "shared"
CACHE = Path(os.environ.get("TOCAI_BENCH_CACHE", Path(tempfile.gettempdir()) / "tocai-benchmarks"))
TOCAI = [sys.executable, "-m", "tocai"]
TOKEN = "benchmark"


@dataclass(frozen=True, order=True)
class Cost:
    wall_s: float
    cpu_s: float
    memory_mb: float = 0.0


def environment(**more: str) -> dict[str, str]:
    """As on a user's machine, where Python keeps its bytecode."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | more


def memory_mb(pid: int) -> float:
    """The memory of a process and its descendants, with shared pages counted once."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                info = process.memory_full_info()
                total += getattr(info, "pss", info.rss)
    return total / 1e6


def run(command: Sequence[object], *, memory: bool = False, **variables: str) -> Cost:
    """Time a whole process. Sampling memory takes CPU, so ask for it in a run of its own."""
    before, started, peak = os.times(), time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, env=environment(**variables)
        )
        while memory and process.poll() is None:
            peak = max(peak, memory_mb(process.pid))
            time.sleep(0.05)
        process.wait()
        wall_s, after = time.perf_counter() - started, os.times()
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()[-2000:].decode(errors='replace')}")
    spent_s = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(wall_s, spent_s, peak)


def call(work: Callable[[], object]) -> Cost:
    """Time a call in this process."""
    cpu, started = time.process_time(), time.perf_counter()
    work()
    return Cost(time.perf_counter() - started, time.process_time() - cpu)


def race(sides: Mapping[str, Callable[[], Cost]], rounds: int = 5) -> dict[str, Cost]:
    """Each side's best round. The sides alternate, so that a busy moment costs them alike."""
    costs = [{name: side() for name, side in sides.items()} for _ in range(rounds)]
    return {name: min(round_[name] for round_ in costs) for name in sides}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |")
    for cells in rows:
        print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)
    print()


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]


@contextmanager
def serving(archive: object, *options: str, **variables: str) -> Iterator[Server]:
    """`tocai serve` on loopback, with `TOKEN` as its token."""
    port = free_port()
    command = [*TOCAI, "serve", "--archive", str(archive), "--port", str(port), *options]
    with tempfile.TemporaryFile() as log:
        env = environment(**{"TOCAI_TOKEN": TOKEN} | variables)
        server = Server(
            f"http://127.0.0.1:{port}", subprocess.Popen(command, stdout=log, stderr=log, env=env)
        )
        try:
            deadline = time.monotonic() + 120
            while not _answers(f"{server.url}/health"):
                if server.process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"the server did not start: {log.read().decode(errors='replace')}")
                time.sleep(0.05)
            yield server
        finally:
            server.process.terminate()
            server.process.wait()


def _answers(url: str) -> bool:
    try:
        with urllib.request.urlopen(url, timeout=5):
            return True
    except OSError:
        return False


def cpu_s(pid: int) -> float:
    """Of a process and its descendants, those that have ended too."""
    total, root = 0.0, psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def settle(server: Server) -> None:
    """Wait until a server has finished building its indexes in the background."""
    before = -1.0
    while abs((now := cpu_s(server.process.pid)) - before) > 0.05:
        before = now
        time.sleep(2)
