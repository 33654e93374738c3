"""Keeping the draws of costly figures, so that boards which share a test set compute them once.

A pair's board, its terms and a board over several pairs all need the same draws of the same
entries. What is kept only saves time: results are the same with or without it.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scoring.data import Floats
from scoring.kernels import DRAWS
from scoring.kinds.significance import Sample
from scoring.ranking.model import RankedSet
from scoring.significance.blocks import Couples, Leads, Steps, block_count, draw_picks, run_blocks


class KeptDraws:
    """Rows of draws by key. Past `most_bytes`, the least recently used go. For one thread."""

    def __init__(self, most_bytes: int) -> None:
        self._rows: OrderedDict[Hashable, Floats] = OrderedDict()
        self._free_bytes = most_bytes

    def find(self, keys: Sequence[Hashable], compute: Callable[[list[int]], Floats]) -> Floats:
        """Give a row for each key. `compute` gets the places of those that are not kept."""
        rows = {key: self._rows[key] for key in keys if key in self._rows}
        if missing := {key: place for place, key in enumerate(keys) if key not in rows}:
            # Copies, so that a row which goes frees its memory.
            rows.update(zip(missing, map(np.copy, compute(list(missing.values()))), strict=True))
        for key, row in rows.items():
            self._free_bytes -= 0 if self._rows.pop(key, None) is not None else row.nbytes
            self._rows[key] = row
        while self._free_bytes < 0:
            self._free_bytes += self._rows.popitem(last=False)[1].nbytes
        return np.array([rows[key] for key in keys])


class FigureDraws:
    """One figure's draws for a sample of entries, of which only those not kept are computed."""

    def __init__(
        self, kept: KeptDraws, ranked_set: RankedSet, sample: Sample[Any], figure: str, steps: Steps
    ) -> None:
        self._kept, self._sample, self._figure = kept, sample, figure
        self._settings = settings = replace(ranked_set.settings, primary=figure)
        self._basis = (ranked_set.pair, ranked_set.gold_digest, settings, sample.stream)
        self._digests = [
            hashlib.sha256(sample.scorer.keep(entry).tobytes()).digest() for entry in sample.entries
        ]
        # The caller counts a step for each block when it reads the draws.
        self._steps = Steps(lambda *_: steps.advance(0), 0)

    def resample(self) -> Callable[[int], Floats]:
        """Give block -> each entry's figure on the bootstrap's resamples, (entries, DRAWS)."""
        scorer, seed, stream = self._sample.scorer, self._settings.seed, self._sample.stream

        def compute(missing: list[int]) -> Floats:
            resample = scorer.resampler(self._figure, [self._sample.entries[i] for i in missing])
            segments = scorer.summary.segments
            return self._draw_all(lambda block: resample(draw_picks(seed, stream, block, segments)))

        return _by_block(self._kept.find([(self._basis, own) for own in self._digests], compute))

    def swap(self, swapper: Callable[[Any, str, Couples], Leads], couples: Couples) -> Leads:
        """Give the leads that `swapper` would."""
        ordered = np.array([sorted(couple, key=self._digests.__getitem__) for couple in couples])

        def compute(missing: list[int]) -> Floats:
            leads = swapper(self._sample, self._figure, ordered[missing])
            return np.column_stack([leads.observed, self._draw_all(leads.draw)])

        keys = [(self._basis, swapper, self._digests[a], self._digests[b]) for a, b in ordered]
        rows = self._kept.find(keys, compute)
        rows[ordered[:, 0] != couples[:, 0]] *= -1
        return Leads(rows[:, 0], _by_block(rows[:, 1:]))

    def _draw_all(self, draw: Callable[[int], Floats]) -> Floats:
        whole_blocks = block_count(self._settings.resamples) * DRAWS
        return np.concatenate(list(run_blocks(draw, whole_blocks, self._steps)), axis=1)


def _by_block(rows: Floats) -> Callable[[int], Floats]:
    return lambda block: rows[:, block * DRAWS : (block + 1) * DRAWS]
