import csv

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.pictures import painter_for
from explorer.charts.words.new_cases import case_notes
from explorer.core.errors import InputError
from explorer.core.progress import Cancelled
from explorer.export.spreadsheets import save_new_cases
from explorer.study import new_cases as searching
from tests.study.test_classifying import GLVQ, MODELS, blobs, study_of


def caveats(cases):
    return [note for note in case_notes(cases) if "may be nearer" in note]


def raw_study(tmp_path, estimator, **options):
    points, labels = blobs(400, 6)
    lines = [f"o{at},{labels[at]},{x},{y}" for at, (x, y) in enumerate(points)]
    (tmp_path / "known.csv").write_text("\n".join(["id,label,x,y", *lines]))
    data = explorer.load(tmp_path / "known.csv", measure="manhattan", prepare=[], **options)
    study = explorer.Study(data)
    study.train(estimator)
    return study, points


@pytest.mark.parametrize("estimator", MODELS)
def test_every_model_names_the_truly_nearest_objects(estimator):
    points, labels = blobs(60, 6)
    rows = cdist(blobs(5, 6, 1)[0], points)
    cases = study_of(points, labels, estimator).classify(rows)
    for case, row in enumerate(rows):
        for n in (1, 10, 25, 100):
            hits = cases.hits(case, n)
            assert hits.objects.tolist() == np.argsort(row)[:n].tolist()
            np.testing.assert_allclose(hits.dissimilarities, np.sort(row)[:n])
    assert len(cases.hits(0).objects) == 10 and not caveats(cases)
    with pytest.raises(InputError, match="1 or more"):
        cases.hits(0, 0)


def test_the_table_names_twins_and_counts_those_without_room(tmp_path):
    points, labels = blobs(60, 6)
    points[:24:2] = (-6, 2)
    study = study_of(points, labels, GLVQ(1, n_exemplars=2))
    study.exclude([0])
    save_new_cases(study.classify(cdist(points[:1], points)), tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    twins = "o2 (a, 0); o4 (a, 0); o6 (a, 0); o8 (a, 0); o10 (a, 0) and 6 more as near"
    assert row["nearest known objects"] == twins


def test_values_to_the_deciding_cases_alone_are_said_to_be_partial():
    points, labels = blobs(60, 6)
    study = study_of(points, labels, GLVQ(1, n_exemplars=2))
    needed = study.needed_objects()
    cases = study.classify(cdist(points[:1], points[needed]))
    assert sorted(cases.hits(0).objects) == needed.tolist()
    assert f"only {len(needed)} of the 60 known objects" in caveats(cases)[0]


def test_an_unusable_value_that_the_model_does_not_need_is_no_hit():
    points, labels = blobs(60, 6)
    study = study_of(points, labels, GLVQ(1, n_exemplars=2))
    rows, spare = cdist([(0, 0)], points), np.setdiff1d(range(60), study.needed_objects())[:3]
    rows[0, spare] = np.nan, -5, np.inf
    hits = study.classify(rows).hits(0, 60)
    assert hits.compared == len(hits.objects) == 57 and not set(spare) & set(hits.objects)


@pytest.mark.parametrize("options", [{}, {"landmarks": 30}])
def test_raw_cases_are_measured_against_more_than_the_model_needs(tmp_path, options):
    study, points = raw_study(tmp_path, GLVQ(1, None if options else 2), **options)
    new = blobs(4, 6, 1)[0]
    cases = study.classify(new)
    assert len(cases.columns) <= 30 and not caveats(cases)
    for case, row in enumerate(cdist(new, points, "cityblock")):
        assert cases.hits(case).objects.tolist() == np.argsort(row)[:10].tolist()
        np.testing.assert_allclose(cases.hits(case).dissimilarities, np.sort(row)[:10], rtol=1e-5)


def test_a_costly_measure_finds_twins_on_a_shortlist_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "_SECONDS_A_CASE", 0)
    study, points = raw_study(tmp_path, GLVQ(1), landmarks=30)
    cases = study.classify(points[::40])
    assert [hits.objects[0] for hits in cases.find_hits()] == list(range(0, 400, 40))
    assert "200 of the 400" in caveats(cases)[0]


def test_the_search_can_be_cancelled_and_begun_again(tmp_path):
    def cancel(step):
        raise Cancelled

    study, points = raw_study(tmp_path, GLVQ(1, 2))
    cases = study.classify(points[:3])
    with pytest.raises(Cancelled):
        cases.find_hits(cancel)
    assert [hits.objects[0] for hits in cases.find_hits()] == [0, 1, 2]


def test_an_isolate_with_uncalled_loci_is_identical_to_its_twin(tmp_path):
    calls = np.random.default_rng(0).integers(1, 4, (30, 12))
    header = "\t".join(["FILE", *(f"lmo{at:04}" for at in range(12))])
    lines = ["\t".join([f"i{at}", *map(str, row)]) for at, row in enumerate(calls)]
    (tmp_path / "known.tsv").write_text("\n".join([header, *lines]))
    # One row is too little to tell by itself that it holds alleles.
    twin = "\t".join(["new", "0", "0", *map(str, calls[7, 2:])])
    (tmp_path / "new.tsv").write_text(f"{header}\n{twin}")
    study = explorer.Study(explorer.load(tmp_path / "known.tsv"))
    study.train(explorer.RelationalNeuralGas(2))
    hits = study.classify(tmp_path / "new.tsv").hits(0, 1)
    assert (hits.objects.tolist(), hits.dissimilarities.tolist()) == ([7], [0])
    assert painter_for(study.data).picture(7, None, 200) is not None
    # Categories have no bars, and empty pictures would push the list out of view.
    (tmp_path / "words.csv").write_text("id,a,b,c,d\np,u,u,v,w\nq,u,v,v,u\nr,v,v,u,u\n")
    assert painter_for(explorer.load(tmp_path / "words.csv", label_column="")) is None
