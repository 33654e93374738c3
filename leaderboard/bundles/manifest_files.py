"""Reading language pairs from a manifest or a test-set file, without a site."""

from collections.abc import Callable
from functools import cached_property

import scoring


class ManifestFile:
    """A file whose rows state their pairs is parsed once for all of them.

    `open_file` gives the file, which is not kept in memory. With `texts`, its translations are.
    """

    def __init__(
        self,
        kind: str,
        open_file: Callable[[], scoring.File],
        limits: scoring.Limits,
        texts: bool = False,
    ) -> None:
        self._kind, self._open, self._limits, self._texts = kind, open_file, limits, texts

    def read(self, pair: str) -> scoring.PairInputs:
        """`pair` may be empty where the file has only one. Raises ScoringError."""
        if pair and (stated := self._stated.get(scoring.pair_key(pair))):
            return stated
        # The names in an archive may tell the pair. If nothing does, the reader says why.
        kind, file, limits, named = self._kind, self._open(), self._limits, pair or None
        manifest = scoring.read_manifest(kind, file, pair=named, limits=limits)
        documents = scoring.find_documents(file, manifest, pair=named, limits=limits)
        if not self._texts:
            return scoring.PairInputs(manifest, documents)
        texts = scoring.read_texts(kind, file, manifest, pair=named, limits=limits)
        return scoring.PairInputs(manifest, documents, texts)

    @cached_property
    def _stated(self) -> dict[str, scoring.PairInputs]:
        file = self._open()
        try:
            found = scoring.read_test_sets(self._kind, file, texts=self._texts, limits=self._limits)
        except scoring.ScoringError:
            # The fault may lie with a pair that nobody asks for.
            return {}
        return {scoring.pair_key(pair): part for pair, part in found.items()}
