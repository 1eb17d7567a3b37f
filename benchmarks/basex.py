"""A BaseX server on loopback, and a client for its own protocol."""

import hashlib
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from benchmarks.harness import free_port


class Session:
    def __init__(self, port: int, pid: int) -> None:
        self.pid = pid
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb", buffering=1 << 16)
        realm, nonce = self._string().split(":")
        self._socket.sendall(f"admin\0{_md5(_md5(f'admin:{realm}:admin') + nonce)}\0".encode())
        if self._replies.read(1) != b"\0":
            raise RuntimeError("BaseX refused its default account")

    def execute(self, command: str) -> str:
        self._socket.sendall(command.encode() + b"\0")
        result, information = self._string(), self._string()
        if self._replies.read(1) != b"\0":
            raise RuntimeError(information)
        return result

    def _string(self) -> str:
        pieces = []
        while (end := (waiting := self._replies.peek()).find(0)) < 0:
            if not waiting:
                raise RuntimeError("BaseX closed the connection")
            pieces.append(self._replies.read(len(waiting)))
        return b"".join([*pieces, self._replies.read(end + 1)[:-1]]).decode()

    def close(self) -> None:
        self._replies.close()
        self._socket.close()


def _md5(text: str) -> str:
    return hashlib.md5(text.encode()).hexdigest()


@contextmanager
def basex(home: Path) -> Iterator[Session]:
    """Its databases stay in `home`. It has its default indexes, of text and attributes, and 4 GB of heap."""
    home.mkdir(parents=True, exist_ok=True)
    port = free_port()
    process = subprocess.Popen(
        ["basexserver", "-n127.0.0.1", f"-p{port}", "-z"],
        env=os.environ | {"JAVA_ARGS": f"-Xmx4g -Dorg.basex.path={home}/"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while True:
            try:
                session = Session(port, process.pid)
                break
            except ConnectionRefusedError:
                if process.poll() is not None:
                    raise RuntimeError("BaseX did not start") from None
                time.sleep(0.2)
        with closing(session):
            yield session
    finally:
        for child in psutil.Process(process.pid).children(recursive=True):
            child.terminate()
        process.terminate()
        process.wait()
