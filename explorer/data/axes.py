"""What the positions of a spectrum measure, and how one is written."""

import re

MASS, WAVELENGTH, WAVENUMBER, CHEMICAL_SHIFT = "m/z", "nm", "cm-1", "ppm"
OPTICAL = (WAVELENGTH, WAVENUMBER)
_WORDS = {
    MASS: r"m ?[/._]? ?z|m/e|mass|da|daltons?",
    WAVENUMBER: r"cm ?\^?[-⁻.]?[1¹]|1/cm|wave ?numbers?|raman ?shift",
    WAVELENGTH: r"nm|nanometers?|wave ?lengths?(?!.*(?:[uµμ]m|micro|å|angs))",
    CHEMICAL_SHIFT: r"ppm",
}


def axis_in(title: str) -> str:
    """The axis that a title such as "mz2500.1" or "Wavelength (nm)" names, or ""."""
    folded = title.casefold()
    named = (
        axis
        for axis, words in _WORDS.items()
        if re.search(rf"(?<![a-z])({words})(?![a-z])", folded)
    )
    return next(named, "")


def on_axis(axis: str, *positions: float) -> str:
    """A position or a span with its unit, such as "m/z 5096.8" or "950 to 1650 nm"."""
    numbers = " to ".join(f"{position:g}" for position in positions)
    return f"{axis} {numbers}" if axis == MASS else f"{numbers} {axis}".strip()
