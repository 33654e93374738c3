"""Weighted means and protocols as the primary."""

import pytest

from scoring import FIGURES, KINDS, ScoringError, Settings, figure_value, get_figure, score_arrays


@pytest.mark.parametrize(
    ("written", "spelt"),
    [
        (" 2 * spa + 1*acc_eq", "2*spa+acc_eq"),
        ("0.5*pdp+.5*spa", "pdp+spa"),
        ("0.70*spa+10.0*pa", "0.7*spa+10*pa"),
        ("3*spa", "spa"),
    ],
)
def test_a_primary_is_respelt(written, spelt):
    assert Settings("metrics", written).primary == spelt


@pytest.mark.parametrize(
    ("kind", "primary", "cause"),
    [
        ("metrics", "spa+", "such as 2"),
        ("metrics", "spa-pa", "such as 2"),
        ("metrics", "-1*spa+pa", "such as 2"),
        ("metrics", "1e999*spa+pa", "such as 2"),
        ("metrics", "0*spa+pa", "above 0"),
        ("metrics", "spa+spa", "twice"),
        ("metrics", "spa+spa_error", "'spa_error' is not a figure of a metrics task"),
        ("sentence", "pearson+mae", "higher is better for pearson, and lower for mae"),
    ],
)
def test_a_wrong_mean_is_refused_with_the_cause(kind, primary, cause):
    with pytest.raises(ScoringError, match=cause):
        Settings(kind, primary)


def test_a_mean_has_a_label_an_explanation_and_a_direction():
    figure = get_figure("2*spa+acc_eq")
    assert figure.label == "2 × SPA + Segment accuracy"
    assert "SPA (weight 0.667) and Segment accuracy (weight 0.333)" in figure.description
    assert (figure.higher_is_better, get_figure("mae+rmse").higher_is_better) == (True, False)


def test_a_mean_is_not_rescaled_and_needs_all_of_its_figures():
    figures = {"pa": 0.9, "system_pearson": -0.6, "segment_pearson": 0.2, "acc_eq": 0.5}
    assert figure_value("2*pa+system_pearson", figures) == pytest.approx(0.4)
    assert figure_value("wmt23+pa", figures) == pytest.approx((2.2 / 4 + 0.9) / 2)
    assert figure_value("spa+pa", figures) is None


def test_a_protocol_gives_the_primary_unless_one_is_given():
    found = {
        name: Settings("metrics", protocol=name).primary for name in KINDS["metrics"].protocols
    }
    assert found == {
        "wmt23": "wmt23",
        "wmt24": "spa+acc_eq",
        "wmt25": "spa+acc_eq",
        "wmt26": "pdp+spa",
    }
    assert Settings("metrics", "pdp", protocol="wmt24").primary == "pdp"


def test_every_figure_that_ranks_is_described():
    for kind in KINDS.values():
        assert set(kind.figures) <= {figure.name for figure in kind.columns} <= FIGURES.keys()


@pytest.mark.parametrize(
    ("kind", "gold", "errors"),
    [("sentence", [3, 2, 1], [0, 5, 10]), ("metrics", [[3, 1], [2, 0]], [[0, 10], [5, 15]])],
)
def test_a_lower_is_better_metric_is_scored_as_it_is_with_a_note(kind, gold, errors):
    scores = score_arrays(kind, gold, errors)
    assert min(scores.figures.values()) == pytest.approx(-1)
    assert "higher must mean better" in scores.notes[0]
    assert score_arrays(kind, gold, gold).notes == ()
