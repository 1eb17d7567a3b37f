"""Clients that stop are dropped, and slow ones are served. Each waits for an event, however long it takes."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import tocai
from tests.server.serving import TOKEN, client_of
from tocai.api.querying import Queries

PATIENCE_S = 0.5
LARGE = b"GET /api/descriptions/large HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stalling")
    notes = [{"text": f"{number} {'word ' * 10_000}"} for number in range(40)]
    (folder / "large.json").write_text(json.dumps({"metadata": {"notes": notes}}))
    with tocai.Archive(folder / "archive") as archive:
        archive.add(folder / "large.json")
    with client_of(folder / "archive", stall_s=PATIENCE_S) as client:
        yield client


def connected(client):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32 << 10)
    connection.settimeout(30)
    connection.connect((client.base_url.host, client.base_url.port))
    return connection


def until_closed(connection, pause_s=0):
    received = b""
    with suppress(ConnectionResetError):
        while block := connection.recv(1 << 16):
            received += block
            time.sleep(pause_s)
    return received


def head(path, length, token=TOKEN):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}"]
    return "\r\n".join([*lines, f"Content-Length: {length}", "", ""]).encode()


def test_a_request_that_stops_is_closed_and_stores_nothing(client):
    starts = [
        b"",
        b"GET /health HTTP/1.1\r\nHost: local",
        head("/api/descriptions?name=half.csv", 100) + b"start,label\n1,goal\n",
        head("/xpath", 100) + b"//",
        head("/api/descriptions", 100, token="wrong") + b"refused",
        b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\nGET /hea",
    ]

    def statuses(start):
        with connected(client) as connection:
            connection.sendall(start)
            return until_closed(connection)[9:12]

    with ThreadPoolExecutor(len(starts)) as threads:
        assert list(threads.map(statuses, starts)) == [b"", b"", b"", b"", b"401", b"200"]
    assert client.get("/api/descriptions/half").status_code == 404


@pytest.mark.parametrize(("piece", "pause_s"), [(b"a", 0.05), (b"a" * 500_000, 0)], ids=["slow", "endless"])
def test_headers_that_never_end_are_closed(client, piece, pause_s):
    def send_on(connection):
        for _ in range(600):
            connection.sendall(piece)
            time.sleep(pause_s)

    with connected(client) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Long: ")
        with pytest.raises(ConnectionError):
            send_on(connection)


@pytest.mark.parametrize("piece", [7, 1000])
def test_an_offer_of_another_protocol_is_passed_over_and_its_body_is_read(client, piece):
    start = b"POST /sparql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/sparql-query\r\n"
    requests = (
        b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nContent-Length: 5\r\n\r\nASK{}",
        b"Connection: Upgrade, close\r\nUpgrade: h2c\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"5\r\nASK{}\r\n0\r\n\r\n",
    )
    sent = b"".join(start + request for request in requests)
    with connected(client) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for at in range(0, len(sent), piece):
            connection.sendall(sent[at : at + piece])
            time.sleep(0.001)
        assert until_closed(connection).count(b'"boolean":true') == 2


def test_a_reader_that_stops_is_closed_and_a_slow_one_is_served(client):
    whole = client.get("/api/descriptions/large").content
    with connected(client) as stopped, connected(client) as slow:
        stopped.sendall(LARGE)
        slow.sendall(LARGE)
        started = time.monotonic()
        assert until_closed(slow, pause_s=0.04).endswith(whole)
        time.sleep(max(0, started + 5 * PATIENCE_S - time.monotonic()))
        assert 0 < len(until_closed(stopped)) < len(whole)


def test_a_slow_upload_arrives(client):
    def lines():
        yield b"start,label\n"
        for second in range(20):
            time.sleep(PATIENCE_S / 8)
            yield f"{second * 30},goal\n".encode()

    token = {"Authorization": f"Bearer {TOKEN}"}
    assert client.post("/api/descriptions?name=slow.csv", content=lines(), headers=token).status_code == 201
    assert client.get("/api/descriptions/slow/summary").json()["counts"] == {"event": 20}


def test_the_servers_own_time_does_not_count(client, monkeypatch):
    monkeypatch.setattr(Queries, "saved", lambda _: time.sleep(2.5 * PATIENCE_S) or {})
    assert client.get("/api/queries").json() == []
