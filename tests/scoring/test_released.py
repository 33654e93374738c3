"""What release 0.1.0 gave and offered. Its values were computed by its own code."""

import json
from importlib import import_module
from pathlib import Path

import pytest

import scoring
from tests.scoring.released_boards import CASES, compute

RELEASED = json.loads(Path(__file__).with_name("released_boards.json").read_text())

NAMES = {
    "arrays": "evaluate_arrays score_arrays",
    "data": "File Gold Limits Manifest ModelSize Predictions Reading Shape Target",
    "errors": "Problem ScoringError",
    "evaluate": "FIGURES Board GoldSummary Part Scores Settings diagnose evaluate evaluate_overall "
    "format_p rank rank_overall score signature summarise_gold",
    "figures": "FIGURES Figure",
    "kinds": "KINDS Kind get_kind",
    "ranking": "format_p rank rank_overall",
    "reading": "describe_format group_entries manifest_from_inputs names_pair pair_key read_gold "
    "read_manifest read_predictions sample_file stated_pairs unpack_archive write_manifest",
    "results": "Board Confusion GoldSummary PairPValues Row Scatter Scores",
    "settings": "Settings",
}


def assert_holds(found, released, path):
    """`scores` may have gained figures. The last bits of a float vary with the processor."""
    if isinstance(released, dict):
        assert path.endswith("scores") or found.keys() == released.keys(), path
        for key, value in released.items():
            assert_holds(found[key], value, f"{path}/{key}")
    elif isinstance(released, list):
        for own, value in zip(found, released, strict=True):
            assert_holds(own, value, path)
    elif isinstance(released, float):
        assert found == pytest.approx(released, rel=1e-12, abs=1e-15), path
    else:
        assert found == released, path


@pytest.mark.parametrize("case", CASES)
def test_a_board_has_the_released_figures_p_values_signature_and_keys(case):
    found, released = compute(case), RELEASED[case]
    if "acc_eq" in case:
        # It had no test.
        found |= {key: released[key] for key in ("test", "notes", "p_values")}
        found["entries"] = [row | {"cluster": None} for row in found["entries"]]
    for row in found["entries"]:
        row["notes"] = [note for note in row["notes"] if "is negative" not in note]
    assert_holds(found, released, case)


@pytest.mark.parametrize("module", NAMES)
def test_released_names_are_in_the_modules_that_held_them(module):
    for name in NAMES[module].split():
        assert name in scoring.__all__
        assert getattr(import_module(f"scoring.{module}"), name) is getattr(scoring, name)


def test_kinds_keep_their_shapes_figures_and_tests():
    assert {name: kind.shape for name, kind in scoring.KINDS.items()}.items() >= {
        "sentence": scoring.Shape(),
        "ced": scoring.Shape(labels=True),
        "word": scoring.Shape(True, True),
        "metrics": scoring.Shape(per_system=True),
    }.items()
    kind = scoring.get_kind("metrics")
    assert kind.figures[:5] == ("spa", "pa", "pa_alpha", "system_pearson", "acc_eq")
    assert (kind.label, kind.tests["spa"].name) == ("Metric meta-evaluation", "PERM-BOTH")
    own = scoring.Kind("own", "Own", kind.shape, kind.scorer, {"pa": kind.tests["pa"]})
    assert (own.figures, own in {own}) == (("pa",), True)
