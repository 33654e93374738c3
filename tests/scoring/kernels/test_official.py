from itertools import combinations

import numpy as np
import pytest

from scoring.kinds.metrics import official
from scoring.kinds.metrics.ties import acc_eq, correct_verdicts
from scoring.significance import blocks
from tests.scoring.kernels.plain import (
    all_couples,
    compute_figure,
    make_metrics,
    make_sample,
    standardise,
    swap_leads,
)

SEED, STREAM, BLOCK = 4, 2**63 + 5, 1


def draw_coins(figure, shape, stream=STREAM):
    """One draw that swaps nothing, and then those of BLOCK."""
    coins = blocks.draw_coins(SEED, official.coin_key(figure, stream), BLOCK, shape)
    return np.concatenate([np.zeros((*shape, 1), bool), coins], axis=-1)


def list_leads(leads):
    return np.column_stack([leads.observed, leads.draw(BLOCK)])


def list_verdicts(scores, epsilon=0):
    gaps = np.array([a - b for a, b in combinations(scores, 2)])
    return np.sign(gaps) * (np.abs(gaps) > epsilon)


def calibrate_verdicts(gold, metric):
    """The metric's verdicts at the smallest of its best thresholds."""
    gaps = sorted({0, *np.abs([a - b for a, b in combinations(metric, 2)]).ravel()})
    best = max(gaps, key=lambda gap: (list_verdicts(metric, gap) == list_verdicts(gold)).sum())
    return list_verdicts(metric, best)


@pytest.mark.parametrize("figure", ["spa", "pa_alpha", "segment_pearson", "pdp"])
def test_segment_level_figures_swap_standardised_cells(figure):
    gold, entries = make_metrics(12, 1.7)
    couples = all_couples(3)
    found = list_leads(official.swap_figure(make_sample(gold, entries, STREAM), figure, couples))
    for (a, b), leads in zip(couples, found, strict=True):
        sides = standardise(entries[a]), standardise(entries[b])
        wanted = swap_leads(figure, gold, *sides, draw_coins(figure, gold.shape))
        assert leads == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_correct_verdicts_are_those_at_the_smallest_best_threshold(seed):
    gold, entries = make_metrics(5, 1.7, seed=seed)
    for metric in [*entries, entries[0] + np.random.default_rng(seed).integers(3, size=(4, 5)) / 8]:
        wanted = calibrate_verdicts(gold, metric) == list_verdicts(gold)
        assert (correct_verdicts(gold, metric) == wanted).all()
        assert acc_eq(gold, metric) == pytest.approx(wanted.mean())


@pytest.mark.parametrize(("segments", "step"), [(3, 1), (32, 1.7), (25, 0.1)])
def test_acc_eq_flips_a_coin_for_each_verdict(segments, step):
    gold, entries = make_metrics(segments, step)
    couples = all_couples(5)
    found = list_leads(official.swap_figure(make_sample(gold, entries, STREAM), "acc_eq", couples))

    truth, verdicts = list_verdicts(gold), [calibrate_verdicts(gold, own) for own in entries]
    generator = blocks.make_generator(SEED, official.coin_key("acc_eq", STREAM), BLOCK)
    words = generator.integers(2**64, size=(16, -(-truth.size // 64)), dtype=np.uint64)
    bits = np.unpackbits(words.astype("<u8").view(np.uint8), 1, truth.size, bitorder="little")
    masks = [np.zeros(truth.shape), *bits.reshape(16, *truth.shape)]
    for (a, b), leads in zip(couples, found, strict=True):
        wanted = [
            (np.where(mask, verdicts[b], verdicts[a]) == truth).mean()
            - (np.where(mask, verdicts[a], verdicts[b]) == truth).mean()
            for mask in masks
        ]
        assert leads == pytest.approx(wanted, abs=1e-12)


@pytest.mark.parametrize("figure", ["pa", "system_pearson"])
def test_system_level_figures_swap_standardised_system_scores(figure):
    gold, entries = make_metrics(4, 2, systems=8)
    scores, couples = [entry.mean(axis=1) for entry in entries[:3]], all_couples(3)
    found = list_leads(official.swap_figure(make_sample(gold, scores, STREAM), figure, couples))
    for (a, b), leads in zip(couples, found, strict=True):
        sides = (standardise(scores[side])[:, None] for side in (a, b))
        wanted = swap_leads(figure, gold, *sides, draw_coins(figure, (8,))[:, None])
        assert leads == pytest.approx(wanted, abs=1e-9)


def test_pooled_pa_standardises_over_all_language_pairs_and_weighs_system_pairs_alike():
    (small, few), (large, many) = make_metrics(4, 2, systems=4), make_metrics(4, 2, systems=7)
    scores = [[x.mean(axis=1) for x in few[:2]], [many[0].mean(axis=1) + 3, many[1].mean(axis=1)]]
    samples = [make_sample(small, scores[0]), make_sample(large, scores[1])]
    found = list_leads(official.swap_pooled_pa(samples, all_couples(2)))

    def pooled(joined):
        own = compute_figure("pa", small, joined[:4, None])
        return (6 * own + 21 * compute_figure("pa", large, joined[4:, None])) / 27

    a, b = (standardise(np.concatenate(own)) for own in zip(*scores, strict=True))
    masks = draw_coins("pa", (11,), stream=0).T
    wanted = [pooled(np.where(mask, b, a)) - pooled(np.where(mask, a, b)) for mask in masks]
    assert found[0] == pytest.approx(wanted, abs=1e-12)


def test_figures_and_language_pairs_draw_apart():
    terms = [("spa", 0), ("spa", 1), ("segment_pearson", 0)]
    for a, b in combinations([draw_coins(f, (200,), stream)[:, 1:] for f, stream in terms], 2):
        assert 0.45 < (a == b).mean() < 0.55
