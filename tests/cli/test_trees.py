from xml.etree import ElementTree

import explorer
from explorer.cli.main import main
from tests.samples import blobs


def test_a_clusters_tree_and_newick_are_exported(tmp_path, capsys):
    study = explorer.Study(blobs())
    study.train(explorer.HierarchicalClustering(threshold=3))
    study.save(saved := tmp_path / "blobs.pxs")

    def export(name, *options):
        return main(["export", str(saved), "-o", str(tmp_path / name), *options])

    part = ["--figure", "spanning-tree", "--cluster", "C2", "--colour-by", "site"]
    assert not export("tree.svg", *part, "--filter", "site=north")
    texts = [e.text for e in ElementTree.parse(tmp_path / "tree.svg").findall(".//{*}text")]
    assert {"C2", "north"} <= set(texts) and not {"C1", "south"} & set(texts)
    assert "15 objects (cluster C2; site: north)" in " ".join(texts)
    assert not export("tree.nwk")
    assert sorted(explorer.load(tmp_path / "tree.nwk").names) == list(study.data.names)
    assert export("none.svg", "--cluster", "C9")
    assert "no cluster “C9”" in capsys.readouterr().err
