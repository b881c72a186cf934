"""Writes the synthetic examples beside this file. Run it as `python datasets/generate.py`."""

import csv
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
STEP_SYMBOLS = "fedcba=ABCDEF"


def write(name: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    with (FOLDER / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def bands(rng: np.random.Generator) -> None:
    """Eight patterns of dark bands, stretched and blurred, written as rises and falls."""
    rows = []
    for pattern, length in enumerate((70, 62, 60, 52, 50, 48, 38, 36), 1):
        centres = np.linspace(0.1, 0.9, length // 11) + rng.normal(0, 0.05, length // 11)
        depths = rng.uniform(1, 5.5, len(centres))
        for _ in range(60):
            along = np.linspace(0, 1, round(length * rng.normal(1, 0.09)))[:, None]
            shifted = centres + rng.normal(0, 0.022, len(centres))
            peaks = (depths + rng.normal(0, 0.75, len(depths))) * np.exp(
                -(((along - shifted) * length / 2.4) ** 2)
            )
            levels = np.clip(np.rint(1 + peaks.sum(axis=1)), 1, 6).astype(int)
            steps = np.diff(levels, prepend=0, append=0)
            text = "".join(STEP_SYMBOLS[step + 6] for step in steps)
            rows.append((f"strand {len(rows) + 1}", f"pattern {pattern}", text))
    write("bands.csv", ("id", "label", "sequence"), rows)
    costs = [(symbol, *np.abs(np.arange(13) - at)) for at, symbol in enumerate(STEP_SYMBOLS)]
    write("band_costs.csv", ("symbol", *STEP_SYMBOLS), costs)


def pulses(rng: np.random.Generator) -> None:
    """Four wave forms that run at uneven speeds and for different times."""
    forms = {
        "single": [(0.45, 1)],
        "double": [(0.35, 0.9), (0.6, 0.8)],
        "rebound": [(0.4, 1), (0.58, -0.55)],
        "stepped": [(0.3, 0.4), (0.42, 0.45), (0.55, 1)],
    }
    rows = []
    for name, bumps in forms.items():
        for _ in range(50):
            steps = int(rng.integers(45, 71))
            time = np.linspace(0, 1, steps) ** np.exp(rng.normal(0, 0.3))
            values = rng.normal(0, 0.06, steps)
            for centre, height in bumps:
                values += height * rng.normal(1, 0.22) * np.exp(-(((time - centre) / 0.06) ** 2))
            cells = [f"{value:.2f}" for value in values] + [""] * (70 - steps)
            rows.append((f"pulse {len(rows) + 1}", name, *cells))
    write("pulses.csv", ("id", "label", *(f"t{step}" for step in range(1, 71))), rows)


def spectra(rng: np.random.Generator) -> None:
    """Six species in three genera; five cultures of each, measured three times."""
    masses = np.arange(2000, 12000, 25)

    def peaks(count: int) -> np.ndarray:
        return np.column_stack([rng.uniform(2300, 11500, count), rng.lognormal(0, 0.6, count)])

    rows = []
    for genus in "ABC":
        shared = peaks(14)
        for number in (1, 2):
            species = np.vstack([shared, peaks(4) * (1, 0.6)])
            for culture in range(1, 6):
                grown = np.vstack([species, peaks(2) * (1, 0.5)])
                grown[:, 1] *= rng.lognormal(0, 0.4, len(grown))
                for spot in (1, 2, 3):
                    heights = grown[:, 1] * rng.lognormal(0, 0.15, len(grown))
                    offsets = masses[:, None] - grown[:, 0] - rng.normal(0, 4)
                    signal = 100 * np.exp(-((offsets / 30) ** 2)) @ heights
                    baseline = rng.uniform(30, 200) * np.exp((2000 - masses) / 3000)
                    counts = rng.poisson(rng.lognormal(0, 0.4) * (signal + baseline + 3))
                    sample = f"{genus}{number}-{culture}"
                    rows.append((f"{sample}.{spot}", f"species {genus}{number}", sample, *counts))
    write("spectra.csv", ("id", "species", "culture", *(f"mz{mass}" for mass in masses)), rows)


def _bar(
    rng: np.random.Generator, notes: Sequence[str], leaps: Sequence[int], lengths: Sequence[str]
) -> str:
    walk = rng.integers(len(notes)) + np.cumsum(rng.choice(leaps, 5))
    return "".join(notes[at % len(notes)] + rng.choice(lengths) for at in walk)


def melodies(rng: np.random.Generator) -> None:
    """Four styles, each with its own scale, leaps and rhythms, and a stock of motifs."""
    styles = {
        "hymn": ("C D E F G A B c", (-1, -1, 0, 1, 1, 2), ("2", "2", "2", "4")),
        "jig": ("D E F G A B c d", (-2, -1, -1, 1, 1, 2, 3), ("", "", "", "2")),
        "blues": ("C _E F ^F G _B c _e", (-2, -1, -1, 1, 1, 0), ("", "2", "", "3")),
        "fanfare": ("C E G c e g", (-2, -1, 0, 0, 1, 2), ("", "", "2", "4")),
    }
    rows = []
    for style, (scale, leaps, lengths) in styles.items():
        bar = partial(_bar, rng, scale.split(), leaps, lengths)
        stock = [bar() for _ in range(30)]
        for number in range(1, 41):
            bars = [rng.choice(stock) if rng.random() < 0.4 else bar() for _ in range(20)]
            rows.append((f"{style} {number}", style, " | ".join(bars)))
    write("melodies.csv", ("id", "style", "text"), rows)


def shapes(rng: np.random.Generator) -> None:
    """A horseshoe around a blob, and a wave beneath them. No straight cuts can part the three."""
    turn, along = np.linspace(-0.25 * np.pi, 1.25 * np.pi, 95), np.linspace(-1.3, 1.3, 65)
    parts = {
        "horseshoe": np.column_stack([np.cos(turn), np.sin(turn)]) * (1, 0.85),
        "blob": rng.normal(0, (0.15, 0.1), (40, 2)) + np.array([0, 0.1]),
        "wave": np.column_stack([along, -1.3 + 0.16 * np.sin(4 * along)]),
    }
    rows = [
        (f"{x:.3f}", f"{y:.3f}", name)
        for name, points in parts.items()
        for x, y in points + rng.normal(0, 0.05, points.shape)
    ]
    write("shapes.csv", ("x", "y", "label"), rows)


def lakes(rng: np.random.Generator) -> None:
    """Four kinds of lake, with columns in different units, and their bedrock beside them."""
    titles = ("depth (m)", "phosphorus (µg/l)", "colour (mg Pt/l)", "calcium (mg/l)", "area (ha)")
    # The typical value in each of those columns, and the share that lies on limestone.
    kinds = {
        "clear": ((14, 9, 20, 8, 90), 0.1),
        "peaty": ((7, 18, 75, 5, 90), 0.1),
        "marl": ((10, 15, 22, 35, 90), 0.85),
        "enriched": ((5, 45, 35, 25, 90), 0.5),
    }
    rows = []
    for kind, (typical, limestone) in kinds.items():
        for _ in range(45):
            values = typical * rng.lognormal(0, 0.35, len(typical))
            ph = 5.9 + 0.55 * np.log(values[3]) - values[2] / 200 + rng.normal(0, 0.25)
            cells = [f"{value:.1f}" for value in (*values, ph)]
            rock = "limestone" if rng.random() < limestone else rng.choice(["granite", "shale"])
            rows.append((f"lake {len(rows) + 1}", kind, *cells, rock))
    write("lakes.csv", ("id", "class", *titles, "pH", "bedrock"), rows)


def outbreak(rng: np.random.Generator) -> None:
    """Three chains of isolates, each a few alleles from an earlier one, among sporadic cases."""
    loci, places = 200, ("North", "East", "South", "West", "Harbour")
    newest = np.ones(loci, int)

    def mutated(profile: np.ndarray, count: int) -> np.ndarray:
        at = rng.choice(loci, count, replace=False)
        newest[at] += 1
        return np.where(np.isin(np.arange(loci), at), newest, profile)

    lineages = [mutated(np.ones(loci, int), 50) for _ in range(4)]
    isolates = [
        (rng.integers(365), rng.choice(places), "patient", mutated(lineage, rng.integers(8, 30)))
        for lineage in lineages * 10
    ]
    chains = (
        (36, 130, places[:3], "cheese"),
        (16, 250, places[3:], "fish"),
        (8, 30, ["South"], ""),
    )
    for lineage, (size, start, reached, food) in zip(lineages, chains, strict=False):
        chain = [mutated(lineage, 15)]
        for number in range(size):
            chain.append(mutated(chain[rng.integers(number // 2 + 1)], rng.poisson(1)))
            source = food if food and number % 7 == 0 else "patient"
            day = start + 2 * number + rng.integers(7)
            isolates.append((day, rng.choice(reached), source, chain[-1]))
    profiles, sheet = [], []
    for day, place, source, profile in sorted(isolates, key=lambda isolate: isolate[0]):
        name = f"ISO-{len(sheet) + 1:03}"
        profiles.append((name, *np.where(rng.random(loci) < 0.003, "LNF", profile.astype(str))))
        sheet.append((name, date(2024, 1, 1) + timedelta(int(day)), place, source))
    write("outbreak.csv", ("id", *(f"locus{at:03}" for at in range(1, loci + 1))), profiles)
    write("outbreak_sheet.csv", ("id", "date", "place", "source"), sheet)


if __name__ == "__main__":
    examples = (bands, pulses, spectra, melodies, shapes, lakes, outbreak)
    for seed, example in enumerate(examples):
        example(np.random.default_rng(seed))
