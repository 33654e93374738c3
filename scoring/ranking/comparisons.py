"""Intervals of chosen entries and p-values of chosen couples under a ranking.

Draws depend on the ranking alone, so a result depends on no entry but the one or two that it is of.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Generic

import numpy as np

from scoring.data import Floats, Gold, Predictions
from scoring.errors import ScoringError
from scoring.kinds.scorer import Scorer
from scoring.kinds.significance import Sample, Test
from scoring.ranking.kept_draws import FigureDraws, KeptDraws
from scoring.ranking.model import Ranking, make_scorer
from scoring.results import Key, Significance
from scoring.significance.blocks import (
    Couples,
    Leads,
    Progress,
    Steps,
    block_count,
    draw_picks,
    run_blocks,
)

# Figures this close are equal but for rounding.
_ROUNDING = 1e-12
# The keys of some leads, with their weights in a ranking.
_Terms = list[tuple[Hashable, float]]


def compare_entries(
    ranking: Ranking,
    golds: Mapping[str, Gold],
    entries: Mapping[Key, Mapping[str, Predictions]],
    *,
    intervals: Iterable[Key] = (),
    couples: Iterable[tuple[Key, Key]] = (),
    progress: Progress | None = None,
    kept: KeptDraws | None = None,
) -> Significance[Key]:
    """Compute the intervals and p-values that are asked for, and no others.

    Args:
        ranking: What the entries are compared by.
        golds: The gold of each of its language pairs.
        entries: Any hashable key -> language pair -> predictions. Only those named are read.
        intervals: The entries whose 95% intervals are wanted.
        couples: The couples whose p-values are wanted, in either order.
        progress: Called as `progress(done, total)` from this thread. It may raise to stop the work.
        kept: Holds the draws of `Ranking.costly_figures` from one call to the next.

    Returns:
        The intervals, and each couple's p-value in both directions. It is empty where the ranking
        has no resamples.

    Raises:
        ScoringError: An entry lacks a pair, or the scores that the primary needs.
    """
    scorers = {each.pair: make_scorer(golds[each.pair], each.settings) for each in ranking.sets}
    steps = Steps(progress, count_steps([ranking]) + 1)
    [found] = Comparer(scorers, entries, couples, steps, kept).compare([ranking], intervals)
    steps.finish()
    return found


def count_steps(rankings: Sequence[Ranking]) -> int:
    """The most steps that `Comparer.compare` takes."""
    bootstraps = 1 + sum(not (each.test.swapper or each.test.formula) for each in rankings[1:])
    swaps = any(each.test.swapper for each in rankings)
    return (bootstraps + swaps) * block_count(rankings[0].settings.resamples)


class Comparer(Generic[Key]):
    """Tests the same couples under rankings that share their test sets, seed and resamples."""

    def __init__(
        self,
        scorers: Mapping[str, Scorer],
        entries: Mapping[Key, Mapping[str, Predictions]],
        couples: Iterable[tuple[Key, Key]],
        steps: Steps,
        kept: KeptDraws | None = None,
    ) -> None:
        self._scorers, self._entries, self._steps, self._kept = scorers, entries, steps, kept
        self._couples = list({frozenset(couple): couple for couple in couples}.values())
        self._keys = list(dict.fromkeys(key for couple in self._couples for key in couple))
        places = {key: place for place, key in enumerate(self._keys)}
        self._indices: Couples = np.array([(places[a], places[b]) for a, b in self._couples])
        self._leads: dict[Hashable, Leads] = {}

    def compare(
        self, rankings: Sequence[Ranking], intervals: Iterable[Key]
    ) -> list[Significance[Key]]:
        """Give each ranking's p-values, and the first one's intervals."""
        main, wanted = rankings[0], list(dict.fromkeys(intervals))
        if not main.settings.resamples:
            return [Significance() for _ in rankings]
        reads_bootstrap = not (main.test.swapper or main.test.formula)
        keys = list(dict.fromkeys([*self._keys, *wanted])) if reads_bootstrap else wanted
        draws = self._bootstrap(main, keys)
        bounds = dict(zip(keys, np.percentile(draws, [2.5, 97.5], axis=1).T.tolist(), strict=True))
        p_values = self._test(rankings, draws) if self._couples else [{} for _ in rankings]
        found = {key: (bounds[key][0], bounds[key][1]) for key in wanted}
        return [Significance(found, p_values[0]), *(Significance({}, p) for p in p_values[1:])]

    def _test(
        self, rankings: Sequence[Ranking], draws: Floats
    ) -> list[dict[tuple[Key, Key], float]]:
        """`draws` are the first ranking's bootstrap, with the couples' entries first."""
        swapped = iter(self._swap([each for each in rankings if each.test.swapper]))
        tables = []
        for ranking in rankings:
            if ranking.test.swapper:
                both = next(swapped)
            elif ranking.test.formula:
                both = self._apply_formula(ranking, ranking.test.formula)
            else:
                own = draws if ranking is rankings[0] else self._bootstrap(ranking, self._keys)
                both = self._count_bootstrap(ranking, own)
            table = {}
            for (a, b), (forward, backward) in zip(self._couples, both.tolist(), strict=True):
                table[a, b], table[b, a] = forward, backward
            tables.append(table)
        return tables

    def _predictions(self, pair: str, keys: Sequence[Key]) -> list[Predictions]:
        for key in keys:
            if pair not in self._entries[key]:
                raise ScoringError(f"the entry {key!r} has no predictions for {pair}")
        return [self._entries[key][pair] for key in keys]

    def _system_counts(self, ranking: Ranking) -> tuple[list[int], list[int]]:
        """Each test set's number of MT systems, and of their pairs that are skipped."""
        used = [self._scorers[pair].summary for pair in ranking.pairs]
        return [len(each.systems) for each in used], [each.skipped_pairs for each in used]

    def _bootstrap(self, ranking: Ranking, keys: Sequence[Key]) -> Floats:
        """The primary on each resample, the same ones for every entry: (entries, resamples)."""
        settings, system_counts = ranking.settings, self._system_counts(ranking)
        if not keys:
            return np.empty((0, settings.resamples))
        figures = dict.fromkeys(each.figure for each in ranking.figure.weights)
        sets = []
        for pair, stream in zip(ranking.pairs, self._resample_streams(ranking), strict=True):
            sample = Sample(self._scorers[pair], self._predictions(pair, keys), stream)
            resamplers, recalled = {}, {}
            for figure in figures:
                if draws := self._recall(ranking, pair, sample, figure):
                    recalled[figure] = draws.resample()
                else:
                    resamplers[figure] = sample.scorer.resampler(figure, sample.entries)
            sets.append((stream, sample.scorer.summary.segments, resamplers, recalled))
            self._steps.advance(0)

        def work(block: int) -> Floats:
            pairs = []
            for stream, segments, resamplers, recalled in sets:
                picks = draw_picks(settings.seed, stream, block, segments)
                pairs.append({figure: resample(picks) for figure, resample in resamplers.items()})
                pairs[-1] |= {figure: draw(block) for figure, draw in recalled.items()}
            return ranking.figure.combine(pairs, *system_counts)

        return np.concatenate(list(run_blocks(work, settings.resamples, self._steps)), axis=1)

    def _resample_streams(self, ranking: Ranking) -> Sequence[int]:
        if not ranking.test.shares_resamples:
            return range(len(ranking.sets))
        # Not the signature's digest, which a split's secret changes.
        labels = ((self._scorers[pair].gold + 0.0).astype("<f8") for pair in ranking.pairs)
        return _number_streams([hashlib.sha256(own.tobytes()).hexdigest() for own in labels])

    def _recall(
        self, ranking: Ranking, pair: str, sample: Sample[Scorer], figure: str
    ) -> FigureDraws | None:
        """The figure's draws, if they are among those that are kept."""
        if self._kept is None or figure not in ranking.costly_figures:
            return None
        ranked_set = ranking.sets[ranking.pairs.index(pair)]
        return FigureDraws(self._kept, ranked_set, sample, figure, self._steps)

    def _count_bootstrap(self, ranking: Ranking, draws: Floats) -> Floats:
        """The share of resamples in which the first is not better, and the second: (couples, 2)."""
        signed = draws if ranking.figure.higher_is_better else -draws
        slack = _ROUNDING * np.maximum(1, abs(signed))
        return np.array(
            [
                [(signed[a] - signed[b] <= slack[a]).mean() for a, b in (couple, couple[::-1])]
                for couple in self._indices.tolist()
            ]
        )

    def _apply_formula(
        self, ranking: Ranking, formula: Callable[[Floats, Sequence[Floats], Couples], Floats]
    ) -> Floats:
        scorer = self._scorers[ranking.pair]
        values = [scorer.keep(entry) for entry in self._predictions(ranking.pair, self._keys)]
        return formula(scorer.gold, values, self._indices)

    def _swap(self, rankings: Sequence[Ranking]) -> list[Floats]:
        """The share of draws that reach the observed lead, either way: (couples, 2) a ranking."""
        if not rankings:
            return []
        tests = [ranking.test for ranking in rankings]
        weighted = [self._weigh_terms(ranking) for ranking in rankings]

        def find_excess(test: Test, terms: _Terms, drawn: Mapping[Hashable, Floats]) -> Floats:
            observed = {key: self._leads[key].observed[:, None] for key, _ in terms}
            if not test.two_sided:
                return np.sum([w * (drawn[key] - observed[key]) for key, w in terms], axis=0)
            lead, seen = (
                np.sum([w * own[key] for key, w in terms], 0) for own in (drawn, observed)
            )
            return abs(lead) - abs(seen)

        def work(block: int) -> Floats:
            drawn = {key: leads.draw(block) for key, leads in self._leads.items()}
            return np.array(
                [find_excess(*each, drawn) for each in zip(tests, weighted, strict=True)]
            )

        resamples = rankings[0].settings.resamples
        reached = np.zeros((len(rankings), len(self._couples), 2))
        for excess in run_blocks(work, resamples, self._steps):
            reached[..., 0] += (excess >= -_ROUNDING).sum(axis=2)
            reached[..., 1] += (excess <= _ROUNDING).sum(axis=2)
        return [
            ((own[:, [0, 0]] if test.two_sided else own) + test.counts_observed)
            / (resamples + test.counts_observed)
            for test, own in zip(tests, reached, strict=True)
        ]

    def _weigh_terms(self, ranking: Ranking) -> _Terms:
        """Prepare the leads of a ranking's terms, each once, and give their keys and weights."""
        test, sign = ranking.test, 1 if ranking.figure.higher_is_better else -1
        assert test.swapper
        samples = {
            pair: Sample(self._scorers[pair], self._predictions(pair, self._keys), stream)
            for pair, stream in zip(ranking.pairs, _streams(ranking), strict=True)
        }
        terms: _Terms = []
        for part in ranking.figure.weights:
            key: Hashable
            if part.pooled and test.pooled_swapper and len(samples) > 1:
                key = (test.name, part.figure, ranking.pairs)
                if key not in self._leads:
                    self._leads[key] = test.pooled_swapper(list(samples.values()), self._indices)
                terms.append((key, sign * part.weight))
                continue
            shares = part.shares(*self._system_counts(ranking))
            for (pair, sample), share in zip(samples.items(), shares, strict=True):
                key = (test.name, part.figure, pair, sample.stream)
                if key not in self._leads:
                    draws = self._recall(ranking, pair, sample, part.figure)
                    self._leads[key] = (
                        draws.swap(test.swapper, self._indices)
                        if draws
                        else test.swapper(sample, part.figure, self._indices)
                    )
                terms.append((key, sign * share))
                self._steps.advance(0)
        return terms


def _streams(ranking: Ranking) -> list[int]:
    """A number for each test set that keeps its draws apart from the others'."""
    if not ranking.test.streams_by_gold:
        return list(range(len(ranking.sets)))
    return _number_streams([each.gold_digest for each in ranking.sets])


def _number_streams(digests: Sequence[str]) -> list[int]:
    # Two test sets may have the same gold.
    return [int(f"{digests[:i].count(own):x}{own}", 16) for i, own in enumerate(digests)]
