"""From a file of strings to a report: `python -m tests.benchmarks.large_report [OBJECTS]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import report
from tests.benchmarks.large_data import write_strings


def measured(*arguments):
    """The command's seconds and peak memory, in a process of its own."""
    start = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "explorer", *arguments], stdout=-3, stderr=-3)
    _, status, usage = os.wait4(command.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as folder:
        for labelled, what in ((True, "labelled"), (False, "unlabelled")):
            runs = []
            for n in (count // 10, count):
                source = write_strings(Path(folder) / "strings.csv", n, labelled, seed=1)
                page = f"{folder}/{what}-{n}.html"
                runs.append(measured("report", source, "--landmarks=500", "-o", page))
            (before, held_before), (seconds, held) = runs
            figures = f"{seconds:.0f} s, {held / 1e9:.2f} GB"
            report(f"{count:,} {what} strings, file to report", figures, "120 s, 2 GB")
            growth = f"{seconds / before:.1f}x the time, {held / held_before:.1f}x the memory"
            report("  against a tenth of them", growth, "12x")
