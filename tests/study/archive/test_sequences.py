from collections import Counter

from tests.samples import blobs
from tests.study.archive.sequence import run_sequence


def test_scores_undo_and_predictions_survive_any_sequence_of_edits_and_reopenings(tmp_path):
    done = Counter()
    for seed in range(4):
        done.update(run_sequence(blobs(15, spread=3), tmp_path / "work.study", seed, rounds=2))
    assert [edit for edit, count in done.items() if not count] == []
