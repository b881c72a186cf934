"""Values and calls as Python source."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_WIDTH = 96
_UNWRITABLE = "This model has a setting that cannot be written down"


class Unrepeatable(Exception):
    """Its text says why, in words that may stand in a comment."""


def call(head: str, *values: Any, **keywords: Any) -> str:
    """On one line if it fits, and else with a line or a filled block for each argument."""
    if not all(key.isidentifier() for key in keywords):
        raise Unrepeatable(_UNWRITABLE)
    arguments = [("", value) for value in values] + [(f"{k}=", v) for k, v in keywords.items()]
    line = f"{head}({', '.join(key + literal(value) for key, value in arguments)})"
    if len(line) <= _WIDTH:
        return line
    lines = [f"{head}("]
    for key, value in arguments:
        text, items = literal(value), _items(value)
        if items and len(key + text) > _WIDTH - 5:
            lines += [f"    {key}{text[0]}", *_filled(items), f"    {text[-1]},"]
        else:
            lines.append(f"    {key}{text},")
    return "\n".join([*lines, ")"])


def _filled(items: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= _WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"        {item},")
    return lines


def _items(value: Any) -> list[str] | None:
    if isinstance(value, Mapping):
        return [f"{literal(key)}: {literal(item)}" for key, item in value.items()]
    return list(map(literal, value)) if isinstance(value, list | tuple | np.ndarray) else None


def literal(value: Any) -> str:
    if (items := _items(value)) is not None:
        text = ", ".join(items)
        if isinstance(value, tuple):
            return f"({text}{',' * (len(items) == 1)})"
        return f"{{{text}}}" if isinstance(value, Mapping) else f"[{text}]"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    raise Unrepeatable(_UNWRITABLE)
