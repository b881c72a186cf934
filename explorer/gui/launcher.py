"""Launchers that start the program from the desktop or the system's menu of applications."""

import plistlib
import shlex
import shutil
import sys
import sysconfig
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QFile, QStandardPaths

from explorer.core.errors import InputError
from explorer.core.files import replacing, unwritable
from explorer.gui.preferences import NAME, TITLE

_Place = QStandardPaths.StandardLocation
MENU_NAMES = {"win32": "the Start menu", "darwin": "your Applications folder"}


def menu_name() -> str:
    """Return what this system calls its menu of applications."""
    return MENU_NAMES.get(sys.platform, "the applications menu")


def add_launcher(on_desktop: bool) -> Path:
    """Write a launcher to the desktop or the applications menu, and return its path."""
    place = _Place.DesktopLocation if on_desktop else _Place.ApplicationsLocation
    folder = Path(QStandardPaths.writableLocation(place))
    if sys.platform == "darwin" and not on_desktop:
        folder = Path.home() / "Applications"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return WRITERS.get(sys.platform, _desktop_entry)(folder)
    except OSError as error:
        raise unwritable(folder, error) from error


def _desktop_entry(folder: Path) -> Path:
    icon = files("explorer.assets").joinpath("icons", "application.svg")
    lines = (
        "[Desktop Entry]",
        "Type=Application",
        f"Name={TITLE}",
        "Comment=Prototypes, clusters and maps from dissimilarities",
        f"Exec={_argument(sys.executable)} -P -m explorer %f",
        f"Icon={icon}",
        "Categories=Science;",
    )
    return _program(folder / f"{NAME}.desktop", "\n".join(lines))


def _argument(text: str) -> str:
    """Quote an argument as the Desktop Entry Specification asks, with backslashes doubled."""
    for sign in '\\"`$':
        text = text.replace(sign, f"\\{sign}")
    return '"' + text.replace("\\", "\\\\").replace("%", "%%") + '"'


def _bundle(folder: Path) -> Path:
    contents = folder / f"{TITLE}.app" / "Contents"
    (contents / "MacOS").mkdir(parents=True, exist_ok=True)
    about = {"CFBundleName": TITLE, "CFBundleExecutable": NAME, "CFBundlePackageType": "APPL"}
    with replacing(contents / "Info.plist") as stream:
        plistlib.dump(about, stream)
    script = f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m explorer"
    _program(contents / "MacOS" / NAME, script)
    return contents.parent


def _link(folder: Path) -> Path:
    link = folder / f"{TITLE}.lnk"
    program = shutil.which(f"{NAME}-window", path=sysconfig.get_path("scripts"))
    link.unlink(missing_ok=True)
    if not (program and QFile.link(program, str(link))):
        raise InputError(f"No shortcut could be made in {folder}. Install the program again.")
    return link


def _program(path: Path, text: str) -> Path:
    with replacing(path) as stream:
        stream.write(f"{text}\n".encode())
    path.chmod(0o755)
    return path


WRITERS = {"win32": _link, "darwin": _bundle}
