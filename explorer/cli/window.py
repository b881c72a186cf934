"""Opening the window, or saying why it cannot open here."""

import argparse
import ctypes
import gc
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from explorer.cli.options import HOW_TO_READ, load_options
from explorer.core.errors import InputError

# The system libraries that Qt's wheels need, with the Debian and Ubuntu packages that hold them.
_ALWAYS = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_WITHOUT_A_WINDOW = (
    "Start it on a desktop, or connect with “ssh -X”. Without a display, "
    "“prototype-explorer report FILE -o report.html” writes the results as a web page, and "
    "--help lists the other commands."
)
if TYPE_CHECKING:
    from explorer.gui.window import MainWindow


_BY_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": "libx11-xcb1",
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-image.so.0": "libxcb-image0",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-randr.so.0": "libxcb-randr0",
        "libxcb-render-util.so.0": "libxcb-render-util0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxcb-shm.so.0": "libxcb-shm0",
        "libxcb-sync.so.1": "libxcb-sync1",
        "libxcb-util.so.1": "libxcb-util1",
        "libxcb-xfixes.so.0": "libxcb-xfixes0",
        "libxcb-xkb.so.1": "libxcb-xkb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    },
    "wayland": {
        "libwayland-client.so.0": "libwayland-client0",
        "libwayland-cursor.so.0": "libwayland-cursor0",
    },
}


def window_problem(environment: Mapping[str, str] = os.environ) -> str | None:
    """Say why the window cannot open here and what to do, or return None."""
    platform = environment.get("QT_QPA_PLATFORM") or (
        "wayland" if environment.get("WAYLAND_DISPLAY") else "xcb"
    )
    if sys.platform != "linux" or platform not in _BY_PLATFORM:
        return None
    display = environment.get("DISPLAY")
    if platform == "xcb" and not display:
        return f"There is no display to open the window on. {_WITHOUT_A_WINDOW}"
    needed = _ALWAYS | _BY_PLATFORM[platform]
    if missing := [library for library in needed if not _loads(library)]:
        packages = " ".join(needed[library] for library in missing)
        return (
            f"The window needs system libraries that are missing: {', '.join(missing)}.\n"
            f"On Debian or Ubuntu, install them with:\n\n    sudo apt-get install {packages}\n"
        )
    if platform == "xcb" and display and not _answers(display):
        return f"The display “{display}” does not answer. {_WITHOUT_A_WINDOW}"
    return None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _answers(display: str) -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(display), None))
    # The connection stays open: a bare X server resets when its last client leaves.
    return not xcb.xcb_connection_has_error(connection)


def share_cores() -> None:
    """Leave a core to the window. BLAS reads its limit once, as NumPy is imported.

    Of two cores, tasks get both: unlike BLAS, they do not spin while they wait.
    """
    cores = os.cpu_count() or 1
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, str(max(1, cores - 1)))
    os.environ.setdefault("EXPLORER_THREADS", str(cores - (cores > 2)))


def run(options: argparse.Namespace) -> None:
    asked = load_options(options)
    if asked and not options.file:
        raise InputError("Those options need the FILE that they belong to.")
    if problem := window_problem():
        raise InputError(problem)
    share_cores()
    # Importing makes much to scan and nothing to collect. The window then collects by itself.
    gc.disable()
    from explorer.data.importing import ImportOptions
    from explorer.gui import application

    def begin(window: "MainWindow") -> None:
        if options.example:
            window.opener.open_example(options.example)
        elif asked.keys() <= set(HOW_TO_READ):
            window.opener.open_file(options.file, ImportOptions(**asked))
        else:
            window.opener.open_as_told(options.file, **asked)

    application.run(begin if options.file or options.example else None)
