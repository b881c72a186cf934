"""The figure of the cards, and its pages."""

import re
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.plots.cards import Deck
from explorer.charts.typesetting import BODY, wrapped
from explorer.core.errors import InputError
from explorer.export.figures import pages_of, save_figure
from explorer.export.lettering import Face
from explorer.export.style import PRESETS
from explorer.study.comparison import Selection
from tests.export.figure_samples import page_of

SLIDE = replace(PRESETS["slide"], dpi=30)


@pytest.fixture(scope="module")
def study():
    study = explorer.Study(explorer.load_example("iris"))
    study.train(explorer.RelationalGLVQ(1))
    return study


def test_each_card_is_on_one_page_with_its_columns_in_real_units(study):
    pages = [page_of(each, SLIDE) for each in pages_of(plot_of("cards", showing_of(study)), SLIDE)]
    assert len(pages) == 2
    names = [word.text for page in pages for word in page.words if word.bold]
    assert names == list(study.readout.names)
    setosa, table = study.types()[0], study.data.objects
    column = table.features.index(setosa.traits[0].column)
    median = np.median(table.items[setosa.members, column])
    assert setosa.traits[0].phrase in pages[0].texts
    assert any(text.startswith(f"{median:g} (") for text in pages[0].texts)


def test_pages_share_a_pdf_and_replace_no_other_file(study, tmp_path):
    plot = plot_of("exemplars", showing_of(study))
    (document,) = save_figure(plot, tmp_path / "a.pdf", SLIDE)
    assert len(re.findall(rb"/Type /Page\b", document.read_bytes())) == 2
    paths = save_figure(plot, tmp_path / "a.png", SLIDE)
    assert paths == [tmp_path / "a.png", tmp_path / "a-page2.png"]
    (tmp_path / "b-page2.png").write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        save_figure(plot, tmp_path / "b.png", SLIDE)
    assert (tmp_path / "b-page2.png").read_text() == "mine"


@pytest.mark.parametrize("ending", ["png", "tiff", "svg"])
def test_a_replaced_figure_takes_its_own_pages_with_it_and_no_others(study, tmp_path, ending):
    plot, first = plot_of("cards", showing_of(study)), tmp_path / f"a.{ending}"
    _, second = save_figure(plot, first, SLIDE)
    save_figure(plot, first, replace(SLIDE, height_mm=None))
    assert list(tmp_path.iterdir()) == [first]
    second.write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        save_figure(plot, first, SLIDE)
    assert second.read_text() == "mine"


@pytest.mark.parametrize(
    "text", ["Many WOMEN would welcome more immigration, 100%. " * 9, "x" * 300, "Größe Ünd " * 30]
)
def test_a_wrapped_text_is_whole_and_fits_in_the_real_font(text):
    lines = wrapped(text, 200, 99)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(Face(12.5 * BODY).width, lines)) <= 200
    assert wrapped(text, 200, 2)[1].endswith("…")


def test_a_name_of_the_users_own_is_left_alone():
    study = explorer.Study(explorer.load_example("iris"))
    study.train(explorer.RelationalGLVQ(1))
    study.name_prototypes({2: "tall ones"})
    assert set(Deck(study.readout, Selection()).suggestions) == {0, 1}
