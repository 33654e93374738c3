"""The fast figures, resamples and swaps on gold with gaps against their plain definitions."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from scoring import Predictions, Settings, score
from scoring.kinds.metrics import official
from scoring.kinds.significance import Sample
from scoring.ranking.model import make_scorer
from scoring.significance import blocks
from tests.scoring import definitions
from tests.scoring.kernels.plain import all_couples, make_metrics
from tests.scoring.pairwise import plain
from tests.scoring.pairwise.plain import FIGURES
from tests.scoring.synthetic import campaign

PERMUTATIONS = 70
SETTINGS = Settings("metrics", coverage="pairwise", ratings="raw", permutations=PERMUTATIONS)


class Case:
    """Five entries: two noisy ones, a shuffled copy, one with an outlier and a constant."""

    def __init__(self, segments, step, share=0.59, screens=False, systems=5):
        truth, self.metrics = make_metrics(segments, step, systems=systems)
        self.gold = plain.make_gold(truth, share=share, screens=screens)
        self.values, self.differences = self.gold.values, None
        if ratings := self.gold.assessments:
            self.values = plain.average(ratings.cell, ratings.score, truth.shape)
            rows = ratings.cell, ratings.screen, ratings.score
            self.differences = plain.list_screen_differences(*rows, truth.shape)
        outlier = self.metrics[3]
        outlier[np.flatnonzero(~np.isnan(self.values[:, 2]))[0], 2] = 1e6
        self.entries = [Predictions(own) for own in self.metrics]
        self.scorer = make_scorer(self.gold, SETTINGS)

    def figure(self, name, metric, picks=None):
        picks = np.arange(metric.shape[1]) if picks is None else picks
        differences = self.differences and [self.differences[pick] for pick in picks]
        return plain.figure(
            name, self.values[:, picks], metric[:, picks], PERMUTATIONS, differences
        )

    def lead(self, name, a, b, mask):
        a, b = (plain.standardise(self.values, self.metrics[side]) for side in (a, b))
        return self.figure(name, np.where(mask, b, a)) - self.figure(name, np.where(mask, a, b))


CASES = {
    "ties": lambda: Case(14, 1.7),
    "screens": lambda: Case(20, 0.1, screens=True),
    "systems that share nothing": lambda: Case(12, 1, share=0.15, systems=6),
    "more than a run of segments": lambda: Case(130, None, share=0.9, systems=3),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return CASES[request.param]()


def test_figures_follow_the_definitions(case):
    for metric, entry in zip(case.metrics, case.entries, strict=True):
        found = case.scorer.score(entry).figures
        wanted = {name: case.figure(name, metric) for name in FIGURES}
        assert {name: found[name] for name in FIGURES} == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("name", FIGURES)
def test_a_resample_is_the_figure_on_the_picked_segments(case, name):
    picks = blocks.draw_picks(4, 0, 0, case.values.shape[1])
    found = case.scorer.resampler(name, case.entries)(picks)
    for metric, own in zip(case.metrics, found, strict=True):
        wanted = [case.figure(name, metric, draw) for draw in picks[:3]]
        # Resamples are rounded to a share of the scores' range, which the outlier makes wide.
        assert own[:3] == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("by_cell", [False, True])
@pytest.mark.parametrize("name", [name for name in FIGURES if name != "acc_eq"])
def test_swaps_follow_the_definitions(case, name, by_cell):
    shape = case.values.shape if by_cell else case.values.shape[1:]
    coins, couples = blocks.draw_swaps(4, 0, 0, shape)[..., :3], all_couples(5)
    prepare = case.scorer.cell_swapper if by_cell else case.scorer.swapper
    found = prepare(name, case.entries, couples)(coins)
    for (a, b), leads in zip(couples, found, strict=True):
        wanted = [case.lead(name, a, b, mask) for mask in np.moveaxis(coins, -1, 0)]
        assert leads == pytest.approx(wanted, abs=1e-6), (a, b)


def test_acc_eq_swaps_each_segments_verdicts(case):
    coins, couples = blocks.draw_swaps(4, 0, 0, case.values.shape[1:]), all_couples(5)
    shares = [plain.segment_shares(case.values, metric) for metric in case.metrics]
    found = case.scorer.swapper("acc_eq", case.entries, couples)(coins)
    for (a, b), leads in zip(couples, found, strict=True):
        wanted = np.nanmean((shares[a] - shares[b]) * (1 - 2.0 * coins.T), axis=1)
        assert leads == pytest.approx(wanted, abs=1e-12)


def test_the_official_test_gives_each_verdict_a_coin_and_its_segments_weight():
    case = Case(14, 0.1)
    leads = official.swap_figure(Sample(case.scorer, case.entries, 0), "acc_eq", all_couples(2))
    a, b = (case.figure("acc_eq", metric) for metric in case.metrics[:2])
    assert leads.observed == pytest.approx([a - b])
    # Where the two differ, a verdict adds plus or minus its weight.
    one, other = (case.scorer.judge_verdicts(entry) for entry in case.entries[:2])
    variance = sum((x != y).sum() / size**2 for (x, size), (y, _) in zip(one, other, strict=True))
    drawn = np.concatenate([leads.draw(block)[0] for block in range(100)])
    assert abs(drawn.mean()) < 0.1 * np.sqrt(variance)
    assert drawn.var() == pytest.approx(variance, rel=0.15)


@pytest.mark.parametrize("name", ["pa", "system_pearson"])
def test_a_coin_a_system_exchanges_its_scores_against_every_other(case, name):
    gold, shared = case.values, plain.list_shared(case.values)
    coins = blocks.draw_coins(4, (4,), 0, gold.shape[:1])
    means = [plain.system_means(gold, metric) for metric in case.metrics[:2]]
    a, b = ((x - m.mean()) / m.std() for x, m in zip(case.metrics, means, strict=False))
    given = Predictions(None, means[1])
    # Given scores are those of a metric that gives each system one score throughout.
    flat = np.broadcast_to(definitions.standardised(means[1])[:, None], gold.shape)
    for second, entry in ((b, case.entries[1]), (flat, given)):
        swap = case.scorer.system_swapper(name, [case.entries[0], entry], all_couples(2))
        wanted = [
            case.figure(name, np.where(mask, second, a))
            - case.figure(name, np.where(mask, a, second))
            for mask in coins.T[..., None]
        ]
        assert swap(coins)[0] == pytest.approx(wanted, abs=1e-9)
    agreeing = plain.signs(gold, shared) == plain.signs(flat, shared)
    assert case.scorer.score(given).figures["pa"] == pytest.approx(agreeing.mean())


def test_given_system_scores_stay_fixed_in_a_resample(case):
    given = np.arange(len(case.values)) % 3 * 1.5
    picks = blocks.draw_picks(4, 0, 0, case.values.shape[1])
    flat = np.broadcast_to(given[:, None], case.values.shape)
    for name in ("pa", "system_pearson"):
        found = case.scorer.resampler(name, [Predictions(None, given), case.entries[0]])(picks)
        for own, metric in zip(found, (flat, case.metrics[0]), strict=True):
            assert own == pytest.approx([case.figure(name, metric, p) for p in picks], abs=1e-6)


@pytest.mark.parametrize("name", FIGURES)
def test_leads_and_resamples_depend_on_their_own_entries_alone(name):
    # More entries than a vector has lanes, and one that needs 64-bit sums.
    truth, made = campaign("metrics", segments=40, noise=np.linspace(0.1, 3, 19), step=0.5)
    gold, entries = plain.make_gold(truth.values), list(made.values())
    entries[2].values[~np.isnan(gold.values[:, 3]), 3] *= 1e7
    scorer, couples = make_scorer(gold, SETTINGS), all_couples(19)
    coins, picks = blocks.draw_swaps(4, 0, 0, (40,)), blocks.draw_picks(4, 0, 0, 40)
    everyone = scorer.swapper(name, entries, couples)(coins)
    for chosen in ((couples == 17).any(axis=1), (couples == 2).any(axis=1), [0], [170, 40]):
        found = scorer.swapper(name, entries, couples[chosen, ::-1])(coins)
        assert (found == -everyone[chosen]).all()
    drawn = scorer.resampler(name, entries)(picks)
    assert scorer.resampler(name, entries[17:18])(picks)[0] == pytest.approx(drawn[17], abs=1e-14)


def test_standardised_ratings_give_pdp_their_own_differences():
    case = Case(20, 0.1, screens=True)
    ratings, metric = case.gold.assessments, case.metrics[0]
    rows = ratings.cell, ratings.screen, ratings.standardised
    found = score(case.gold, case.entries[0], replace(SETTINGS, ratings="standardised")).figures
    differences = plain.list_screen_differences(*rows, metric.shape)
    assert found["pdp"] == pytest.approx(plain.pdp(metric, differences))
    assert found["spa"] == pytest.approx(
        plain.figure("spa", case.gold.values, metric, PERMUTATIONS)
    )


def test_stability_skips_the_pairs_and_subsets_without_shared_segments():
    case = CASES["systems that share nothing"]()
    assert case.scorer.summary.skipped_pairs
    rows, metrics = range(len(case.values)), case.metrics[:4]
    whole = [case.figure("spa", metric) for metric in metrics]
    wanted = [
        definitions.correlation(
            stats.pearsonr,
            [plain.figure("spa", case.values[own], m[own], PERMUTATIONS) for m in metrics],
            whole,
        )
        for own in map(list, combinations(rows, 3))
        if plain.list_shared(case.values[own])
    ]
    assert case.scorer.stability(case.entries[:4]).by_value["spa"][3] == pytest.approx(
        np.mean(wanted)
    )
