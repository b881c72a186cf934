"""What each kind says of a group, against planted truth and plain counting."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import explorer
from explorer.charts.sheets.types import type_sheet
from explorer.core.chart import TEXT_PIXELS, Lines, Outline, Texts
from explorer.data.kinds import kind_of
from explorer.data.kinds.spectrum_peaks import LABEL_SCALE, labels_in_line
from explorer.data.kinds.states import state_table
from explorer.data.objects import Objects
from explorer.data.residues import reverse_complement
from explorer.study.types import types_of

GROUPS = np.repeat([0, 1, 2, -1], 30)
FIRST = GROUPS == 0
N = len(GROUPS)


def portraits(objects, groups=GROUPS, count=3):
    return kind_of(objects).portraits(objects, groups, count)


def delta(values):
    own, rest = values[FIRST], values[~FIRST]
    return 2 * mannwhitneyu(own, rest).statistic / (len(own) * len(rest)) - 1


def gain(has, known=True):
    return has[FIRST & known].mean() - has[~FIRST & known].mean()


def spectra(rng, planted=True):
    masses = np.linspace(2000, 8000, 1201)
    centres = np.array([2500, 3000, 4200, 5100, 6400, 7300])
    heights = rng.uniform(4, 6, (N, 6))
    heights[FIRST, 2] += 1.5 * planted
    heights[FIRST, 4] -= 4 * planted
    curves = heights @ np.exp(-(((masses - centres[:, None]) / 25) ** 2))
    return Objects("spectra", curves, positions=masses, axis="m/z")


def alleles(rng, planted=True):
    table = rng.integers(0, 4, (N, 40)).astype(float)
    if planted:
        table[FIRST, 7], table[3:30, 21] = 4, 2
    table[rng.random(table.shape) < 0.05] = np.nan
    levels = dict.fromkeys(range(40), ("1", "2", "3", "4", "17"))
    return Objects("alleles", table, tuple(f"lmo{at}" for at in range(40)), levels=levels)


def alignment(rng, planted=True):
    letters = np.tile(rng.choice(list("ACG"), 200), (N, 1))
    noise = rng.random(letters.shape) < 0.1
    letters[noise] = rng.choice(list("ACGN-"), noise.sum())
    if planted:
        letters[:27, 99] = letters[30:33, 99] = "T"
    return Objects("sequences", ["".join(row) for row in letters], aligned=True)


def reads(rng, planted=True):
    texts = ["".join(rng.choice(list("ACGT"), rng.integers(280, 320))) for _ in range(N)]
    for row in range(27 * planted):
        text = texts[row][: 5 * row] + "AGGCTTC" + texts[row][5 * row + 7 :]
        texts[row] = reverse_complement(text) if row % 2 else text
    return Objects("sequences", texts)


def answers(rng, planted=True):
    words = ["".join(rng.choice(list("bcdfgaeiou"), 6)) for _ in range(150)]
    texts = [" ".join(rng.choice(words, 12)) for _ in range(N)]
    if planted:
        for row in (*range(20), 40, 100):
            texts[row] += " The Taxes, the taxes!"
        texts[25] += " crime" * 200
    return Objects("texts", texts)


def careers(rng, planted=True):
    states = rng.choice(["school", "work", "home"], (N, 40)).astype(object)
    for row in range(30 * planted):
        states[row] = np.where(np.arange(40) < rng.integers(8, 13), "school", "work")
    return state_table(states, [f"m{at}" for at in range(40)])


def series(rng, planted=True):
    values = rng.normal(size=(N, 60, 2))
    values[FIRST, 20:25, 1] += 1.5 * planted
    return Objects("series", list(values), ("pulse", "pressure"))


MAKERS = (spectra, alleles, alignment, reads, answers, careers, series)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_planted_peaks_are_named_and_labelled_on_their_side(rng):
    objects = spectra(rng)
    found = portraits(objects)[0]
    traits = {trait.phrase: trait.effect for trait in found.traits}
    heights = {mass: objects.items[:, (mass - 2000) // 5] for mass in (4200, 6400)}
    expected = {
        "strong at m/z 4200": delta(heights[4200]),
        "weak at m/z 6400": delta(heights[6400]),
    }
    assert traits == pytest.approx(expected) and found.name == "strong peak at m/z 4200"
    chart = found.chart("#123456", 330)
    labels = {t.texts: t.places[0, 1] > 0 for t in chart.layers if isinstance(t, Texts)}
    assert labels == {("4200",): True, ("6400",): False}
    (curve,) = next(x.paths for x in chart.layers if isinstance(x, Lines) and x.colour == "#123456")
    mean = objects.items[FIRST].mean(axis=0)
    assert curve[:, 1] == pytest.approx(
        np.interp(curve[:, 0], objects.positions, mean / mean.max())
    )


def test_planted_alleles_are_found_and_a_missing_call_is_no_evidence(rng):
    objects = alleles(rng)
    found, table = portraits(objects)[0], objects.items
    assert {trait.column: trait.effect for trait in found.traits} == pytest.approx(
        {
            "lmo7: allele 17": 1,
            "lmo21: allele 3": gain(table[:, 21] == 2, ~np.isnan(table[:, 21])),
        }
    )
    assert found.traits[0].unknown == pytest.approx(np.isnan(table[FIRST, 7]).mean())
    for locus, allele in enumerate(found.consensus.split("-")):
        calls = Counter(objects.levels[0][int(c)] for c in table[FIRST, locus] if not np.isnan(c))
        assert calls[allele] == max(calls.values())


def test_a_pair_of_isolates_is_told_by_its_own_allele_and_its_nearest_type():
    table = np.array([[0, 0, 0], [0, 0, 0], [0, 1, 0], [0, 1, np.nan], [1, 1, 1], [1, 1, 1]])
    objects = Objects("alleles", table, tuple("abc"), levels=dict.fromkeys(range(3), ("5", "9")))
    found = portraits(objects, np.repeat([0, 1, 2], 2))[0]
    assert [trait.column for trait in found.traits] == ["b: allele 5"]
    assert found.remark == "Consensus: 5-5-5"
    layers = found.chart("#123456", 330).layers
    ticks = [x.paths[:, 0, 0].tolist() for x in layers if isinstance(x, Lines)]
    texts = [x.texts[0] for x in layers if isinstance(x, Texts)]
    assert ticks == [[2], [2], [2]] and texts[1] == "1 locus unlike the nearest other type"
    assert found.nearest() == 1


def test_a_planted_site_is_found_and_counted_from_one(rng):
    objects = alignment(rng)
    found, site = portraits(objects)[0], np.array([text[99] for text in objects.items])
    (trait,) = found.traits
    assert trait.column == "T at site 100"
    assert trait.effect == pytest.approx(gain(site == "T", ~np.isin(site, ["N", "-"])))
    columns = zip(*objects.items[:30], strict=True)
    assert found.consensus == "".join(Counter(each).most_common(1)[0][0] for each in columns)


def test_the_table_of_types_holds_each_consensus(tmp_path):
    rows = {"a": "ACGT-ACGTTGCA", "b": "ACGTAACGTTGGA"}
    records = (f">{name}_{copy}\n{row}\n" for name, row in rows.items() for copy in range(3))
    (path := tmp_path / "genes.fasta").write_text("".join(records))
    sheet = type_sheet(types_of(explorer.load(path, label_column="name: part 1"), None))
    assert list(sheet.columns[-1].values) == list(rows.values())


def test_a_planted_motif_is_found_on_either_strand(rng):
    objects = reads(rng)
    (trait,) = portraits(objects)[0].traits
    has = np.array(["AGGCTTC" in text or "GAAGCCT" in text for text in objects.items])
    assert trait.column == "contains AGGCTTC" and trait.effect == pytest.approx(gain(has))


def test_a_word_counts_once_in_a_text_and_fillers_never(rng):
    found = portraits(answers(rng))[0]
    words = {trait.column: trait.effect for trait in found.traits if "“" in trait.column}
    assert words == pytest.approx({"“taxes”": 20 / 30 - 2 / 90})
    assert found.name.startswith("“taxes”") and "crime" not in found.name + found.remark


def test_answers_of_two_words_are_described_by_their_words():
    texts = ["rude staff" if first else "too expensive" for first in FIRST]
    assert portraits(Objects("texts", texts))[0].name == "“rude”, “staff”"


def test_a_career_is_named_by_its_course_and_drawn_as_shares(rng):
    objects = careers(rng)
    found, at_work = portraits(objects)[0], objects.items == objects.levels[0].index("work")
    assert found.name == "mostly work, from school"
    effects = {trait.phrase: trait.effect for trait in found.traits}
    assert f"{at_work[FIRST].mean():.0%}, others {at_work[~FIRST].mean():.0%}" in [
        trait.comparison for trait in found.traits
    ]
    assert effects["more time in work"] == pytest.approx(delta(at_work.sum(axis=1)))
    chart = found.chart("#123456", 330)
    colours = {entry.text: entry.mark.fill for entry in chart.legend[0].entries}
    band = next(x.corners for x in chart.layers if x.colour == colours["work"])
    assert band[:80:2, 1] - band[::-1][:80:2, 1] == pytest.approx(at_work[FIRST].mean(axis=0))


def test_a_mixed_group_is_not_named_by_a_course_that_no_one_takes(rng):
    states = rng.choice(["school", "work"], (N, 40)).astype(object)
    states[:30] = np.repeat(["ill", "abroad", "work"], [13, 12, 5])[:, None]
    assert portraits(state_table(states, ()))[0].name == "more ill and abroad"


def test_a_planted_stretch_is_found_and_the_band_is_the_middle_half(rng):
    objects = series(rng)
    found, values = portraits(objects)[0], np.array(objects.items)
    assert found.name == "high pressure at steps 21 to 25"
    assert found.traits[0].effect == pytest.approx(delta(values[:, 20:25, 1].mean(axis=1)))
    layers = found.chart("#123456", 330).layers
    band = [x.corners for x in layers if isinstance(x, Outline) and x.colour == "#123456"][1]
    low, high = np.quantile(values[FIRST, :, 1], [0.25, 0.75], axis=0)
    assert np.corrcoef(band[:, 1], np.append(low, high[::-1]))[0, 1] == pytest.approx(1)


def test_series_of_any_lengths_with_gaps_are_described(rng):
    items = [rng.normal(size=(rng.integers(20, 30) + 30 * first, 1)) for first in FIRST]
    items[3][5:9] = np.nan
    found = portraits(Objects("series", items))[0]
    assert found.name == "long" and "%" in found.chart("#123456", 330).x_title


@pytest.mark.parametrize("make", MAKERS)
def test_random_groups_have_no_traits(make, rng):
    assert [(p.traits, p.name) for p in portraits(make(rng, False))] == [((), "")] * 3


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("groups", [np.zeros(N, int), np.minimum(np.arange(N), 1), GROUPS])
def test_groups_of_none_one_or_all_are_described(make, groups, rng):
    found = portraits(make(rng), groups, 4)
    assert not found[3].traits
    for portrait in found:
        if chart := portrait.chart("#123456", 330):
            assert chart.x_title and (chart.y_title or chart.y_ticks)
        for trait in found[0].traits if portrait.lookup else ():
            assert portrait.lookup(trait.key).column == trait.column


@pytest.mark.parametrize("width", [60, 150, 330, 900])
def test_labels_of_crowded_peaks_neither_overlap_nor_leave_the_axis(width):
    points = np.column_stack([[99, 100, 98, 1, 97.5, 50], np.ones(6)])
    layers = labels_in_line(points, ["1234.5"] * 6, (0, 100), 1, width)
    pixels = [x * width / 100 for layer in layers[1:] for x in layer.places[:, 0]]
    size = 6 * LABEL_SCALE * TEXT_PIXELS[0]
    assert min(3, width // 150) <= len(pixels) <= 5
    assert all(b - a >= size for a, b in pairwise([-size / 2, *pixels, width + size / 2]))
