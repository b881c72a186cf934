"""Running a file format's library in a child process, where a damaged file cannot harm a study.

The libraries of HDF5, MATLAB and workbooks can crash, loop forever or take all memory on such a
file. The child is a plain `python -c`: `multiprocessing` would run the user's script again. The
two processes exchange lines of JSON, and whatever is large goes through files in a folder.
"""

import atexit
import faulthandler
import json
import os
import subprocess
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.memory import installed_bytes
from explorer.core.parallel import waited_for
from explorer.core.progress import Step
from explorer.data.source import Source, damage_error

SECONDS, SECONDS_PER_MEGABYTE = 10.0, 5.0
"""The time limit of a file."""
_MOST_MEMORY_SHARE = 0.7
_MOST_IDLE_BYTES = 200e6
_MARK = b"message "

# Starting takes longer than reading most files, so a child waits for the next one. They are listed
# by their parent, because a fork must not use those of the process that it came from.
_IDLE: defaultdict[int, list["_Child"]] = defaultdict(list)


@contextmanager
def read_in_child(
    read: Callable[[Path, Path], Any], library: str, source: Source
) -> Iterator[tuple[Any, Path]]:
    """Call `read(path, folder)` in a child process, and give its result and that temporary folder.

    `read` is a top-level function that leaves large results in the folder, and returns what JSON
    can hold. `library` is imported before the time limit starts. An `InputError` or `MemoryError`
    is passed on; any other failure means that the file is damaged.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        request = {
            "module": read.__module__,
            "function": read.__name__,
            "library": library,
            "path": str(source.path.absolute()),
            "folder": folder,
            "seconds": SECONDS + SECONDS_PER_MEGABYTE * source.size / 1e6,
        }
        match _answer_to(request, source):
            case {"result": result}:
                yield result, Path(folder)
            case {"refusal": message}:
                raise InputError(message)
            case {"fault": "memory"}:
                raise MemoryError
            case {"fault": "installation", "cause": cause}:
                raise ImportError(cause)
            case _:
                raise damage_error(source.name)


def save_array(array: NDArray[Any], path: Path) -> None:
    """In the child: leave an array for `load_array`."""
    with result_file(path) as file:
        np.save(file, array, allow_pickle=False)


def load_array(path: Path, source: Source) -> NDArray[Any]:
    """Read what the child has saved and let go of, so that it is never in memory twice."""
    heartbeat = partial(source.progress, Step(0, "Reading the file"))
    array: NDArray[Any] = waited_for(partial(np.load, path, allow_pickle=False), heartbeat)
    path.unlink()
    return array


def _answer_to(request: dict[str, Any], source: Source) -> dict[str, Any]:
    """Empty if the child has crashed or run out of time."""
    child = _ready_child()

    def heartbeat() -> None:
        source.progress(Step(0, "Reading the file"))
        if child.memory() > _MOST_MEMORY_SHARE * installed_bytes():
            raise MemoryError

    answer = {}
    try:
        answer = waited_for(lambda: child.ask(request), heartbeat)
    finally:
        if answer and child.memory() < _MOST_IDLE_BYTES:
            _IDLE[os.getpid()].append(child)
        else:
            child.stop()
    return answer


def _ready_child() -> "_Child":
    with suppress(IndexError):
        while (child := _IDLE[os.getpid()].pop()).process.poll() is not None:
            child.stop()
        return child
    return _Child()


@atexit.register
def _stop_idle_children() -> None:
    for child in _IDLE.pop(os.getpid(), []):
        child.stop()


class _Child:
    """A process that runs `serve`."""

    def __init__(self) -> None:
        # It finds the modules that this process finds, and keeps no folder of the user's in use.
        paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=gettempdir(),
            env={**os.environ, "PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            _send(request, self._requests)
            return _received(self._answers)
        return {}

    def memory(self) -> int:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            # In a virtual environment on Windows, the process only launches the real one.
            launched = process.children() if sys.platform == "win32" else []
            return sum(each.memory_info().rss for each in (process, *launched))
        return 0

    def stop(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


def _send(message: dict[str, Any], pipe: IO[bytes]) -> None:
    pipe.write(b"\n" + _MARK + json.dumps(message).encode() + b"\n")
    pipe.flush()


def _received(pipe: IO[bytes]) -> dict[str, Any]:
    """Empty if the other process has ended. A library may print lines that are no messages."""
    lines = (line.removeprefix(_MARK) for line in pipe if line.startswith(_MARK))
    return dict(json.loads(next(lines, b"{}")))


def serve() -> None:
    """The child's program: answer requests until the parent ends."""
    warnings.simplefilter("ignore")
    while request := _received(sys.stdin.buffer):
        _send(_outcome(**request), sys.stdout.buffer)


def _outcome(
    module: str, function: str, library: str, path: str, folder: str, seconds: float
) -> dict[str, Any]:
    try:
        import_module(library)
        read = getattr(import_module(module), function)
    except ImportError as error:
        return {"fault": "installation", "cause": str(error)}
    # This timer needs no interpreter lock, and also ends a child whose parent was killed.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return {"result": read(Path(path), Path(folder))}
    except InputError as refusal:
        return {"refusal": str(refusal)}
    except MemoryError:
        return {"fault": "memory"}
    except BaseException:  # A panic in Rust is no `Exception`.
        return {"fault": "damage"}
    finally:
        faulthandler.cancel_dump_traceback_later()


@contextmanager
def result_file(path: Path) -> Iterator[IO[bytes]]:
    """A file for the child to write to, so that a full disk is not taken for a damaged input."""
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        raise InputError(
            f"Reading the file needs room in the temporary folder {gettempdir()}, which cannot be "
            f"written ({error.strerror or error}). Free some space on that disk."
        ) from error
