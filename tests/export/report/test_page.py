import base64
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import explorer
from explorer.charts.catalogue import showing_of
from explorer.charts.map_scene import MapStyle
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.core.wording import percent
from explorer.data.metadata import replicates_hint
from explorer.export.report.data_sections import summarised
from explorer.export.report.page import save_report
from explorer.export.script import python_lines
from explorer.study.comparison import Selection
from tests.samples import blobs

DATA = blobs(spread=2.5)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self._title = [], {}, None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.tags and self.tags[-1][0] == "h2" and text.strip():
            self._title = text
        if self._title and text.strip():
            self.sections[self._title] = self.sections.get(self._title, "") + f" {text}"

    @property
    def images(self):
        return [attributes for tag, attributes in self.tags if tag == "img"]


def decoded(address):
    return base64.b64decode(address.partition(",")[2])


def cards_of(page):
    return "".join(decoded(a["src"]).decode() for a in page.images if a["alt"].startswith("The "))


@pytest.fixture
def report(tmp_path):
    def write(study, **options):
        save_report(study, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return write


@pytest.fixture
def study():
    study = explorer.Study(DATA)
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    return study


def test_it_holds_the_results_and_needs_no_other_file(study, report, tmp_path):
    study.name_prototype(0, "typical", "Seen in winter.")
    result = study.evaluate(folds=3, repeats=1)
    study.accuracy_against_k(folds=2, repeats=1)
    study.test_groups(permutations=99)
    entries = list(study.history.entries)
    page = report(study)
    assert study.history.entries == entries
    assert list(page.sections) == [
        *("Summary", "Prototypes", "Figures", "Evaluation", "Data", "Edits", "Methods"),
        *("Doubtful labels", "Health"),
    ]
    assert percent(result.accuracy(result.outcomes[0]).mean, 1) in page.sections["Summary"]
    assert "PERMANOVA" in page.sections["Evaluation"]
    assert "Seen in winter." in page.sections["Prototypes"]
    assert all(DATA.names[at] in page.sections["Prototypes"] for at in study.model.exemplars().flat)
    addresses = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert all(address.startswith(("data:image/", "#")) for address in addresses)
    assert any("default-src 'none'" in a.get("content", "") for _, a in page.tags)
    assert str(tmp_path) not in (tmp_path / "report.html").read_text("utf-8")


def test_the_training_fit_is_never_called_accuracy(study, report):
    page = report(study)
    assert "accuracy" not in (page.sections["Summary"] + page.sections["Prototypes"]).lower()
    assert "Training fit" in page.sections["Prototypes"]
    assert "On new objects not tested" in page.sections["Summary"]


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        (lambda study: study.train(explorer.RelationalGLVQ(2)), "not tested"),
        (lambda study: study.exclude(0), "Outdated"),
    ],
)
def test_a_score_that_no_longer_holds_is_no_headline(study, report, change, caution):
    study.evaluate(folds=2, repeats=1, baselines=False)
    change(study)
    summary = report(study).sections["Summary"]
    assert caution in summary and "Cross-validated accuracy" not in summary


def test_users_text_stays_text(report):
    odd = "<script>alert('{{ 7 * 7 }}')</script>\x01&amp;"
    labels = tuple(odd if label == DATA.labels[0] else label for label in DATA.labels)
    names = tuple(f"{odd}{name}" for name in DATA.names)
    study = explorer.Study(replace(DATA, title=odd, names=names, labels=labels, notes=(odd,)))
    study.exclude(0)
    study.train(explorer.RelationalGLVQ(1))
    study.name_prototype(1, note=odd)
    page = report(study)
    assert "script" not in {tag for tag, _ in page.tags}
    assert all(odd in page.sections[title] for title in ("Data", "Prototypes", "Edits", "Methods"))
    for image in page.images:
        assert not ElementTree.fromstring(decoded(image["src"])).findall(".//{*}script")


def test_edits_and_doubts_are_listed_up_to_the_current_step(report):
    clear = blobs()
    study = explorer.Study(clear)
    study.relabel(0, clear.labels[-1])
    study.exclude(5)
    study.undo()
    page = report(study)
    assert f"Relabel {clear.names[0]}" in page.sections["Edits"]
    assert "Exclude" not in page.sections["Edits"]
    assert f"{clear.names[0]} may be class {clear.labels[0]}" in page.sections["Doubtful labels"]


def test_the_summary_counts_doubted_and_odd_objects_until_they_are_checked(report):
    clear = blobs()
    matrix = clear.matrix().copy()
    matrix[-1, :-1] = matrix[:-1, -1] = 10 * matrix.max()
    groups = tuple(f"g{at // 3}" for at in range(len(clear)))
    data = replace(clear, dissimilarities=DenseMatrix(matrix), groups=groups)
    study = explorer.Study(replace(data, labels=("palm",) * 3 + clear.labels[3:]))
    said = report(study).sections
    assert "For 3 objects" in said["Summary"] and "For 3 objects" in said["Doubtful labels"]
    assert "still includes 1 odd object" in said["Summary"]
    for suggestion in study.worth_a_look():
        study.keep_as_is(suggestion)
    said = report(study).sections
    assert "Checked and kept: 3 doubtful labels and 1 odd object." in said["Summary"]
    assert "in doubt" not in said["Summary"] and "still includes" not in said["Summary"]
    assert f"Checked and kept {clear.names[0]}" in said["Doubtful labels"]
    assert f"Checked and kept {clear.names[-1]}" in said["Odd objects"]


def test_unused_replicates_are_warned_of_in_words_that_fit_the_place(report):
    metadata = {"subject": tuple(f"g{at // 3}" for at in range(len(DATA)))}
    study = explorer.Study(replace(DATA, metadata=metadata, notes=(replicates_hint("subject"),)))
    study.test_groups(permutations=99)
    said = report(study).sections
    assert "may mark replicates" in said["Data"] and "choose it" not in said["Data"]
    assert "p-values may be too small" in said["Evaluation"] and "scores" not in said["Evaluation"]
    study.use_group_column("subject")
    assert "may mark replicates" not in report(study).sections["Data"]


def test_long_runs_and_long_histories_are_summarised():
    assert summarised(["Open x", *["Move 7a"] * 9, "Refine"]) == [
        ("1", "Open x"),
        ("2–10", "Move 7a (9 steps)"),
        ("11", "Refine"),
    ]
    rows = summarised(["Move 7a", "Refine"] * 400)
    spans = [[int(number) for number in places.split("–")] for places, _ in rows]
    assert len(rows) < 130
    assert [at for span in spans for at in range(span[0], span[-1] + 1)] == list(range(1, 801))


def test_clusters_come_with_scores_and_pictures(report):
    study = explorer.Study(explorer.load_example("shapes"))
    study.train(explorer.SupportVectorClustering())
    page = report(study)
    assert re.search(
        r"Adjusted Rand index \(ARI\) 1\.000 0\.\d+", page.sections["Checks of the clusters"]
    )
    assert all(study.data.names[at] in cards_of(page) for at in study.model.exemplars(3).flat)


def test_the_windows_style_and_k_are_followed_but_not_its_selection(study, report):
    style = MapStyle(hidden=frozenset({("class", DATA.labels[0])}))
    plain = replace(showing_of(study), style=style, selection=Selection(exemplar_count=5))
    page = report(study, showing=replace(plain, selection=Selection(0, (1,), 5)))
    assert "Showing 60 of 90 objects" in page.sections["Figures"]
    assert all(
        DATA.names[at] in page.sections["Prototypes"] for at in study.model.exemplars(5).flat
    )
    assert page.images == report(study, showing=plain).images


def test_tsne_is_added_where_pcoa_keeps_few_neighbours(tmp_path, report):
    np.save(tmp_path / "cloud.npy", np.random.default_rng(0).normal(size=(90, 30)))
    page = report(explorer.Study(explorer.load(tmp_path / "cloud.npy")))
    assert [image["alt"] for image in page.images][1:] == ["t-SNE map", "Heat map"]
    assert "van der Maaten L" in page.sections["Methods"] and "UPGMA" in page.sections["Methods"]


def test_of_many_prototypes_each_is_listed_and_a_noted_one_gets_a_card(report):
    study = explorer.Study(explorer.load_example("shapes"))
    study.train(explorer.RelationalNeuralGas(100))
    study.name_prototype(int(study.readout.field_sizes.argmin()), note="Rare.")
    page = report(study)
    assert (
        "Rare." in cards_of(page)
        and cards_of(page).count(f" of {len(study.data):,} objects<") == 25
    )
    assert all(name in page.sections["Prototypes"] for name in (*study.readout.names, "Rare."))


def test_it_opens_with_what_each_type_is(report):
    study = explorer.Study(explorer.load_example("iris"))
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    page = report(study)
    assert re.search(r"setosa \(50 objects\): low petal", page.sections["Summary"])
    assert "What sets it apart".lower() in cards_of(page).lower()


def test_an_approximation_is_in_the_methods_and_in_the_python_lines(report):
    source = Path(__file__).parents[3] / "datasets" / "bands.csv"
    study = explorer.Study(explorer.load(source, landmarks=60))
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    assert (
        "60 landmarks, and the other pairs were approximated" in report(study).sections["Methods"]
    )
    made = {}
    exec(python_lines(study, source), made)
    assert (made["study"].model.coefficients_ == study.model.coefficients_).all()


def test_cancelling_leaves_the_earlier_file(study, tmp_path):
    (path := tmp_path / "report.html").write_text("earlier")

    def cancel(step):
        if step.fraction > 0.9:
            raise Cancelled

    with pytest.raises(Cancelled):
        save_report(study, path, cancel)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_the_references_load_nothing_heavy():
    code = "import sys, explorer.export.report.references; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_its_cautions_give_a_colleague_no_orders(study, report):
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    study.evaluate(folds=2, repeats=1, baselines=False)
    study.exclude(0)
    study.show_check()
    study.exclude(1)
    sections = report(study).sections
    text = " ".join(sections[title] for title in ("Summary", "Prototypes", "Evaluation"))
    assert "not independent" in text and "Outdated" in sections["Evaluation"]
    assert not re.search(r"\b(again|you|Refine)\b", text)
