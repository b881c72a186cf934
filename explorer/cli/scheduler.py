"""`--scheduler`: sending a command's tasks to a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from explorer.core.errors import InputError
from explorer.core.wording import quoted

_ANSWER_SECONDS, _WORKER_SECONDS = 10.0, 30.0


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Without an address, nothing is imported and no connection is made."""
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
