"""Real SPARQL stores on loopback, for the benchmarks and the tests."""

import shutil
import subprocess
import sysconfig
import time
import urllib.request
from pathlib import Path

from benchmarks.harness import free_port

VIRTUOSO, ISQL = shutil.which("virtuoso-t"), shutil.which("isql-vt")
OXIGRAPH = shutil.which("oxigraph", path=sysconfig.get_path("scripts")) or shutil.which("oxigraph")


class SparqlStore:
    """Can be killed and started again, on the same files and port."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/sparql"
        self.process = None

    def command(self):
        raise NotImplementedError

    def start(self):
        with (self.folder / "output.log").open("wb") as log:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                with urllib.request.urlopen(f"{self.url}?query=ASK%7B%7D", timeout=10):
                    return self
            except OSError:
                time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"the store did not start: {(self.folder / 'output.log').read_text()[-2000:]}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class Oxigraph(SparqlStore):
    def __init__(self, folder, *options):
        super().__init__(folder)
        self.options = options

    def command(self):
        return [OXIGRAPH, "serve", "--location", "data", "--bind", f"127.0.0.1:{self.port}", *self.options]


class Virtuoso(SparqlStore):
    def __init__(self, folder, buffers=10_000):
        """A buffer is 8 KB. With too few for its data, Virtuoso reads from disk."""
        super().__init__(folder)
        self.buffers, self.sql_port = buffers, free_port()

    def command(self):
        (self.folder / "virtuoso.lck").unlink(missing_ok=True)
        (self.folder / "virtuoso.ini").write_text(f"""
[Database]
DatabaseFile = virtuoso.db
TransactionFile = virtuoso.trx
LockFile = virtuoso.lck
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = temp.db
TransactionFile = temp.trx
[Parameters]
ServerPort = 127.0.0.1:{self.sql_port}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = {self.buffers}
MaxDirtyBuffers = {self.buffers * 3 // 4}
MaxQueryMem = 1G
ThreadsPerQuery = 2
CaseMode = 2
[HTTPServer]
ServerPort = 127.0.0.1:{self.port}
ServerThreads = 20
MaxKeepAlives = 20
KeepAliveTimeout = 600
[SPARQL]
ResultSetMaxRows = 100000
""")
        return [VIRTUOSO, "+foreground", "+configfile", "virtuoso.ini"]

    def sql(self, statements):
        command = [ISQL, f"127.0.0.1:{self.sql_port}", "dba", "dba", f"exec={statements}"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        if "*** Error" in done.stdout + done.stderr:
            raise RuntimeError(done.stdout + done.stderr)
