"""The key to a map."""

from dataclasses import replace

import numpy as np

from explorer.charts.encoding import CLASS, Encoding
from explorer.charts.map_scene import (
    EXCLUDED,
    NEW_CASES,
    NO_VALUE,
    MapScene,
    excluded,
    hollow,
    support_vector,
)
from explorer.core.chart import INK, MUTED, PAPER, LegendEntry, LegendSection, Mark
from explorer.study.data_edits import excluded_objects

MISTAKE = Mark(INK, "x", 9)
PIN = Mark(None, "square", 21, edge=INK)
_SWATCH = 9
_GRADIENT_STOPS = 5


def prototype_mark(colour: str, shape: str) -> Mark:
    return Mark(colour, shape, 14, edge=INK)


def case_mark(colour: str) -> Mark:
    return Mark(colour, "pointer", 10, edge=INK, edge_width=1)


def map_legend(scene: MapScene) -> tuple[LegendSection, ...]:
    colours, markers = scene.colours, scene.markers
    together = markers is colours
    sections = [_section(scene, colours, coloured=True, shaped=together)]
    if not together:
        sections.append(_section(scene, markers, coloured=False, shaped=True))
    symbols, plain = [], Mark(MUTED, size=_SWATCH)
    if scene.readout:
        symbols.append(LegendEntry("Prototype", prototype_mark(MUTED, "circle")))
        if pinned := sum(prototype.pinned for prototype in scene.readout.model.prototypes):
            symbols.append(LegendEntry("Pinned", replace(PIN, size=13), count=pinned))
        if scene.style.mistakes and (wrong := int(scene.readout.misclassified.sum())):
            symbols.append(LegendEntry("Misclassified", MISTAKE, count=wrong))
        if clusters := scene.readout.clusters:
            found = clusters.clustering
            if scene.marks_support:
                count = int(found.on_boundary.sum())
                symbols.append(LegendEntry("Support vector", support_vector(plain), count=count))
            if count := int(found.outliers.sum()):
                symbols.append(LegendEntry("Outlier", hollow(plain), count=count))
    if count := int(scene.concealed.sum()):
        symbols.append(LegendEntry("Check set", hollow(plain), count=count))
    if count := len(excluded_objects(scene.data)):
        hidden = EXCLUDED in scene.style.hidden
        symbols.append(LegendEntry("Excluded", excluded(plain), EXCLUDED, count, hidden))
    if scene.cases:
        hidden, odd = NEW_CASES in scene.style.hidden, int(scene.cases.unlike_anything.sum())
        symbols.append(
            LegendEntry("New case", case_mark(MUTED), NEW_CASES, len(scene.cases), hidden)
        )
        symbols += [LegendEntry("Unlike anything", case_mark(PAPER), None, odd, hidden)] * bool(odd)
    sections.insert(0, LegendSection("", tuple(symbols)))
    return tuple(section for section in sections if section.entries)


def _section(scene: MapScene, encoding: Encoding, coloured: bool, shaped: bool) -> LegendSection:
    def mark(code: int) -> Mark:
        shape = encoding.shape(code) if shaped else "circle"
        return Mark(encoding.colour(code) if coloured else MUTED, shape, _SWATCH)

    def category(code: int, name: str, text: str) -> LegendEntry:
        key = (encoding.key, name)
        return LegendEntry(text, mark(code), key, int(sizes[code + 1]), key in scene.style.hidden)

    codes = encoding.codes[scene.data.active & ~scene.concealed]
    sizes = np.bincount(codes + 1, minlength=len(encoding.names) + 1)
    if encoding.gradient:
        stops = np.linspace(len(encoding.names) - 1, 0, _GRADIENT_STOPS).astype(int).tolist()
        entries = [LegendEntry(encoding.names[code], mark(code)) for code in stops]
    else:
        entries = [
            category(code, name, name)
            for code, name in enumerate(encoding.names)
            if sizes[code + 1]
        ]
    if entries and sizes[0]:
        entries.append(category(-1, NO_VALUE, "No class" if encoding.key == CLASS else "No value"))
    return LegendSection(encoding.title, tuple(entries))
