import numpy as np
import pytest

import scoring
from scoring import Manifest, ScoringError, Target
from tests.scoring.spans.test_span_files import errors, file, item

MANIFEST = Manifest((0, 1), ("A", "B"))


def read(*lines):
    found = scoring.read_predictions("error_free", [file(*lines)], {"": Target(MANIFEST)})
    return found.predictions[""].values.tolist()


def test_a_wmt26_assessment_is_error_free_from_85_up_without_any_mark():
    ratings = {
        "at 85": (85, errors()),
        "below": (84.9, errors()),
        "empty span": (100, errors((0, 0, "minor"))),
        "fault": (100, {**errors(), "instruction_fault": "major"}),
        "omission": (100, errors(omission="minor")),
    }
    screens = [
        {
            "annotator_id": "x",
            "task1_pred": {system: marks for system, (_, marks) in own.items()},
            "task2_pred": {system: score for system, (score, _) in own.items()},
        }
        for own in (ratings, {"below": (90, errors())})
    ]
    gold = scoring.read_gold("error_free", file(item(0, screens=screens)))
    assert gold.assessments.score.tolist() == [1, 0, 0, 0, 0, 1]
    assert gold.values.ravel().tolist() == [1, 0.5, 0, 0, 0]


@pytest.mark.parametrize(
    "lines",
    [
        ["system,segment,error_free", "B,1,TRUE", "A,0,true", "A,1,false", "B,0,False"],
        ["segment;system;prediction", "0;A;1", "1;A;0", "0;B;0,0", "1;B;1,0"],
        ["A\tOK", "A\tBAD", "B\tBAD", "B\tOK"],
        [
            f'{{"system": "{system}", "segment": {segment}, "error_free": {word}}}'
            for system, words in (("A", ("true", "false")), ("B", ("false", "true")))
            for segment, word in enumerate(words)
        ],
    ],
)
def test_tables_give_one_for_an_error_free_translation(lines):
    assert read(*lines) == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("error_free", "0.7", "line 5: .*'0.7' is a score: apply your threshold"),
        ("error_free", "NOT", "line 5: .*'NOT' is not a verdict"),
        ("has_error", "1", "the column 'has_error' may say the opposite"),
    ],
)
def test_what_could_be_misread_is_refused(name, value, cause):
    with pytest.raises(ScoringError, match=cause):
        read(f"system,segment,{name}", "A,0,1", "A,1,0", "B,0,1", f"B,1,{value}")


def test_a_table_of_gold_may_repeat_and_leave_out_translations():
    rows = ["annotator,system,segment,error_free", "x,A,0,true", "y,A,0,false", "x,B,1,true"]
    gold = scoring.read_gold("error_free", file(*rows, "x,B,0,None"), manifest=MANIFEST)
    assert np.array_equal(gold.values, [[0.5, np.nan], [np.nan, 1]], equal_nan=True)
    assert len(gold.assessments) == 3


def test_a_system_that_gold_spells_in_two_ways_gets_a_warning():
    gold = scoring.read_gold("error_free", file("system,segment,label", "sysA,0,1", "SYSA,1,0"))
    assert "'sysA' and 'SYSA' count as two systems" in gold.notes[0]


def test_gold_that_lost_its_system_column_is_told_so():
    with pytest.raises(ScoringError, match=r"line 3: .* in a column 'system' or 'annotator'"):
        scoring.read_gold(
            "error_free", scoring.File("gold.csv", b"segment,error_free\n0,true\n0,false\n")
        )


def test_a_gold_row_without_its_pair_is_refused_at_its_line():
    rows = b"pair,segment,error_free\nen-de,0,true\n,1,false\nen-de,2,false\n"
    with pytest.raises(ScoringError, match="line 3: the language pair is empty"):
        scoring.read_gold("error_free", scoring.File("gold.csv", rows))
