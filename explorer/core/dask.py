"""What joblib's Dask backend lacks: data sent once to a worker, and an end to a hopeless wait."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import KilledWorker, WorkerPlugin, get_worker

from explorer.core.errors import InputError

# Long enough for a worker to be started again.
_PATIENCE_SECONDS = 60.0
_LOOK_SECONDS = 1.0
_PREFIX = "explorer/"
_SILENT = "The cluster has stopped answering. Start it again, and then this job."
_DESERTED = "The cluster has no workers left. Start some, and then this job again."


class _Parcel(WorkerPlugin):
    """The scheduler hands a plugin to every worker, also to one that joins or restarts later.

    Scattered data would be lost with the worker that holds it.
    """

    def __init__(self, contents: object) -> None:
        self._packed, self._version = cloudpickle.dumps(contents), version("prototype-explorer")

    def setup(self, worker: Any) -> None:
        self._turn = threading.Lock()

    def opened(self) -> Any:
        with self._turn:
            if self._packed:
                if (own := version("prototype-explorer")) != self._version:
                    raise InputError(
                        f"A worker has version {own} of Prototype Explorer, and this computer has "
                        f"{self._version}. Install the same version on every machine."
                    )
                self._contents, self._packed = pickle.loads(self._packed), b""
        return self._contents


def _run(name: str, index: int, task: Any) -> tuple[int, Any]:
    parcel: Any = get_worker().plugins[name]
    return parcel.opened()(index, task)


@contextmanager
def sent_once(
    backend: Any, run: Callable[..., Any], in_background: Callable[..., Any]
) -> Iterator[tuple[Any, Callable[..., Any]]]:
    """Send `run`, with the data that it holds, to every worker once.

    Yields a backend, and a light function that stands for `run` in each task.
    """
    client, ended = backend.client, threading.Event()
    name, watched = f"{_PREFIX}{client.id}/{uuid4().hex}", _watched(backend)
    try:
        for orphan in client.run_on_scheduler(_orphans):
            client.unregister_worker_plugin(orphan)
        client.register_plugin(_Parcel(run), name)
        in_background(partial(_watch, watched, ended))
        yield watched, partial(_run, name)
    except ImportError as error:
        raise InputError(
            f"The cluster lacks a part of the program ({error}). On the scheduler and on every "
            'worker, run this in a copy of the program’s folder: pip install ".[cluster]"'
        ) from error
    except KilledWorker as error:
        raise InputError(
            "One task has ended several workers, probably for lack of memory. Start them with "
            "fewer threads or with more memory."
        ) from error
    except (OSError, CancelledError) as error:
        raise InputError(_SILENT) from error
    finally:
        ended.set()
        if client.status == "running":
            with suppress(Exception):
                client.unregister_worker_plugin(name)


def _orphans(dask_scheduler: Any) -> list[str]:
    """The parcels of programs that were killed."""
    ours = (name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX))
    return [name for name in ours if name.split("/")[1] not in dask_scheduler.clients]


def _watched(backend: Any) -> Any:
    class Watched(type(backend)):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__(client=backend.client, **backend.submit_kwargs)
            self.waiting: dict[Future[Any], Callable[[Any], None]] = {}

        def effective_n_jobs(self, n_jobs: int) -> int:
            """With only one, joblib would do the work here."""
            return max(2, sum(self.client.nthreads().values()))

        def submit(self, func: Any, callback: Any = None) -> Any:
            future = super().submit(func, callback)
            self.waiting[future] = callback
            future.add_done_callback(self._settled)
            return future

        def _settled(self, future: Future[Any]) -> None:
            """joblib would wait for ever for a task that the cluster has given up."""
            callback = self.waiting.pop(future)
            if error := future.exception():
                callback(error)

    return Watched()


def _watch(watched: Any, ended: threading.Event) -> None:
    last_seen, complaint = time.monotonic(), ""
    while not ended.wait(_LOOK_SECONDS):
        try:
            if watched.client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _PATIENCE_SECONDS:
                complaint = _DESERTED
        except Exception:
            complaint = _SILENT
        if complaint:
            for callback in list(watched.waiting.values())[:1]:
                callback(InputError(complaint))
