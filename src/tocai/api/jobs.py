"""Background jobs: what kinds there are, submitting them, and the threads that run them."""

import logging
import threading
from collections.abc import Callable, Collection, Mapping
from datetime import date
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from tocai.archive import jobs, places
from tocai.archive.commit import check_id
from tocai.archive.jobs import QueuedJob
from tocai.archive.store import Store
from tocai.archive.uploads import drop_abandoned, drop_upload, keep_upload, upload_path
from tocai.errors import InputError, ModelError, TocaiError, UnavailableError
from tocai.model.access import Access

# A kind's function takes the store, the job's arguments and `progress(fraction)`, and returns what JSON can
# hold. It must bear being run again, and let through what `progress` raises to stop it.
KINDS = {
    "add": "tocai.api.jobs:add_upload",
    "layers": "tocai.api.jobs:add_layers",
    "proxy": "tocai.api.playback:make_proxy",
}

_log = logging.getLogger(__name__)


class _Stopped(BaseException):
    """Like Ctrl-C, no failure of the job's own."""


def submit(store: Store, kind: str, arguments: Mapping[str, Any]) -> QueuedJob:
    if kind not in KINDS:
        raise InputError(f"there is no kind of job {kind!r}; choose from {', '.join(KINDS)}")
    return jobs.add_job(store, kind, arguments)


def submit_upload(store: Store, file: Path, name: str, **options: Any) -> QueuedJob:
    """Keep a file in the archive, which moves it, and queue its adding with the options of `ingest.add`."""
    if options.get("id") is not None:
        check_id(options["id"])
    if options.get("into") is not None:
        store.entry(options["into"])
    return submit(
        store, "add", {"upload": keep_upload(store.database, file, name), "name": name, "options": options}
    )


def add_upload(store: Store, arguments: Mapping[str, Any], progress: Callable[[float], None]) -> Any:
    from tocai.api.ingest.batch import add
    from tocai.api.ingest.recipe import Recipe

    upload = arguments["upload"]
    path = upload_path(store.database, upload)
    options: dict[str, Any] = {
        **arguments["options"],
        "upload": upload,
        "progress": lambda _, done: progress(done),
    }
    if least := options.get("least_access"):
        level, embargo = least
        options["least_access"] = Access(level, embargo and date.fromisoformat(embargo))
    try:
        outcomes, notices = list(add(store, [path], **options)), []
    except ModelError as error:  # a job that fails loses its upload
        plain = Recipe(settings=options.get("settings")).with_instead(None)
        options |= {"with_layers": plain.with_layers, "settings": plain.settings}
        outcomes = list(add(store, [path], **options))
        notices = [f"the optional layers were left out; send it again for them: {error}"]

    def public(text: str) -> str:
        return text.replace(str(path), path.name)

    if all(outcome.status == "failed" for outcome in outcomes):
        raise InputError(public(outcomes[0].message or ""))
    listed = [
        {
            "id": o.id,
            "status": o.status,
            "message": o.message and public(o.message),
            "notices": [*notices, *map(public, o.notices)],
        }
        for o in outcomes
    ]
    return {"id": next(outcome.id for outcome in outcomes if outcome.id), "outcomes": listed}


def add_layers(store: Store, arguments: Mapping[str, Any], progress: Callable[[float], None]) -> Any:
    """Add a description's own media to it again, which runs only the layers that it lacks."""
    from tocai.api.ingest.batch import add
    from tocai.api.playback import media_of

    id = arguments["id"]
    path, _ = media_of(store, id)
    held = places.of_description(store.database, id)
    uploads = (one.place.upload for one in held if one.is_latest and one.place.upload)
    upload = next((one for one in uploads if upload_path(store.database, one) == path), None)
    options = {
        **arguments["options"],
        "into": id,
        "upload": upload,
        "progress": lambda _, done: progress(done),
    }
    for outcome in add(store, [path], **options):
        if outcome.status == "failed":
            raise InputError((outcome.message or "").replace(str(path), path.name))
    return {"id": id}


class JobRunner:
    """Runs an archive's jobs, one at a time. Any number of runners, on any hosts, may share an archive."""

    def __init__(
        self, store: Store, kinds: Collection[str] = KINDS, *, stale_s: float = jobs.STALE_S
    ) -> None:
        self._store, self._kinds, self._stale_s = store, kinds, stale_s
        self._stopping, self._wanted = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._serve, name="tocai-jobs", daemon=True)

    def start(self) -> Self:
        self._thread.start()
        return self

    def wake(self) -> None:
        """Look for a job now, rather than within a second."""
        self._wanted.set()

    def stop(self) -> None:
        """A running job is handed back, for the next runner."""
        self._stopping.set()
        self._wanted.set()
        if self._thread.is_alive():
            self._thread.join(self._stale_s)

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()

    def run_next(self) -> bool:
        """Run one job in this thread. False if none is waiting."""
        job = jobs.claim_job(self._store, list(self._kinds), stale_s=self._stale_s)
        if job is None:
            return False
        result = error = None
        try:
            result = self._run(job)
        except _Stopped:
            jobs.release_job(self._store, job)
            return True
        except TocaiError as failure:
            if isinstance(failure, UnavailableError) and job.attempts < jobs.MOST_ATTEMPTS:
                raise  # the job goes stale, and is then tried again
            error = str(failure)
        except Exception:
            _log.exception("job %s failed", job.id)
            error = "an internal error stopped it; see the server's log"
        if jobs.finish_job(self._store, job, result, error) and "upload" in job.arguments:
            drop_upload(self._store.database, job.arguments["upload"])
        return True

    def _serve(self) -> None:
        is_tidy = False
        while not self._stopping.is_set():
            self._wanted.clear()
            try:
                if not is_tidy and self._store.exists:
                    jobs.drop_old_jobs(self._store)
                    drop_abandoned(self._store.database)
                    is_tidy = True
                if self.run_next():
                    continue
            except TocaiError as error:
                _log.warning("jobs are waiting: %s", error)
            except Exception:  # were this thread to end, every later job would wait for ever
                _log.exception("jobs are waiting")
            self._wanted.wait(min(1, self._stale_s))

    def _run(self, job: QueuedJob) -> Any:
        done, finished, lost = 0.0, threading.Event(), threading.Event()

        def progress(fraction: float) -> None:
            nonlocal done
            if self._stopping.is_set() or lost.is_set():
                raise _Stopped
            done = fraction

        def keep_fresh() -> None:
            while not finished.wait(min(0.5, self._stale_s / 4)):
                try:
                    if not jobs.keep_job(self._store, job, done):
                        lost.set()
                except UnavailableError as error:
                    _log.warning("job %s: %s", job.id, error)

        keeper = threading.Thread(target=keep_fresh, name="tocai-job-keeper", daemon=True)
        keeper.start()
        try:
            return resolve_name(KINDS[job.kind])(self._store, job.arguments, progress)
        finally:
            finished.set()
            keeper.join()
