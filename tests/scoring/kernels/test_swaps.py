import numpy as np
import pytest

from scoring.kinds.metrics import swaps
from scoring.kinds.metrics.flips import draw_flips
from scoring.significance import blocks
from tests.scoring import definitions
from tests.scoring.kernels.plain import (
    PERMUTATIONS,
    all_couples,
    make_metrics,
    make_sample,
    standardise,
    swap_leads,
)
from tests.scoring.synthetic import campaign

FIGURES = ["spa", "pa_alpha", "pa", "system_pearson", "segment_pearson", "pdp"]


def make_swapper(figure, gold, entries, couples, permutations=PERMUTATIONS):
    if figure in ("spa", "pa_alpha"):
        flips = draw_flips(permutations, gold.shape[1], 4)
        return swaps.swap_flipped(figure, gold, entries, couples, flips)
    if figure in ("pa", "system_pearson"):
        return swaps.swap_means(figure, gold, entries, couples)
    return {"segment_pearson": swaps.swap_pearson, "pdp": swaps.swap_pdp}[figure](
        gold, entries, couples
    )


def assert_leads_follow_the_definition(figure, gold, entries, coins):
    coins[..., 0] = False
    couples = all_couples(len(entries))
    found = make_swapper(figure, gold, entries, couples)(coins)
    for (a, b), leads in zip(couples, found, strict=True):
        wanted = swap_leads(figure, gold, standardise(entries[a]), standardise(entries[b]), coins)
        assert leads == pytest.approx(wanted, abs=1e-6), (a, b)
        assert list(leads - leads[0] >= -1e-12) == list(wanted - wanted[0] >= -1e-12), (a, b)


@pytest.mark.parametrize(("segments", "step"), [(3, 1), (12, 0.1), (12, 1.7), (101, None)])
@pytest.mark.parametrize("figure", FIGURES)
def test_swapped_cells_follow_the_definition(figure, segments, step):
    gold, entries = make_metrics(segments, step)
    coins = blocks.draw_swaps(4, 0, 0, gold.shape)
    assert_leads_follow_the_definition(figure, gold, entries, coins)


@pytest.mark.parametrize("figure", [figure for figure in FIGURES if figure != "pdp"])
def test_swapped_segments_follow_the_definition(figure):
    gold, entries = make_metrics(20, 1.7)
    assert_leads_follow_the_definition(figure, gold, entries, blocks.draw_coins(4, (2,), 0, (20,)))


@pytest.mark.parametrize("segments", [200, 1000])
def test_swapped_sums_of_long_test_sets_keep_their_ties_and_do_not_overflow(segments):
    gold, (tied, _, shuffled, *_) = make_metrics(segments, 1.7, systems=3)
    # All of the spread in one run of segments, or in one system: the largest sums there can be.
    run, system = np.zeros(tied.shape), np.outer([1, 0, 0], np.ones(segments))
    run[0, :96] = 1
    coins = blocks.draw_swaps(0, 0, 0, tied.shape)
    coins[..., 1] = True
    assert_leads_follow_the_definition("spa", gold, [tied, shuffled, run, system], coins)


@pytest.mark.parametrize("permutations", [1, 16, 530])
def test_far_apart_systems_and_any_number_of_permutations_are_counted_right(permutations):
    gold, entries = make_metrics(60, 0.5)
    offsets = np.array([[0], [9], [9.2], [-9]])
    gold, a, b = gold + offsets, entries[0] + offsets, entries[1] + offsets
    coins = blocks.draw_swaps(0, 0, 0, gold.shape)
    found = make_swapper("spa", gold, [a, b], all_couples(2), permutations)(coins)[0]
    # So many couples are counted by system pair, where those far apart are skipped.
    among_many = make_swapper("spa", gold, [a, b] * 7, all_couples(14), permutations)(coins)[0]
    assert (among_many == found).all()
    a, b, flipped = standardise(a), standardise(b), definitions.flips(permutations, 60)
    for mask, lead in zip(np.moveaxis(coins, -1, 0), found, strict=True):
        sides = np.where(mask, b, a), np.where(mask, a, b)
        own, other = (definitions.system_figure("spa", gold, side, flipped) for side in sides)
        assert lead == pytest.approx(own - other, abs=1e-12)


@pytest.mark.parametrize("figure", FIGURES)
def test_a_lead_depends_on_its_own_couple_alone(figure):
    # More entries than a vector has lanes, and one that needs 64-bit sums.
    gold, made = campaign("metrics", segments=110, noise=np.linspace(0.1, 3, 19), step=0.5)
    entries = [entry.values for entry in made.values()]
    entries[2][0, 3] = 1e7
    coins, couples = blocks.draw_swaps(4, 0, 0, gold.values.shape), all_couples(19)
    everyone = make_swapper(figure, gold.values, entries, couples)(coins)
    for chosen in ((couples == 17).any(axis=1), (couples == 2).any(axis=1), [0], [170, 40]):
        found = make_swapper(figure, gold.values, entries, couples[chosen, ::-1])(coins)
        assert (found == -everyone[chosen]).all()


@pytest.mark.parametrize("figure", ["pa", "system_pearson"])
def test_swapped_system_scores_follow_the_definition(figure):
    gold, _ = make_metrics(3, 1, systems=7)
    tied = np.array([0.1, 0.1, 0.3, 0.7, 0.3, 0.7, 0.1])
    scores = [tied, tied[::-1], 1e150 * gold.mean(axis=1), np.full(7, 0.1)]
    coins, couples = blocks.draw_coins(4, (2,), 0, (7,)), all_couples(4)
    sample = make_sample(gold, scores)
    found = sample.scorer.system_swapper(figure, sample.entries, couples)(coins)
    for (a, b), leads in zip(couples, found, strict=True):
        sides = (standardise(scores[side])[:, None] for side in (a, b))
        assert leads == pytest.approx(swap_leads(figure, gold, *sides, coins[:, None]), abs=1e-9)


def test_threads_respect_the_usual_limit(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert blocks.thread_count() == 1
