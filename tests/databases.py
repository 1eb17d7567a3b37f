"""A pytest plugin: archives in SQLite and in a real PostgreSQL on loopback.

`store` and `location` run a test once on each. `postgres_url` is an empty database. `Postgres` is a server of
one's own, for whoever needs to kill it.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import require
from tocai.archive.store import Store

MEMORY = Path("/dev/shm")


def postgres_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Postgres:
    """A server in a temporary folder, or in one to keep. Unless `durable`, it does not wait for the disk."""

    def __init__(self, *settings, durable=False, keep=None):
        # Each archive is some hundred files, which a disk takes seconds to delete.
        in_memory = not durable and MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 4 << 30
        self.keep = keep
        self.folder = keep or Path(
            tempfile.mkdtemp(prefix="tocai-postgres-", dir=MEMORY if in_memory else None)
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        self.settings += [] if durable else ["fsync=off", "full_page_writes=off"]
        # PostgreSQL refuses to run as root.
        self.identity = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self.identity:
            shutil.chown(self.folder, **self.identity)
        options = [
            "-D",
            self.folder / "data",
            "-U",
            "tocai",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        assert (self.folder / "data").exists() or self._run("initdb", *options).wait() == 0, self._log()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.start()

    def start(self):
        import psycopg

        options = [part for setting in self.settings for part in ("-c", setting)]
        deadline, self.process = time.monotonic() + 120, None
        while time.monotonic() < deadline:
            # After a kill, it refuses to start until the last of its old processes has gone.
            if self.process is None or self.process.poll() is not None:
                self.process = self._run("postgres", "-D", self.folder / "data", "-p", self.port, *options)
            with suppress(psycopg.OperationalError):
                return self.execute("SELECT 1")
            time.sleep(0.1)
        raise RuntimeError(self._log())

    def kill(self):
        """Kill -9 the server and each of its processes."""
        import psutil

        server = psutil.Process(self.process.pid)
        for process in [server, *server.children()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def url(self, database):
        return f"postgresql://tocai@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"archive_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT if self.keep else signal.SIGQUIT)
        self.process.wait()
        if not self.keep:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _run(self, program, *arguments):
        with (self.folder / "log").open("ab") as log:
            command = [postgres_programs() / program, *map(str, arguments)]
            return subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **self.identity)

    def _log(self):
        return (self.folder / "log").read_text()[-2000:]


def require_postgres():
    require(postgres_programs() and find_spec("psycopg"), "PostgreSQL and psycopg")


@pytest.fixture(scope="session")
def postgres():
    require_postgres()
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _postgres_database(postgres):
    return postgres.new_database()


@pytest.fixture
def postgres_url(_postgres_database, tmp_path, monkeypatch):
    """An empty schema, which is far quicker to make than a database."""
    import psycopg

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))
    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(_postgres_database) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    return f"{_postgres_database}?options=-csearch_path%3D{schema}"


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where an archive can be made."""
    return str(tmp_path / "archive") if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def store(location):
    with Store(location) as store:
        yield store
