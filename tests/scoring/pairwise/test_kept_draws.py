"""Draws that are kept between boards save work and change no result."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import scoring
from scoring.kinds.metrics.pairwise import flipped
from scoring.ranking.kept_draws import KeptDraws
from tests.scoring.pairwise.test_boards import PAIRWISE, WMT26, make_campaign, name_items

PAIRS = ("deu_Latn", "zho_Hans")
NAMES = ["entry-0", "entry-1", "entry-2", "copy"]
COUPLES = list(combinations(NAMES, 2))


def compare(pairs, settings, kept=None, couples=COUPLES, gold_seed=0):
    golds, entries = {}, {name: {} for name in NAMES}
    for pair in pairs:
        seed = PAIRS.index(pair)
        golds[pair] = name_items(make_campaign(seed + gold_seed, screens=True)[0], pair)
        own = make_campaign(seed, screens=True)[1]
        for name in NAMES:
            entries[name][pair] = own.get(name, own["entry-0"])
    sets = [scoring.RankedSet.from_gold(pair, golds[pair], settings) for pair in pairs]
    ranking = scoring.Ranking.over_pairs(sets) if sets[1:] else scoring.Ranking.of_pair(*sets)
    return scoring.compare_entries(
        ranking, golds, entries, intervals=NAMES, couples=couples, kept=kept
    )


@pytest.mark.parametrize("most_bytes", [1000, 10**6])
def test_no_result_depends_on_what_was_kept(most_bytes):
    kept, reversed_couples = KeptDraws(most_bytes), [couple[::-1] for couple in COUPLES[:2]]
    for settings in (
        WMT26,
        replace(WMT26, primary="pa_alpha"),
        replace(WMT26, seed=5, resamples=20),
        replace(WMT26, permutations=40),
        PAIRWISE,
        replace(PAIRWISE, protocol="wmt24", primary=""),
    ):
        for pairs, options in (
            (PAIRS[1:], {"couples": reversed_couples}),
            (PAIRS, {}),
            (PAIRS[1:], {"gold_seed": 7}),
        ):
            assert compare(pairs, settings, kept, **options) == compare(pairs, settings, **options)


def test_the_overall_board_and_the_terms_reuse_the_draws_of_each_pair(monkeypatch):
    calls, kept = Counter(), KeptDraws(10**6)

    def count(name):
        original = getattr(flipped, name)
        monkeypatch.setattr(flipped, name, lambda *a: calls.update([name]) or original(*a))

    count("swap_flipped")
    count("resample_flipped")
    for pair in PAIRS:
        compare([pair], WMT26, kept)
    compare(PAIRS, WMT26, kept)
    compare(PAIRS[1:], replace(WMT26, primary="spa"), kept)
    assert calls == {"swap_flipped": 2, "resample_flipped": 2}


def test_the_least_recently_used_rows_go_first():
    kept, computed = KeptDraws(most_bytes=2 * 8), []

    def find(*keys):
        def compute(places):
            computed.extend(keys[place] for place in places)
            return np.array([[float(keys[place])] for place in places])

        return kept.find(keys, compute).ravel().tolist()

    assert [find(1, 2), find(1), find(3), find(2, 1, 3)] == [[1, 2], [1], [3], [2, 1, 3]]
    assert computed == [1, 2, 3, 2]
