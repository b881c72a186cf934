"""PLINK's .genome: a line for each pair of individuals, with their share of like alleles."""

import re
from array import array
from collections.abc import Iterator

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.layout import reported

_BETWEEN = re.compile('[,;"]')
_PAIR = ["FID1", "IID1", "FID2", "IID2"]


def is_genome(source: Source) -> bool:
    _, titles = next(_rows(source), (0, [""])) if source.encoding else (0, [""])
    return titles[:4] == _PAIR and "DST" in titles


def _rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    return ((at, _BETWEEN.sub(" ", line).split()) for at, line in source.lines() if line.strip())


def read_genome(source: Source, progress: Progress) -> WrittenMatrix:
    rows = reported(_rows(source), source.size, progress)
    _, titles = next(rows)
    column = titles.index("DST")
    numbers: dict[tuple[str, str], int] = {}
    firsts, seconds, shares = array("q"), array("q"), array("d")
    for at, cells in rows:
        try:
            if len(cells) != len(titles):
                raise ValueError
            shares.append(np.nan if cells[column] == "NA" else float(cells[column]))
        except ValueError:
            raise InputError(
                f"Line {at} does not fit PLINK's header. Correct it, or copy the file again if it "
                "is cut off."
            ) from None
        firsts.append(numbers.setdefault((cells[0], cells[1]), len(numbers)))
        seconds.append(numbers.setdefault((cells[2], cells[3]), len(numbers)))
    if len(numbers) < 2:
        raise InputError(f"{source.name} lists no pair. Run PLINK's --genome without --min.")

    values = new_square(len(numbers), np.float64)
    values[:] = np.nan
    values[firsts, seconds] = values[seconds, firsts] = shares
    np.fill_diagonal(values, 1)
    families, names = zip(*numbers, strict=True)
    columns = {"FID": families} if 1 < len(set(families)) < len(families) else {}
    if len(set(names)) < len(names):  # An individual's id need only be unique in its family.
        names = tuple(map("_".join, numbers))
    note = "The column DST was used: the share of alleles that are identical by state."
    return WrittenMatrix(
        values, names, names, None, (note,), "similarity", columns=columns, format="PLINK .genome"
    )
