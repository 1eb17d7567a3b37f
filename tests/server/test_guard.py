import socket

import pytest

from tests.server.serving import WRITER, client_of

LIST = "/api/descriptions"
DOCUMENT = b'{"title": "A", "duration": 1}'


def test_writes_need_the_token(tmp_path):
    with client_of(tmp_path) as client:
        operations = [
            (method, path)
            for path, methods in client.get("/openapi.json").json()["paths"].items()
            for method in methods
            if method != "get" and path.startswith(LIST)
        ]
        assert len(operations) > 8
        for method, path in operations:
            assert client.request(method, path, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert client.post(LIST, content=DOCUMENT, headers=WRITER).status_code == 201


def test_a_loopback_server_answers_only_to_its_own_names_and_pages(tmp_path):
    with client_of(tmp_path, allowed_origins=("https://Friend.example:443/",)) as client:
        for host, status in [
            ("localhost:1", 200),
            ("[::1]", 200),
            ("evil.example", 403),
            ("127.0.0.1.evil.example", 403),
        ]:
            assert client.get(LIST, headers={"Host": host}).status_code == status
        stranger = client.get(
            LIST, headers={"Origin": "https://evil.example", "Sec-Fetch-Site": "cross-site"}
        )
        assert stranger.status_code == 403
        assert "access-control-allow-origin" not in stranger.headers
        friend = {"Origin": "https://friend.example", "Sec-Fetch-Site": "cross-site"}
        assert (
            client.get(LIST, headers=friend).raise_for_status().headers["access-control-allow-origin"]
            == friend["Origin"]
        )
        for page, status in [("https://friend.example/view", 200), ("https://friend.example.org/", 403)]:
            assert (
                client.get(LIST, headers={"Referer": page, "Sec-Fetch-Site": "cross-site"}).status_code
                == status
            )
        assert (
            client.options("/sparql", headers=friend | {"Access-Control-Request-Method": "POST"}).status_code
            == 200
        )


@pytest.mark.parametrize("reach", [{"host": "0.0.0.0"}, {"base_url": "http://archive.example/tocai"}])
def test_beyond_loopback_reads_need_the_token_until_public(tmp_path, reach):
    with client_of(tmp_path, **reach) as client:
        for path in (
            LIST,
            "/sparql?query=ASK{}",
            "/xpath?query=1",
            "/oai?verb=Identify",
            "/metrics",
            "/api/jobs",
        ):
            assert client.get(path).status_code == 401
        assert client.get("/health").status_code == 200
        assert client.get("/api/session", headers=WRITER).json()["may_write"]
        assert client.get(LIST).status_code == 200  # by the cookie, which permits no write
        assert client.post(LIST, content=DOCUMENT).status_code == 401
    with client_of(tmp_path, public=True, **reach) as client:
        assert client.get(LIST).status_code == 200
        assert client.post(LIST, content=DOCUMENT).status_code == 401


def test_a_proxy_on_this_machine_is_no_local_reader(tmp_path):
    with client_of(tmp_path) as client:
        for name in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"):
            assert client.get(LIST, headers={name: "x"}).status_code == 401
        with socket.create_connection((client.base_url.host, client.base_url.port)) as as_nginx:
            as_nginx.sendall(f"GET {LIST} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n".encode())
            assert as_nginx.recv(12).endswith(b" 401")
        assert client.get(LIST).status_code == 200
        client.get("/api/session", headers=WRITER | {"Via": "x"})
        by_cookie = client.get(LIST, headers={"Via": "x"}).raise_for_status()
        assert "private" in by_cookie.headers["cache-control"]


def test_bodies_have_limits_whether_or_not_they_state_their_length(tmp_path):
    large = b" " * (2 << 20)
    with client_of(tmp_path, max_upload_mb=1) as client:
        for method, path in [("POST", LIST), ("POST", "/xpath"), ("PATCH", f"{LIST}/a/metadata")]:
            for body in (large, iter([large])):
                assert (
                    client.request(method, path, content=body, headers=WRITER | {"If-Match": "*"}).status_code
                    == 413
                )


def test_a_stored_document_cannot_run_as_a_page(tmp_path):
    with client_of(tmp_path) as client:
        client.post(f"{LIST}?id=a", content=DOCUMENT, headers=WRITER)
        policy = client.get(f"{LIST}/a").headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "script-src" not in policy
        assert "swagger-ui-bundle.js" in client.get("/docs").text


def test_a_removed_description_is_withdrawn_from_the_public(tmp_path):
    with client_of(tmp_path, public=True) as client:
        client.post(f"{LIST}?id=a", content=DOCUMENT, headers=WRITER)
        client.delete(f"{LIST}/a", headers=WRITER)
        for path in ("?removed=true", "/a?revision=1", "/a/contents?revision=1", "/a/summary", "/a/history"):
            assert client.get(LIST + path).status_code in (401, 404)
            assert client.get(LIST + path, headers=WRITER).status_code == 200


def test_a_browser_checks_each_module_before_it_uses_its_copy(tmp_path):
    with client_of(tmp_path) as client:
        assert {client.get(path).headers["cache-control"] for path in ("/", "/static/main.js")} == {
            "no-cache"
        }
