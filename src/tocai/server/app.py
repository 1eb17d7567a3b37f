"""The application: its routes, its guards and its background work."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from tocai import __version__
from tocai.api.archive import Archive
from tocai.server import (
    adding,
    admin,
    descriptions,
    editing,
    failures,
    inventories,
    media,
    monitoring,
    oai,
    pages,
    questions,
    reference,
    search,
    sparql,
    xpath,
)
from tocai.server.guard import Guard
from tocai.server.plain_routes import Shortcut
from tocai.server.settings import ServerSettings

_EXPOSED = ["ETag", "Location", "X-Tocai-Engine", "X-Tocai-Omitted", "X-Tocai-Truncated"]

# Searches and exports hold a thread while they wait; the usual 40 would leave none for other routes.
_THREADS = 400


def create_app(archive: Archive, settings: ServerSettings) -> FastAPI:
    app = reference.DescribedApplication(
        title="tocai",
        version=__version__,
        description=reference.INTRODUCTION,
        docs_url=None,  # FastAPI's own pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        responses=reference.FAILURES,
        lifespan=_background_work,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # or each request looks for providers
    )
    app.state.archive, app.state.settings = archive, settings
    app.state.metrics = monitoring.Metrics()
    # Routes are tried in order, so the quickest questions come first.
    quickest = (sparql, xpath, search, questions, media, descriptions)
    for part in (*quickest, adding, editing, inventories, admin, oai, monitoring, pages, reference):
        app.include_router(part.router)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    failures.install(app)
    app.add_middleware(Shortcut, routes=[route for part in quickest for route in part.router.routes])
    app.add_middleware(Guard, archive=archive, settings=settings)
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=_EXPOSED,
        )
    app.add_middleware(monitoring.Timing, metrics=app.state.metrics)
    return app


@asynccontextmanager
async def _background_work(app: FastAPI) -> AsyncIterator[None]:
    archive: Archive = app.state.archive
    to_thread.current_default_thread_limiter().total_tokens = _THREADS
    with archive.serving(app.state.settings.jobs, has_visitors=app.state.settings.public):
        yield
