import numpy as np
import pytest

from scoring.data import (
    Assessments,
    Documents,
    Gold,
    Manifest,
    ModelSize,
    Predictions,
    Spans,
    StreamedFile,
    source_paragraph,
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [[0, 1, 1], [0.5, -3, np.nan], [0.1, 1e308, 1e-320], [256, 0, 1], [[0.1, np.nan], [2, 3]]],
)
def test_stored_predictions_come_back_exactly(values):
    values = np.array(values, dtype=float).T
    stored = Predictions(values, np.array([0.3, 7]), "méthode\n2", "refA", ModelSize(5, None, 1))
    read = Predictions.from_bytes(stored.to_bytes())
    np.testing.assert_array_equal(read.values, values, strict=True)
    assert read.system_scores.tolist() == [0.3, 7]
    assert (read.method, read.reference, read.size) == ("méthode\n2", "refA", ModelSize(5, None, 1))


def test_system_scores_alone_stay_alone():
    read = Predictions.from_bytes(Predictions(None, np.array([1.0, 2.0])).to_bytes())
    assert (read.values, read.system_scores.tolist(), read.size) == (None, [1, 2], None)


def test_a_stored_label_takes_one_byte():
    assert len(Predictions(np.ones(10_000)).to_bytes()) < 10_300


SPANS = Spans(
    np.array([0, 0, 1]), np.array([4, 0, 9]), np.array([6, 2, 10]), np.array([1, 0, 1]) > 0
)
GRID = Manifest(("007", "7"), ("A", "B"), absent=(3,), lengths=(5, 9, 1, 0))


def as_lists(record, *names):
    return [getattr(record, name).tolist() for name in names]


def test_stored_spans_come_back_in_their_order():
    read = Predictions.from_bytes(Predictions(np.zeros((2, 2)), spans=SPANS).to_bytes())
    expected = [[0, 0, 1], [4, 0, 9], [6, 2, 10], [True, False, True]]
    assert as_lists(read.spans, "owner", "start", "end", "major") == expected


def test_a_manifest_of_whole_grids_is_stored_as_it_was_released():
    stored = b'{"segments":[3,1],"systems":["A"],"tokens":[],"positional":false,"partial":false}'
    assert Manifest((3, 1), ("A",)).to_bytes() == stored


def test_a_manifest_keeps_text_ids_and_absent_cells():
    read = Manifest.from_bytes(GRID.to_bytes())
    assert read == GRID
    assert read.present.tolist() == [[True, True], [True, False]]


@pytest.mark.parametrize("spans", [None, SPANS])
def test_stored_gold_comes_back_exactly(spans):
    values = np.array([[0.1, np.nan], [3, np.nan]])
    rated = Assessments(np.array([0, 2]), np.array([-1, 4]), np.array([0.1, np.nan]), spans)
    documents = Documents(("news", ""), ("é", "b"))
    stored = Gold(GRID, values, ("A note.",), True, "en-de", ("C",), documents, (1,), rated)
    read = Gold.from_bytes(stored.to_bytes())
    np.testing.assert_array_equal(read.values, values, strict=True)
    np.testing.assert_array_equal(read.assessments.score, rated.score, strict=True)
    assert as_lists(read.assessments, "cell", "screen") == [[0, 2], [-1, 4]]
    assert (read.assessments.spans is None) == (spans is None)
    for name in ("manifest", "notes", "rated_only", "pair", "unrated_systems", "documents"):
        assert getattr(read, name) == getattr(stored, name)
    assert read.unlisted == (1,)


def test_a_source_paragraph_is_the_same_in_each_target_language():
    def item(target, paragraph):
        return "_###_".join(["official", "eng_Latn", target, "news", "doc", paragraph])

    german, czech, other = item("deu_Latn", "1"), item("ces_Latn", "1"), item("deu_Latn", "2")
    assert source_paragraph(german) == source_paragraph(czech) != source_paragraph(other)
    assert source_paragraph(7) is None


def test_a_streamed_file_reads_as_its_bytes(tmp_path):
    (tmp_path / "run.txt").write_bytes(b"0.5\n")
    file = StreamedFile.at(tmp_path / "run.txt")
    assert (file.name, file.size, file.data) == ("run.txt", 4, b"0.5\n")
