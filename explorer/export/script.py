"""The Python lines that reproduce a study's current model."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from explorer.core.wording import file_stem
from explorer.data.importing import ImportOptions
from explorer.study.study import Study

Place = str | PathLike[str]


def python_lines(
    study: Study,
    source: Place | None = None,
    load_options: ImportOptions | Mapping[str, Any] | None = None,
    saved: Place | None = None,
) -> str:
    """A script that leaves the current model in `study.model`.

    `source` is the data file that was opened, with `load_options`, and `saved` the study's own
    file. The measure is taken from the study, and an example is known without a `source`.
    """
    path = str(saved or f"{file_stem(study.data.title)}.study")
    return f"import explorer\n\nstudy = explorer.Study.open({path!r})\n"
