"""The range, the steps and the averaging of spectra, as the window sets them."""

from PySide6.QtCore import Qt

from explorer.data.importing import Importer, ImportOptions
from explorer.data.recipes.measuring import recipe_for
from explorer.gui.importing.measure import RecipeEditor
from explorer.gui.importing.reading import ReadingForm
from explorer.gui.jobs import Jobs
from tests.data.recipes.test_spectra import curve, write_table


def understood_spectra(folder):
    rows = [
        (species, f"{species}{n // 2}", curve(species, n)) for species in "ab" for n in range(4)
    ]
    return Importer(write_table(folder / "a.csv", rows)).understand()


def test_snv_brings_a_measure_that_suits_it_and_keeps_the_range(qapp, qtbot, tmp_path):
    objects = understood_spectra(tmp_path).objects
    jobs = Jobs(qapp)
    qtbot.addWidget(editor := RecipeEditor(jobs, objects, recipe_for(objects), ""))
    qtbot.keyClicks(editor.ends["range_from"], "3200")
    editor.steps["snv"].click()
    steps = ("smooth", "baseline", "align", "snv")
    assert editor.recipe() == recipe_for(objects, "euclidean", steps, range_from=3200)
    editor.steps["snv"].click()
    assert editor.recipe() == recipe_for(objects, range_from=3200)
    jobs.close()


def test_the_preview_offers_to_average_replicates(qtbot, tmp_path):
    qtbot.addWidget(form := ReadingForm(""))
    form.show_reading(understood_spectra(tmp_path), ImportOptions())
    with qtbot.waitSignal(form.changed) as changed:
        qtbot.keyClick(form.choices["average"], Qt.Key.Key_Down)
    assert changed.args == ["average", True]
