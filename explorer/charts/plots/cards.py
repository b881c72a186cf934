"""A card for each prototype or cluster: its name, what sets it apart, and its exemplars.

The Types tab, the inspector and the exported figure all draw these cards. Places are in pixels,
with y down from zero.
"""

import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from explorer.charts.encoding import encode
from explorer.charts.pictures import painter_for
from explorer.charts.typesetting import (
    GAP,
    LINE,
    SMALL,
    Pad,
    Paged,
    box,
    placed,
    width_of,
)
from explorer.charts.words.descriptions import (
    NEGATIVE_DISSIMILARITY,
    class_mix,
    copies_note,
    exemplar_meaning,
    exemplar_warning,
)
from explorer.core.chart import (
    ACCENT,
    INK,
    MUTED,
    QUIET,
    Bounds,
    Chart,
    Layer,
    LegendSection,
    Mark,
    Plot,
    uniform_points,
)
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import counted, figure, percent, shortened
from explorer.data.kinds.kind import Keyed, Plotter, Quoter, Ruler, Speller
from explorer.data.kinds.traits import Trait
from explorer.learning.model import NO_CLASS
from explorer.study.comparison import Selection
from explorer.study.divisions import Division
from explorer.study.readout import Cases, Readout, is_automatic
from explorer.study.types import Type, types_of

MOST_CASES = 50
GUTTER = 10.0
_OWN_CLASS = "A prototype is described by those of its training objects that have its class."
_EFFECT_MEANING = (
    "Values are medians with the middle half in brackets, or shares. The effect is Cliff’s delta "
    "against all other objects: 0 is no difference, and 1 is no overlap."
)
_NARROWEST, _MARGIN = 330.0, 10.0
_EFFECT_BAR, _EFFECT = 34.0, 66.0
_STRIP, _PHOTOGRAPH, _TINY, _GRID = 36.0, 130.0, 32, 2
_TIMELINE, _TEXT_NAME, _MOST_PARTS = 34.0, 70.0, 3
_PAGE_LINE = LINE + GAP
_USE = "Use this name"
_COMPARABLE = 10
"""On one scale, a card's objects that are more times shorter than the longest could not be read."""


@dataclass(frozen=True)
class _Detail:
    """How much of each part a card shows."""

    traits: int = 5
    chart: bool = True
    metadata: int = 3
    divisions: int = 3
    cases: int = _GRID * MOST_CASES
    lines: int = 30


_DETAILS = (
    _Detail(),
    _Detail(3, True, 1, 0, 3, 4),
    _Detail(2, True, 0, 0, 1, 3),
    _Detail(1, True, 0, 0, 0, 3),
    _Detail(3, False, 0, 0, 3, 2),
    _Detail(1, False, 0, 0, 1, 1),
    _Detail(0, False, 0, 0, 0, 1),
)
"""A card that is higher than its page takes the first of these that fits."""


@dataclass(frozen=True, eq=False)
class Card:
    """A card as it is drawn at some width."""

    layers: tuple[Layer, ...]
    width: float
    height: float
    objects: tuple[tuple[Bounds, int], ...] = ()
    """Where each exemplar is."""
    offer: Bounds | None = None
    """Where the button is that takes the suggested name."""
    captions: tuple[str, ...] = ()

    def framed(self, height: float) -> Chart:
        """Draw it with an edge, as high as the others in its row."""
        edge = box(Bounds(0.5, self.width - 0.5, 0.5 - height, -0.5), MUTED, 0, 0.6)
        return Chart((edge, *self.layers), Bounds(0, self.width, -height, 0))


def grid_for(width: float, count: int) -> tuple[int, float]:
    """Return how many of so many cards stand side by side, and the width of each."""
    across = max(1, min(int((width + GUTTER) / (_NARROWEST + GUTTER)), max(count, 2)))
    return across, (width + GUTTER) / across - GUTTER


class Deck:
    """The cards of a model. Making it is the long work; a card is drawn when it is asked for.

    With `deciding`, the cards show the objects that each prototype is made of.
    """

    def __init__(
        self,
        readout: Readout,
        selection: Selection,
        progress: Progress = silent,
        types: Sequence[Type] = (),
        deciding: bool = False,
    ) -> None:
        if not 1 <= (count := selection.exemplar_count) <= MOST_CASES:
            raise InputError(f"A card shows 1 to {MOST_CASES} exemplars, not {count}.")
        progress(Step(0, "Describing the types"))
        self.readout, self.selection, self.order = readout, selection.cleared, readout.by_class
        self.types, self._deciding = types or types_of(readout.data, readout), deciding
        self._painter = painter = painter_for(readout.data)
        # Photographs and texts speak for themselves, so a card shows more of them.
        count *= 1 if self._shows_figures else _GRID
        wanted = replace(selection, exemplar_count=count)
        self.cases: dict[int, Cases] = {}
        for done, at in enumerate(self.order):
            progress(Step(done / len(self.order), "Finding the exemplars"))
            self.cases[at] = (
                readout.deciding_cases(at) if deciding else wanted.exemplars(readout, at)
            )
        self._length = isinstance(painter, Ruler) and _shared_length(painter, self.cases.values())
        self._colours = encode(None, readout.data, readout, shades=False)
        self.legend: tuple[LegendSection, ...] = (
            (painter.legend,) if isinstance(painter, Keyed) else ()
        )

    @property
    def _has_grid(self) -> bool:
        return bool(self._painter and self._painter.square)

    @property
    def _shows_figures(self) -> bool:
        """Whether exemplars come with their dissimilarity. Photographs and texts need the room."""
        return not (self._has_grid or isinstance(self._painter, Quoter))

    @cached_property
    def suggestions(self) -> dict[int, str]:
        """The suggested names by prototype. None is offered in place of the user's own."""
        readout, taken = self.readout, set(self.readout.names)
        model, labels = readout.model, readout.model.labels
        unnamed = (at for at in self.order if is_automatic(readout.names[at], model, labels[at]))
        names = ((at, " ".join(self.types[at].suggested_name.split())) for at in unnamed)
        return {at: name for at, name in names if name and name not in taken}

    @cached_property
    def caption(self) -> str:
        """What the exemplars and their pictures are."""
        painter, figures = self._painter, self._shows_figures
        meaning = exemplar_meaning(self.readout, self.selection.among, figures)
        is_negative = any((each.values < 0).any() for each in self.cases.values())
        sentences = [
            "Deciding cases are the objects that a prototype is made of, heaviest first."
            if self._deciding
            else f"Exemplars: {meaning[0].lower()}{meaning[1:]}",
            copies_note(self.cases.values()),
            NEGATIVE_DISSIMILARITY * (figures and is_negative),
        ]
        if isinstance(painter, Plotter) and any(each.portrait.span for each in self.types):
            sentences.append("They are drawn as they were read, each to its own height.")
        elif painter and not isinstance(painter, Speller | Quoter):
            sentences.append(painter.explanation)
        if isinstance(painter, Ruler):
            sentences.append(
                "Lengths are to one scale." if self._length else "Each card has its own scale."
            )
        return " ".join(filter(None, sentences))

    def mark(self, at: int) -> Mark:
        """Return the colour and the shape that a prototype's members have on the map."""
        code = int(self.readout.labels[at]) if self._colours.key == "class" else at
        return Mark(self._colours.colour(code), self._colours.shape(code), 10)

    def card(self, at: int, width: float, most: float = math.inf, buttons: bool = False) -> Card:
        """Draw a prototype's card, with less on it if it would be higher than `most`."""
        for detail in _DETAILS:
            pad = Pad(_MARGIN, width - _MARGIN)
            offer = self._head(pad, at, detail, buttons)
            captions = self._portrait(pad, at, detail)
            objects = self._exemplars(pad, at, detail)
            # Exemplars give way only to a chart.
            if pad.y + _MARGIN <= most and (detail.cases or self._chart(at, pad, detail)):
                break
        return Card(tuple(pad.layers), width, pad.y + _MARGIN, objects, offer, captions)

    @cached_property
    def kept_card(self) -> Callable[..., Card]:
        """`card` with a memory, since the layout of a figure asks for each many times."""
        # A bound method would be a cycle, which keeps a closed study's matrix alive.
        return lru_cache(4 * len(self.order))(partial(Deck.card, weakref.proxy(self)))

    def portrait(self, at: int, width: float, most: float) -> Card:
        """Draw only what sets a prototype apart, without its chart if that is too high."""
        for detail in (_DETAILS[1], replace(_DETAILS[1], chart=False)):
            pad = Pad(0, width)
            offer = self._suggestion(pad, at, True)
            captions = self._portrait(pad, at, detail)
            if pad.y <= most:
                break
        return Card(tuple(pad.layers), width, pad.y + 2, (), offer, captions)

    def _colour(self, at: int) -> str:
        # Beside pictures with a legend, a colour would seem to stand for one of its entries.
        return QUIET if self.legend else self.mark(at).fill or INK

    def _name(self, index: int) -> str:
        """Return an object's name. A bare number would be taken for a count."""
        name = self.readout.data.names[index]
        return f"no. {name}" if name.isdecimal() else name

    def _is_part(self, at: int) -> bool:
        """Tell whether a prototype wins more objects than those that describe it."""
        return bool(self.types[at].size < self.readout.field_sizes[at])

    def _head(self, pad: Pad, at: int, detail: _Detail, buttons: bool) -> Bounds | None:
        readout, mark = self.readout, replace(self.mark(at), fill=self._colour(at))
        pad.layers.append(box(Bounds(0.5, pad.right + _MARGIN - 0.5, -4, -0.5), self._colour(at)))
        pad.y = 12
        pad.layers.append(uniform_points(np.array([(pad.left + 6, -pad.y - LINE / 2)]), mark))
        everyone = counted(int(readout.data.active.sum()), "object")
        size = f"{readout.field_sizes[at]:,} of {everyone}"
        taken = width_of(size)
        pad.write(readout.names[at], pad.left + 17, pad.width - 17 - taken - GAP, INK, 1.1, 0, True)
        pad.write(size, pad.right, taken, QUIET, anchor=1)
        pad.y += LINE + 4
        offer = self._suggestion(pad, at, buttons)
        pad.paragraph(readout.model.prototypes[at].note, most=min(6, detail.lines))
        if readout.data.classes.names and detail.traits:
            self._classes(pad, at)
        return offer

    def _classes(self, pad: Pad, at: int) -> None:
        """Name the classes among a prototype's objects, and warn if its own is the minority."""
        readout, field = self.readout, self.readout.field(at)
        seen = field[~readout.data.in_check[field]]
        hidden = f" {len(field) - len(seen):,} in the check set." * (len(seen) < len(field))
        pad.paragraph(class_mix(readout.data, seen) * bool(len(seen)) + hidden, QUIET, 3, SMALL)
        own, labelled = readout.own_class_sizes[at], readout.labelled_sizes[at]
        if readout.prototypes_decide and readout.labels[at] != NO_CLASS and 2 * own < labelled:
            warning = f"Caution: {percent(1 - own / labelled)} are of another class."
            pad.write(warning, pad.left, pad.width, bold=True)
            pad.y += LINE

    def _suggestion(self, pad: Pad, at: int, buttons: bool) -> Bounds | None:
        if not (name := self.suggestions.get(at)):
            return None
        taken, offer = (width_of(_USE, SMALL) + GAP) * buttons, None
        if buttons:
            pad.y += 2
            offer = pad.area(pad.right - taken, taken, LINE + 4, -2)
            pad.layers.append(box(offer, ACCENT, 0.08, 0.7))
            pad.write(_USE, pad.right - taken / 2, taken, ACCENT, SMALL, 0.5)
        pad.paragraph(f"Suggested name: {name}", most=2, scale=0.95, room=pad.width - taken - GAP)
        pad.y += 3
        return offer

    def _chart(self, at: int, pad: Pad, detail: _Detail) -> Chart | None:
        """Return the kind's chart, unless its bars would only repeat the rows of traits."""
        own, colour = self.types[at], self.mark(at).fill or INK
        chart = own.portrait.chart(colour, int(pad.width)) if detail.chart else None
        phrases = {shortened(trait.phrase, 34) for trait in own.traits}
        repeats = chart and chart.y_ticks and phrases.issuperset(name for _, name in chart.y_ticks)
        return None if repeats else chart

    def _portrait(self, pad: Pad, at: int, detail: _Detail) -> tuple[str, ...]:
        """Draw the traits, the kind's chart and the metadata, and return what explains them."""
        own, colour, captions = self.types[at], self._colour(at), list[str]()
        chart = self._chart(at, pad, detail)
        traits = own.traits[: min(detail.traits, 3) if chart else detail.traits]
        if traits or (detail.traits and own.portrait.lookup):
            whom = f"the {own.size:,} of its class" if self._is_part(at) else "it"
            pad.heading(f"What sets {whom} apart", "effect" * bool(traits))
            _traits(pad, traits, colour)
            doubt = f"No difference is clear enough to tell from {counted(own.size, 'object')}."
            pad.paragraph(doubt * (not traits), QUIET)
            pad.paragraph(own.portrait.remark, most=min(detail.lines, 6), scale=SMALL)
        if chart:
            pad.y += GAP
            pad.inset(chart)
            if chart.legend != self.legend:
                pad.key([entry for section in chart.legend for entry in section.entries])
            if (other := own.portrait.nearest()) is not None:
                pad.paragraph(f"Nearest other type: {self.readout.names[other]}", scale=SMALL)
            captions.append(chart.caption)
        captions += self._metadata(pad, own, colour, detail)
        if traits or own.metadata_traits:
            captions = [_EFFECT_MEANING, _OWN_CLASS * self._is_part(at), *captions]
        return tuple(filter(None, captions))

    def _metadata(self, pad: Pad, own: Type, colour: str, detail: _Detail) -> list[str]:
        """Write the traits in the metadata, and how the members divide over other columns."""
        data, divisions = self.readout.data, own.divisions if detail.divisions else ()
        # The classes are no column, and the head of the card counts them already.
        known = [each for each in divisions if each.counts.any() and data.has_column(each.column)]
        dated = next((each for each in known if data.column(each.column).type == "date"), None)
        timeline = dated and dated.chart(colour, int(pad.width))
        traits = [t for t in own.metadata_traits if not (dated and t.column == dated.column)]
        traits = traits[: detail.metadata]
        told = {trait.column.partition(": ")[0] for trait in traits}
        rest = [each for each in known if not each.is_ordered and each.column not in told]
        rest = sorted(rest, key=_unlikeness, reverse=True)[
            : max(0, detail.divisions - len(told) // 2)
        ]
        if traits or rest or timeline:
            pad.heading("Metadata", "effect" * bool(traits))
        _traits(pad, traits, colour)
        for each in rest:
            pad.paragraph(_commonest(each), most=2, scale=SMALL)
        if not (dated and timeline):
            return []
        pad.inset(replace(timeline, x_title="", y_title=f"Members by {dated.column}"), _TIMELINE)
        return ["Over time, the wide grey bars are everyone else."]

    def _exemplars(self, pad: Pad, at: int, detail: _Detail) -> tuple[tuple[Bounds, int], ...]:
        if not detail.cases:
            return ()
        cases = self.cases[at]
        count = min(len(cases.objects), detail.cases)
        title, aside = ("Deciding cases", "weight") if self._deciding else ("Exemplars", "")
        pad.heading(title, aside or "dissimilarity" * bool(count and self._shows_figures))
        if not self._deciding:
            pad.paragraph(exemplar_warning(self.readout, at, cases), most=2)
        areas = self._grid(pad, cases, count) if self._has_grid else {}
        areas |= {r: self._line(pad, at, r, detail) for r in range(count) if r not in areas}
        return tuple((areas[rank], int(cases.objects[rank])) for rank in range(count))

    def _grid(self, pad: Pad, cases: Cases, count: int) -> dict[int, Bounds]:
        """Draw the exemplars that have a picture side by side, and return their places by rank."""
        assert self._painter
        pictures = [
            (rank, picture)
            for rank, index in enumerate(cases.objects[:count].tolist())
            if (picture := self._painter.picture(index, cases.first, int(_PHOTOGRAPH)))
        ]
        # A picture of a few pixels, such as a digit, gains nothing from more room.
        is_tiny = all(picture.bounds.right <= _TINY for _, picture in pictures)
        across = max(3, round(pad.width / _PHOTOGRAPH)) * (1 + (is_tiny and not self._deciding))
        side, areas = (pad.width + GAP / 2) / across - GAP / 2, {}
        for first in range(0, len(pictures), across):
            row = pictures[first : first + across]
            height = side * min(0.85, max(_shape(picture) for _, picture in row))
            for place, (rank, picture) in enumerate(row):
                x = pad.left + place * (side + GAP / 2)
                pad.layers += placed(picture, pad.area(x, side, height))
                value = percent(cases.values[rank]) if self._deciding else cases.times(rank)
                room = side - width_of(value, SMALL) - GAP * bool(value)
                name = self._name(cases.objects[rank])
                pad.write(name, x + room / 2, room, QUIET, SMALL, 0.5, down=height)
                pad.write(value, x + side, side - room, INK, SMALL, 1, down=height)
                areas[rank] = pad.area(x, side, height + LINE)
            pad.y += height + LINE + 2
        return areas

    def _line(self, pad: Pad, at: int, rank: int, detail: _Detail) -> Bounds:
        """Draw an exemplar across the card: as its text, its values or its picture."""
        cases, painter, top = self.cases[at], self._painter, pad.y
        index, times = int(cases.objects[rank]), cases.times(rank)
        show: Callable[[float], str] = percent if self._deciding else figure
        name, value = self._name(index), show(float(cases.values[rank]))
        if isinstance(painter, Quoter) and (text := painter.text(index)) is not None:
            aside = value if self._deciding else name
            taken = min(width_of(aside, SMALL), _TEXT_NAME)
            pad.write(aside, pad.right, taken, QUIET, SMALL, 1)
            quoted = f"“{text.strip()}” {times}"
            pad.paragraph(quoted, most=detail.lines, room=pad.width - taken - GAP)
            pad.y += 4
            return Bounds(pad.left - 3, pad.right + 3, 2 - pad.y, 2 - top)
        free, count = pad.width - width_of(value, SMALL) - GAP, width_of(times, bold=True)
        taken = min(width_of(name), free - count - GAP)
        pad.write(name, pad.left, taken)
        pad.write(times, pad.left + taken + GAP, count, bold=True)
        pad.write(value, pad.right, pad.width - free, QUIET, SMALL, 1)
        taken += count + GAP * (1 + bool(times))
        if isinstance(painter, Speller):
            values = self._values(painter, at, index, free - taken)
            pad.write(values, pad.left + taken, free - taken, QUIET, SMALL)
        pad.y += LINE + 1
        span, drawn = self.types[at].portrait.span, not isinstance(painter, Speller)
        if span and isinstance(painter, Plotter):
            if plot := painter.plot(index, span, int(pad.width)):
                # One named row, without the labels of peaks, lines up with the chart above.
                row = (((plot.bounds.bottom + plot.bounds.top) / 2, "object"),)
                pad.inset(Chart(plot.layers[:1], plot.bounds, y_ticks=row))
        elif painter and drawn and (picture := painter.picture(index, cases.first, int(pad.width))):
            if self._length:
                picture = replace(picture, bounds=replace(picture.bounds, right=self._length))
            # Where nothing else describes the type, the pictures have room to.
            height = _STRIP * (1 if self.types[at].portrait.lookup else 1.6)
            pad.layers += placed(picture, pad.area(pad.left, pad.width, height))
            pad.y += height + 2
        return Bounds(pad.left - 3, pad.right + 3, -pad.y, -top)

    def _values(self, speller: Speller, at: int, index: int, room: float) -> str:
        """Write an object's own values in as many columns as fit, those of the traits if any."""
        text = ""
        for column in [trait.column for trait in self.types[at].traits] or speller.columns:
            titles = (column, column.rpartition(": ")[0])
            if title := next((title for title in titles if title in speller.columns), ""):
                cell = speller.cell(index, speller.columns[title])
                longer = ", ".join(filter(None, (text, f"{title} {cell}")))
                if width_of(longer, SMALL) > room:
                    break
                text = longer
        return text


def _unlikeness(division: Division) -> float:
    own, others = (part / max(1, part.sum()) for part in (division.counts, division.others))
    return float(np.abs(own - others).sum())


def _commonest(division: Division) -> str:
    """Such as "country: Italy 60%, France 30%, other 10%; 2 unknown"."""
    counts, known = division.counts, division.counts.sum()
    first = [at for at in np.argsort(-counts, kind="stable") if counts[at]]
    # A single part that is left over takes no more room under its own name.
    first = first[:_MOST_PARTS] if len(first) > _MOST_PARTS + 1 else first
    parts = [f"{shortened(division.parts[at], 24)} {percent(counts[at] / known)}" for at in first]
    if rest := known - counts[first].sum():
        parts.append(f"other {percent(rest / known)}")
    gaps = f"; {division.unknown:,} unknown" * bool(division.unknown)
    return f"{division.column}: {', '.join(parts)}{gaps}"


def _shape(picture: Chart) -> float:
    b = picture.bounds
    return (b.top - b.bottom) / (b.right - b.left)


def _shared_length(ruler: Ruler, rows: Iterable[Cases]) -> int | None:
    """Return the longest object's length, if the cards are alike enough to share its scale."""
    lengths = {max(map(ruler.length, row.objects.tolist()), default=0) for row in rows} - {0}
    return max(lengths) if lengths and max(lengths) <= _COMPARABLE * min(lengths) else None


def _traits(pad: Pad, traits: Sequence[Trait], colour: str) -> None:
    """Write each trait with its values, beside a bar for the size of its effect."""
    traits = sorted(traits, key=lambda trait: -abs(trait.effect))
    room = pad.width - _EFFECT - GAP
    names = max((width_of(trait.phrase) for trait in traits), default=0) + 2 * GAP
    fits = [names + width_of(trait.comparison, SMALL) <= room for trait in traits]
    for trait, fit in zip(traits, fits, strict=True):
        side_by_side = fit and 2 * sum(fits) > len(fits)
        pad.write(trait.phrase, pad.left, names - GAP if side_by_side else room)
        if not math.isnan(size := abs(trait.effect)):
            start = pad.right - _EFFECT
            for share, fill, opacity in ((1, MUTED, 0.2), (size, colour, 1)):
                pad.layers.append(box(pad.area(start, share * _EFFECT_BAR, 7, 3.5), fill, opacity))
            pad.write(f"{size:.2f}", pad.right, _EFFECT - _EFFECT_BAR, INK, SMALL, 1)
        if side_by_side:
            pad.write(trait.comparison, pad.left + names, room - names, QUIET, SMALL)
            pad.y += LINE + 1
        else:
            pad.y += LINE - 1
            pad.paragraph(trait.comparison, QUIET, 2, SMALL)
            pad.y += 2


def cards_plot(deck: Deck, order: Sequence[int] | None = None, page: str = "") -> Paged:
    """Make the figure of all cards or of some. `page` stands above them."""
    shown, card = deck.order if order is None else order, deck.kept_card
    top = _PAGE_LINE * bool(page)

    def rows(width: float, most: float) -> Iterable[list[Card]]:
        across, each = grid_for(math.floor(width), len(deck.order))
        for first in range(0, len(shown), across):
            some = shown[first : first + across]
            yield [
                c if (c := card(at, each)).height <= most else card(at, each, most) for at in some
            ]

    def height_of(row: list[Card]) -> float:
        return max(each.height for each in row)

    def height_for(width: float) -> float:
        return sum(height_of(row) + GUTTER for row in rows(width, math.inf)) - GUTTER + 1 + top

    def fitting(width: float, height: float) -> list[list[Card]]:
        kept, height = [], height - top
        for row in rows(width, height):
            if (height := height - height_of(row) - GUTTER) < -GUTTER - 1e-6:
                break
            kept.append(row)
        return kept

    def chart_for(width: float, height: float) -> Chart:
        pad, kept = Pad(0, width), fitting(width, height)
        pad.write(page, 0, width, scale=1)
        if sum(map(len, kept)) < len(shown):
            kept = fitting(width, height - LINE)
            rest = counted(len(shown) - sum(map(len, kept)), f"more {deck.readout.noun}")
            pad.write(f"No room for {rest}.", 0, width, down=height - LINE)
        pad.y = top
        for row in kept:
            for place, each in enumerate(row):
                area = pad.area(place * (each.width + GUTTER), each.width, height_of(row))
                pad.layers += placed(each.framed(height_of(row)), area)
            pad.y += height_of(row) + GUTTER
        # Of all cards, so that no page has a longer caption than the one it was measured with.
        cards = (each for row in rows(width, math.inf) for each in row)
        captions = dict.fromkeys(text for each in cards for text in each.captions)
        caption = " ".join(filter(None, (*captions, deck.caption)))
        bounds = Bounds(0, width, -height, 0)
        return Chart(
            tuple(pad.layers), bounds, x_ticks=(), y_ticks=(), legend=deck.legend, caption=caption
        )

    def pages(width: float, height: float) -> list[Plot]:
        height -= _PAGE_LINE * (height_for(width) > height)
        parts, used, start = [list[int]()], 0.0, 0
        for row in rows(width, height):
            if parts[-1] and used + height_of(row) > height:
                parts.append([])
                used = 0
            parts[-1] += shown[start : start + len(row)]
            start, used = start + len(row), used + height_of(row) + GUTTER
        return [
            cards_plot(deck, part, f"Page {at + 1} of {len(parts)}" * (len(parts) > 1))
            for at, part in enumerate(parts)
        ]

    return Paged("", "", chart_for, height_for, framed=False, pages=pages)
