"""Small pieces of sentences, the same in notes, on screen and in exports."""

import math
import re
from collections.abc import Sequence

_PLURALS = {"locus": "loci", "taxon": "taxa"}


def counted(count: int, noun: str) -> str:
    """A count with its noun: 1 row, 1,200 rows."""
    plural = _PLURALS.get(noun, noun + ("es" if noun.endswith("s") else "s"))
    return f"{count:,} {noun if count == 1 else plural}"


def quoted(text: str) -> str:
    """A user's text in quotes, shortened if it would swamp the sentence."""
    return f'"{text}"' if len(text) <= 80 else f'"{text[:40]}…{text[-30:]}"'


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few names in quotes, and how many more there are."""
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def class_phrase(label: str) -> str:
    """A class inside a sentence: "class 7", whether its name is "7" or "class 7"."""
    return label if re.match(r"(?i:class)(?![a-z])", label) else f"class {label}"


def percent(share: float, decimals: int = 0) -> str:
    """Write a share as a percentage, never rounded to all or none when it is not."""
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    text = f"{100 * share:.{decimals}f}"
    return f">{100 - step:.{decimals}f}%" if share < 1 and float(text) == 100 else f"{text}%"


def identity_text(difference: float) -> str:
    """Write a difference in percent as an identity, with enough digits to show a single SNP."""
    decimals = 3 if 0 < difference < 0.1 else 2 if 0 < difference < 1 else 1
    return percent(1 - difference / 100, decimals)


def figure(value: float) -> str:
    """Write a number to about three significant digits, with an exponent only where needed."""
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"
    return text.replace("-", "−")


def amount(value: float, unit: str) -> str:
    """Write a number in full, with its unit if it has one: 1 allele, 7 alleles, 0.125."""
    return f"{value:,.7g} {unit.removesuffix('s') if value == 1 else unit}".strip()


def typed_number(text: str) -> float:
    """Parse a number that a user typed, with a decimal point or comma, or raise `ValueError`."""
    return float(text.replace(",", "."))


def time_left(fraction: float, elapsed: float) -> str:
    """Say how long the work will still take; empty until it has run long enough to tell."""
    if elapsed < 2 or not 0.002 < fraction < 1 or (fraction < 0.15 and elapsed < 15):
        return ""
    seconds = elapsed * (1 - fraction) / fraction
    amount = f"{math.ceil(seconds)} s" if seconds < 90 else f"{math.ceil(seconds / 60)} min"
    return f"about {amount} left"


def file_stem(title: str) -> str:
    """A user's text as the start of a file name, never as a path."""
    return re.sub(r"[^\w-]+", "-", title).strip("-") or "data"


def shortened(text: str, longest: int = 28) -> str:
    """Cut a text to one line, in the middle: names often differ only at their ends."""
    text = " ".join(text.split())
    if len(text) <= longest:
        return text
    return text[: longest // 2] + "…" + text[-((longest - 1) // 2) :]


def abbreviated(names: Sequence[str], longest: int) -> tuple[str, ...]:
    """Cut names at their ends, where that keeps them apart. It reads best in very few letters."""
    starts = tuple(name if len(name) <= longest else name[: longest - 1] + "…" for name in names)
    return tuple(
        shortened(start if starts.count(start) == 1 else name, longest)
        for name, start in zip(names, starts, strict=True)
    )
