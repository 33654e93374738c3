"""Reading a language pair's manifest, gold and documents from a bundle."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import scoring
from leaderboard.bundles.contents import Contents
from leaderboard.bundles.problems import Problems
from leaderboard.bundles.schema import FileRef, GoldVersion, PairTable, TaskTable
from leaderboard.bundles.sources.toml_lines import Place


@dataclass(frozen=True)
class ReadTestSet:
    """`manifest` is the pair's own or else its gold's, and None where it has neither.

    `gold` is the current version with its documents, and `documents` the file that gave them,
    unless the gold did. `bare_gold` is the gold as its own file gives it.
    """

    manifest: scoring.Manifest | None = None
    gold: scoring.Gold | None = None
    documents: FileRef | None = None
    bare_gold: scoring.Gold | None = None

    def list_systems(self) -> list[str]:
        """The MT systems that its manifest or its gold names, rated or not."""
        unrated = self.gold.unrated_systems if self.gold else ()
        return [*self.manifest.systems, *unrated] if self.manifest else []

    def build_target(self, exclude_systems: Iterable[str]) -> scoring.Target:
        """What predictions must cover. Whoever has the bundle has its gold, so none is secret."""
        if self.manifest is None:
            raise ValueError("the test set has no manifest")
        unlisted = self.gold.unlisted if self.gold else ()
        return scoring.Target(self.manifest, tuple(exclude_systems), optional=unlisted)


def read_gold_version(
    contents: Contents,
    task: TaskTable,
    version: GoldVersion,
    pair: str,
    manifest: scoring.Manifest | None,
) -> scoring.Gold:
    """A version from before the pair was renamed is read under the name that it had then."""
    return contents.read_gold(task, version.file, version.stated_pair or pair, manifest)


def read_test_set(
    contents: Contents, task: TaskTable, pair: str, table: PairTable, problems: Problems, at: Place
) -> ReadTestSet:
    """Add what is wrong to `problems`. Earlier versions of the gold are not read."""
    manifest, gold, documents, source = None, None, None, table.documents
    if table.manifest:
        ref = FileRef(path=table.manifest)
        with problems.at((*at, "manifest")), contents.refusing_once([ref]):
            manifest = contents.read_manifest(task.kind, ref, pair)
            if source is None and (documents := contents.find_documents(ref, pair, manifest)):
                source = ref
        if manifest is None:
            return ReadTestSet()
    if version := table.current_gold:
        with problems.at((*at, "gold")), contents.refusing_once([version.file]):
            gold = read_gold_version(contents, task, version, pair, manifest)
            manifest = manifest or gold.manifest
    if table.documents:
        with problems.at((*at, "documents")), contents.refusing_once([table.documents]):
            if manifest:
                documents = contents.read_documents(
                    table.documents, table.documents_pair or pair, manifest
                )
            else:
                # It is checked once there is a manifest, and by then it is opened without limits.
                contents.measure(table.documents)
    whole = replace(gold, documents=documents) if gold and documents else gold
    return ReadTestSet(manifest, whole, source, gold)
