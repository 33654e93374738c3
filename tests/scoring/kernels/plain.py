"""Awkward synthetic metrics, and their swaps written plainly."""

from itertools import combinations

import numpy as np
from scipy import stats

from scoring import Gold, Manifest, Predictions, Settings
from scoring.kinds.metrics.scorer import SystemScorer
from scoring.kinds.significance import Sample
from tests.scoring import definitions
from tests.scoring.synthetic import campaign

PERMUTATIONS = 70


def make_metrics(segments, step, systems=4, seed=1):
    """Gold and five entries: two noisy ones, a shuffled copy, one with an outlier, a constant."""
    gold, entries = campaign(
        "metrics", seed, segments=segments, systems=systems, noise=(1, 1), step=step
    )
    first, second = (entry.values for entry in entries.values())
    outlier = second.copy()
    outlier[1, 1] = 1e6
    # The shuffled copy has the first's mean and spread, so its swapped sums tie as well.
    shuffled = np.random.default_rng(0).permuted(first, axis=1)
    return gold.values, [first, second, shuffled, outlier, np.full(first.shape, 0.1)]


def make_sample(gold, entries, stream=0):
    """Entries are arrays like the gold, or else given system-level scores."""
    systems, segments = tuple(f"{row:02}" for row in range(len(gold))), tuple(range(gold.shape[1]))
    settings = Settings("metrics", permutations=PERMUTATIONS)
    scorer = SystemScorer(Gold(Manifest(segments, systems), gold), settings)
    own = [Predictions(each) if each.ndim == 2 else Predictions(None, each) for each in entries]
    return Sample(scorer, own, stream)


def all_couples(count):
    return np.array(list(combinations(range(count), 2)))


def standardise(values):
    return (values - values.mean()) / values.std() if np.ptp(values) else np.zeros(values.shape)


def compute_figure(name, gold, metric, flipped=None):
    if name == "segment_pearson":
        return definitions.correlation(stats.pearsonr, gold.ravel(), metric.ravel())
    if name == "pdp":
        h, m = (np.array([a - b for a, b in combinations(x, 2)]) for x in (gold, metric))
        size = np.sqrt((h * h).sum() * (m * m).sum())
        return (h * m).sum() / size if size > definitions.ZERO else 0.0
    return definitions.system_figure(name, gold, metric, flipped)


def swap_leads(name, gold, a, b, coins):
    """a's lead over b in each draw, once they have exchanged the cells that `coins` marks."""
    flipped = definitions.flips(PERMUTATIONS, gold.shape[1])
    return np.array(
        [
            compute_figure(name, gold, np.where(mask, b, a), flipped)
            - compute_figure(name, gold, np.where(mask, a, b), flipped)
            for mask in np.moveaxis(coins, -1, 0)
        ]
    )
