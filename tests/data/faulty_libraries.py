"""Readers that misbehave. A child process imports this file, so it imports little."""

import os
import time

import numpy as np

from explorer.data import child_process


def crash(path, folder):
    os._exit(139)


def hang(path, folder):
    path.with_name("pid").write_text(str(os.getpid()))
    time.sleep(60)


def chatter(path, folder):
    print("A library's remark", end="", flush=True)
    return 42


def fill_the_disk(path, folder):
    child_process.save_array(np.eye(4), folder / "no such folder" / "D")
