import threading
import time
from contextlib import contextmanager

import httpx2
import uvicorn

import tocai
from tocai.server.app import create_app
from tocai.server.running import listen
from tocai.server.settings import ServerSettings

TOKEN = "secret"
WRITER = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def app_on_loopback(app, lifespan="auto"):
    listener, url = listen("127.0.0.1", 0)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan=lifespan))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def client_of(location, *, background=False, **settings):
    """A real server on loopback, whatever `host` it believes it has. `background` runs jobs too."""
    with tocai.Archive(location) as archive:
        archive.store.create()
        app = create_app(archive, ServerSettings(token=TOKEN, **settings))
        with (
            app_on_loopback(app, "on" if background else "off") as url,
            httpx2.Client(base_url=url, timeout=60) as client,
        ):
            yield client


def finished(client, reply):
    assert reply.status_code == 202, reply.text
    for _ in range(1200):
        job = client.get(reply.headers["location"]).json()
        if job["state"] in ("done", "failed"):
            return job
        time.sleep(0.1)
    raise AssertionError(job)
