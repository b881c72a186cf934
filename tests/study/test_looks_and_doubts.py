from dataclasses import replace

import explorer
from explorer.charts.encoding import CLASS, PROTOTYPE, encode
from explorer.data.looks import Look, automatic_look, looks_of
from tests.samples import blobs


def colours(study, key):
    encoding = encode(key, study.data, study.readout, False)
    return {name: encoding.colour(code) for code, name in enumerate(encoding.names)}


def test_a_cluster_keeps_its_colour_when_it_is_named_and_when_it_becomes_a_class():
    study = explorer.Study(blobs())
    study.train(explorer.SupportVectorClustering(metric="precomputed"))
    study.set_look("C1", "#ff00ff")
    before = list(colours(study, PROTOTYPE).values())
    for index, name in enumerate("zyx"):
        study.name_prototype(index, name)
    named = colours(study, PROTOTYPE)
    assert list(named.values()) == before and named["z"] == "#ff00ff"
    study.tune(sigma=1e3)
    assert study.readout.names == ("z + y + x",)
    study.undo()
    study.turn_into_classes()
    assert colours(study, CLASS) == named


def test_an_automatic_look_never_repeats_a_chosen_one():
    looks = looks_of("abc", {"c": Look(*automatic_look(0))})
    assert looks[1:] == [automatic_look(1), automatic_look(0)] and len(set(looks)) == 3


def test_mislabelled_replicates_are_one_doubt_and_are_relabelled_together():
    data = blobs()
    groups = tuple(f"g{at // 3}" for at in range(len(data)))
    study = explorer.Study(replace(data, groups=groups, labels=("palm",) * 3 + data.labels[3:]))
    [doubt] = study.worth_a_look()
    assert (doubt.title, doubt.objects) == ("g0 may be gut", (0, 1, 2))
    doubt.fix(study)
    assert study.data.labels == data.labels


def test_failed_spectra_do_not_hide_each_other(reference):
    data = explorer.load(reference / "data/raw/maldi_isolates.csv", label_column="isolate")
    strays = [s for s in explorer.Study(data).worth_a_look() if s.kind == "stray"]
    names = {data.names[s.objects[0]] for s in strays}
    assert {"170408F07", "170408F08", "220408H17", "220408H19", "220408H20"} <= names
    assert len(names) <= 8
