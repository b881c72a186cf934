import json
import os
import pickle
import shutil
import threading
import zipfile

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.pictures import painter_for, with_cases
from explorer.cli.main import main
from explorer.data import pretrained
from explorer.data.attaching import with_objects
from explorer.data.choices import ChoiceNeeded
from explorer.data.measures.transformer import ImageEncoder, TextEncoder
from explorer.data.objects import Objects
from explorer.data.pretrained import FOR_IMAGES, FOR_TEXTS
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.data.recipes.notes import advice_on_extra
from explorer.data.recipes.planning import plan_for
from explorer.study.archive.recovery import Recovery
from tests.photographs import photographs
from tests.tiny_models import IMAGE_FAMILIES, SENTENCE, picture, tiny_model

# By transformers 5.27.1 on PyTorch 2.13.0.
BY_TRANSFORMERS = {
    "dinov2": [-2.6561, -0.1726, -0.4307, 1.3298, -0.9498, 2.1037, 0.0344, 0.727],
    "vit": [1.2821, 0.7301, -1.4486, 0.5692, -1.6035, 1.116, -3.442, 0.0505],
    "bert": [-0.4623, 1.2306, -0.1585, 1.0979, -1.077, 0.4399, -0.2946, 0.0099],
    "roberta": [-0.4604, 1.1643, -0.1704, 1.0129, -1.0931, 0.4076, -0.2946, -0.0234],
    "xlm-roberta": [-0.4604, 1.1643, -0.1704, 1.0129, -1.0931, 0.4076, -0.2946, -0.0234],
}
DINO_BEGINS = [1.0893, 0.3831, 2.2995, -1.4906, -0.6912, 2.4613]
MINILM_BEGINS = [0.5723, 0.1319, 0.136, 0.4814, -0.5138, 0.2196]
downloading = pytest.mark.skipif(
    not os.environ.get("EXPLORER_TEST_DOWNLOADS"), reason="EXPLORER_TEST_DOWNLOADS is not set"
)


@pytest.fixture
def photos(tmp_path):
    return photographs(tmp_path / "photos")


def nearest_accuracy(data):
    nearest = (data.matrix() + np.diag(np.full(len(data), np.inf))).argmin(axis=1)
    return np.mean(data.classes.codes[nearest] == data.classes.codes)


def trained(data):
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1))
    return study


@pytest.mark.parametrize("family", BY_TRANSFORMERS)
def test_each_family_gives_what_transformers_gives(extra, tmp_path, family):
    folder = tiny_model(tmp_path, family)
    if family in IMAGE_FAMILIES:
        vector = ImageEncoder(folder)(picture(family))
    else:
        vector = TextEncoder(folder)(SENTENCE)
    np.testing.assert_allclose(vector, BY_TRANSFORMERS[family], atol=3e-4)


def test_a_long_text_is_the_mean_of_its_passages(extra, tmp_path):
    encoder = TextEncoder(tiny_model(tmp_path, "bert"))
    first, last = "cat dog " * 4, "tax law " * 4
    np.testing.assert_allclose(encoder(first + last), (encoder(first) + encoder(last)) / 2)
    assert np.isfinite([encoder(""), encoder("\udc80"), encoder(first * 5000)]).all()


@downloading
def test_the_real_model_knows_meaning(extra):
    vector = TextEncoder(explorer.download_model(FOR_TEXTS.name))(SENTENCE)
    np.testing.assert_allclose(vector[:6], MINILM_BEGINS, atol=5e-4)
    texts = ["my dog is ill", "sick puppy", "my tax is due"]
    distances = explorer.pairwise(texts, measure="embedding")
    assert distances[0, 1] < distances[0, 2] - 0.2


@downloading
def test_the_real_model_knows_flowers(extra, request, tmp_path):
    vector = ImageEncoder(explorer.download_model(FOR_IMAGES.name))(picture("dinov2"))
    np.testing.assert_allclose(vector[:6], DINO_BEGINS, atol=2e-3)
    jobs = request.getfixturevalue("reference") / "data" / "jobs"
    # A quarter of the photographs, for time. The benchmark `pretrained` takes them all.
    (some := tmp_path / "flowers").mkdir()
    for file in sorted((jobs / "flowers").iterdir())[::4]:
        (some / file.name).write_bytes(file.read_bytes())
    assert nearest_accuracy(explorer.load(some, jobs / "flowers_labels.csv")) >= 0.85


def test_without_the_extra_photographs_are_compared_by_colours_and_edges(photos, tmp_path):
    data = explorer.load(photos)
    assert data.recipe.measure == "appearance" and nearest_accuracy(data) > 0.9
    assert any("A pretrained model compares photographs" in note for note in data.notes)
    assert not any("pixels" in note for note in data.notes)
    cases = trained(data).classify(photographs(tmp_path / "new", 2, seed=1))
    assert list(cases.classes) == ["disc", "disc", "square", "square"]
    blank = [np.zeros((1, 1), np.uint8), np.full((70, 3, 3), 255, np.uint8)]
    assert 0 < explorer.pairwise(blank, measure="appearance")[0, 1] < 1


def test_flowers_without_the_extra(reference):
    jobs = reference / "data" / "jobs"
    assert nearest_accuracy(explorer.load(jobs / "flowers", jobs / "flowers_labels.csv")) > 0.5


@pytest.mark.parametrize("has_pip", [True, False])
def test_the_advice_names_the_libraries_and_never_the_program(photos, monkeypatch, has_pip):
    monkeypatch.delenv(pretrained.SWITCH)
    monkeypatch.setattr(pretrained, "find_spec", lambda name: has_pip and name == "pip")
    data = explorer.load(photos)
    advice = advice_on_extra(data.objects, data.recipe)
    assert advice.endswith(" huggingface_hub safetensors tokenizers")
    assert ("-m pip install" if has_pip else "uv pip install --python") in advice
    assert not any("install" in note for note in data.notes)
    with pytest.raises(explorer.InputError, match="To add the free embeddings extra"):
        explorer.load(photos, measure="embedding")


@pytest.mark.parametrize(("side", "measure"), [(8, "shifted"), (32, "shifted"), (64, "euclidean")])
def test_small_registered_images_keep_their_pixels(extra, side, measure):
    digits = explorer.load_example("digits").objects.items[:100]
    scaled = [np.asarray(Image.fromarray(digit).resize((side, side))) for digit in digits]
    assert recipe_for(Objects("images", scaled)).measure == measure


def test_small_photographs_do_not(extra, tmp_path):
    data = explorer.load(photographs(tmp_path / "small", 12, side=60), download=False)
    assert data.recipe.measure == "appearance"


@pytest.mark.parametrize(
    ("text", "measure"),
    [
        ("the patient said that the pain was gone", "embedding"),
        ("der Patient sagte, dass die Schmerzen in der Nacht weg waren", "tfidf"),
        ("患者は痛みがなくなったと言った", "tfidf"),
        ("x=1;y=2;z=x+y", "ncd"),
    ],
)
def test_only_english_prose_gets_the_english_model(extra, text, measure):
    assert recipe_for(Objects("texts", [text] * 3)).measure == measure


def test_nothing_is_downloaded_unasked(hub, photos):
    with pytest.raises(ChoiceNeeded, match="none of your data leave this computer") as asked:
        explorer.load(photos)
    assert str(pickle.loads(pickle.dumps(asked.value))) == str(asked.value)
    assert explorer.load(photos, download=False).recipe.measure == "appearance"
    with pytest.raises(explorer.InputError, match="Allow its download"):
        explorer.load(photos, measure="embedding", download=False)
    assert hub == []
    assert explorer.load(photos, **{asked.value.option: "True"}).recipe.measure == "embedding"
    explorer.load(photos)
    assert hub == [(FOR_IMAGES.name, file) for file in FOR_IMAGES.files]


def test_the_commands_ask_too(hub, photos, tmp_path, capsys):
    study, table = str(tmp_path / "a.study"), str(tmp_path / "a.csv")
    for command in (
        ["train", str(photos), "-o", study],
        ["classify", study, str(photos), "-o", table],
    ):
        assert main(command) != 0 and hub == []
        assert "Add --download" in capsys.readouterr().err
        assert main([*command, "--download"]) == 0
        shutil.rmtree(FOR_IMAGES.folder)
        hub.clear()


def test_a_failed_download_leaves_nothing(extra, monkeypatch):
    def broken(name, file, local_dir, **options):
        local_dir.mkdir(exist_ok=True)
        if file == "model.safetensors":
            raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", broken)
    with pytest.raises(explorer.InputError, match="Check the internet connection"):
        explorer.download_model(FOR_IMAGES.name)
    assert list(FOR_IMAGES.folder.parent.iterdir()) == []


def test_cancel_stops_a_download(extra, monkeypatch):
    stopped = threading.Event()

    def endless(name, file, tqdm_class, **options):
        try:
            with tqdm_class(total=1) as bar:
                while not stopped.wait(0.01):
                    bar.update(1000)
        finally:
            stopped.set()

    def cancel(step):
        if step.fraction > 0:
            raise explorer.Cancelled

    monkeypatch.setattr("huggingface_hub.hf_hub_download", endless)
    with pytest.raises(explorer.Cancelled):
        explorer.download_model(FOR_IMAGES.name, cancel)
    assert stopped.wait(10) and not FOR_IMAGES.folder.exists()


@pytest.mark.parametrize("landmarks", [None, 5])
def test_a_study_works_without_the_extra_but_for_new_cases(
    hub, photos, tmp_path, monkeypatch, landmarks
):
    data = explorer.load(photos, download=True, landmarks=landmarks)
    trained(data).save(tmp_path / "a.study")
    monkeypatch.setenv(pretrained.SWITCH, "off")
    study = explorer.Study.open(tmp_path / "a.study")
    study.train(explorer.RelationalGLVQ(2))
    study.evaluate(folds=2, repeats=1)
    vectors = np.array([ImageEncoder(FOR_IMAGES.folder)(image) for image in data.objects.items])
    again = measured(study.data, study.data.recipe, landmarks=None)
    np.testing.assert_allclose(again.matrix(), cdist(vectors, vectors, "cosine"), atol=1e-6)
    with pytest.raises(explorer.InputError, match="A pretrained model is needed"):
        study.classify(photos)


def test_new_and_added_objects_are_measured_as_the_known_ones(extra, photos, tmp_path):
    model = tiny_model(tmp_path / "mine", "vit")
    new = photographs(tmp_path / "new", 2, seed=1)
    study = trained(explorer.load(photos, model=model))
    hits = study.classify(new).hits(0, n=12)
    study.add_objects(new)
    whole = explorer.pairwise(study.data.objects.items, measure="embedding", model=model)
    np.testing.assert_allclose(study.data.matrix(), whole, atol=1e-7)
    np.testing.assert_allclose(hits.dissimilarities, whole[12, hits.objects], atol=1e-6)
    tiny_model(model, "vit", seed=1)
    with pytest.raises(explorer.InputError, match="is not the one that the known objects"):
        study.classify(new)


def test_pictures_under_two_measures_are_autosaved_and_stored_once(extra, tmp_path):
    data = explorer.load(photographs(tmp_path / "large", side=250), download=False)
    study, recovery = explorer.Study(data), Recovery(tmp_path / "recovery")
    recipe = recipe_for(data.objects, model=tiny_model(tmp_path / "mine", "vit"))
    study.use_data(measured(data, recipe), "Change the measure")
    recovery.keep(study.snapshot(), None)
    recovery.discard()
    study.save(tmp_path / "a.study")
    with zipfile.ZipFile(tmp_path / "a.study") as archive:
        stored = sum(member.file_size for member in archive.infolist())
    assert 1 < stored / sum(image.nbytes for image in data.objects.items) < 1.1


def _retyped(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "resnet"}))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "There is no folder"),
        (lambda folder: (folder / "model.safetensors").unlink(), 'lacks "model.safetensors"'),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"x" * 99), "is damaged"),
        (lambda folder: (folder / "config.json").write_text("[1"), "is damaged"),
        (_retyped, 'of the type "resnet"'),
    ],
)
def test_an_unusable_folder_is_refused_with_its_cause(extra, photos, tmp_path, spoil, message):
    model = tiny_model(tmp_path / "mine", "dinov2")
    spoil(model)
    with pytest.raises(explorer.InputError, match=message):
        explorer.load(photos, model=model)


def test_many_photographs_are_announced_as_slow(hub):
    objects = Objects("images", [picture("dinov2")] * 100_000)
    assert plan_for(objects, recipe_for(objects)).is_slow and hub == []


def test_pictures_and_texts_attach_to_a_table_of_embeddings(photos, tmp_path):
    files = sorted(photos.rglob("*.png"))[::-1]
    values = np.random.default_rng(0).normal(size=(12, 3)).round(3)

    def table(name, prefix):
        rows = (
            ",".join([prefix + file.name, file.parent.name, *map(str, row)])
            for file, row in zip(files, values, strict=True)
        )
        (tmp_path / name).write_text("\n".join(["file,class,e1,e2,e3", *rows]))
        return tmp_path / name

    plain = explorer.load(table("own.csv", ""))
    trained(with_objects(plain, photos)).save(tmp_path / "a.study")
    study = explorer.Study.open(tmp_path / "a.study")
    np.testing.assert_array_equal(study.data.matrix(), plain.matrix())
    new = table("new.csv", "new-")
    assert painter_for(with_cases(study.classify(new))).picture(12, None, 100) is None
    study.add_objects(new)
    painter = painter_for(study.data)
    np.testing.assert_array_equal(
        painter.picture(0, None, 100).layers[0].pixels, np.asarray(Image.open(files[0]))
    )
    assert painter.picture(23, None, 100) is None
    rows = (f"{file.name},a photograph of one {file.parent.name} in {file.stem}" for file in files)
    (tmp_path / "captions.csv").write_text("\n".join(["file,text", *rows]))
    captioned = painter_for(with_objects(plain, tmp_path / "captions.csv"))
    assert "one square" in captioned.picture(0, None, 600).layers[0].texts[0]
