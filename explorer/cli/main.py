"""The `prototype-explorer` command. A command's module is imported only to run it."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from explorer.cli.options import COMMANDS, in_flags, window_parser
from explorer.core.errors import InputError
from explorer.core.wording import quoted

_ANSWER_SECONDS, _WORKER_SECONDS = 10.0, 30.0
REFUSED, INTERRUPTED = 2, 130


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Run parallel work on a Dask cluster. Without an address, import and connect nothing."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "The option --scheduler needs Dask. To add it, run this in the folder that the program "
            'was installed from: pip install ".[cluster]"'
        ) from None
    from joblib import parallel_config

    if not address.strip():
        # Dask would start a cluster of its own.
        raise InputError("The option --scheduler needs an address, such as tcp://127.0.0.1:8786.")
    # Dask logs a traceback for each lost connection. What matters is said in a sentence instead.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client = Client(address, timeout=_ANSWER_SECONDS)
    except (OSError, ValueError, RuntimeError, TypeError):
        raise InputError(
            f'No Dask scheduler answers at {quoted(address)}. Start one with "dask scheduler", '
            "and give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {quoted(address)} has no workers. Start some with "
                f'"dask worker {address}".'
            ) from None
        with parallel_config(backend="dask"):
            yield


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # Started from a shortcut on Windows, which gives no console.
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            # Into a file or a pipe, Windows would write a code page that lacks most letters.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """Hide libraries' warnings and logs. Programmers get them by setting PYTHONWARNINGS."""
    root, nowhere = logging.getLogger(), logging.NullHandler()
    ours, terminal = logging.getLogger("explorer"), logging.StreamHandler()
    if not sys.warnoptions:
        root.addHandler(nowhere)
        ours.addHandler(terminal)
        logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        root.removeHandler(nowhere)
        ours.removeHandler(terminal)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command or open the window, and return the exit status."""
    _prepare_streams()
    words = list(sys.argv[1:] if arguments is None else arguments)
    command = words.pop(0) if words and words[0] in COMMANDS else "window"
    options = COMMANDS.get(command, window_parser)().parse_args(words)
    if arguments is None and command != "window":
        # A server's scheduler stops a job this way.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Searching the libraries' objects for garbage would take a tenth of a short command.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    try:
        with _libraries_silenced(), on_cluster(getattr(options, "scheduler", None)):
            import_module(f"explorer.cli.{command}").run(options)
    except InputError as error:
        print(in_flags(error, options), file=sys.stderr)
        return REFUSED
    except MemoryError:
        print("There is not enough free memory for that. Close other programs.", file=sys.stderr)
        return REFUSED
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("Stopped. No file was left half written.", file=sys.stderr)
        return INTERRUPTED
    return 0
