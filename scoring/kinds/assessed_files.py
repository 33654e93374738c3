"""What the readers of the kinds with single assessments share."""

from collections.abc import Callable, Sequence

import numpy as np

from scoring.data import File, Target
from scoring.formats import alignment, gold, ratings, samples
from scoring.formats.names import quote
from scoring.formats.problems import Ints, Problems
from scoring.formats.tables.columns import normal
from scoring.formats.tables.rows import Rows


def keep_assessments(
    rows: Rows, cells: Ints, problems: Problems, notes: list[str]
) -> tuple[Rows, Ints]:
    """Return the rows of gold that rate a translation of the test set, and their cells.

    Raises for a repeated row, unless the file names its annotators.
    """
    if "annotator" not in rows:
        columns = "'annotator'" if "system" in rows else "'system' or 'annotator'"
        mend = f"keep one, or tell them apart in a column {columns}"
        alignment.report_repeats(rows, cells, problems, mend)
    problems.check()
    if "annotator" in rows and not rows.layout.lists_items:
        gold.refuse_restarting_ids(rows, cells, problems)
        ratings.check_repeated_ratings(rows, cells, problems, notes)
    kept = (cells >= 0) & gold.find_rated(rows)
    if not kept.any():
        problems.stop("nothing of the test set is rated in the file")
    rows = rows.take(kept)
    spellings: dict[str, str] = {}
    for name in rows.present("system"):
        if (first := spellings.setdefault(normal(name), name)) != name:
            notes.append(
                f"Warning: {quote(first)} and {quote(name)} count as two systems: check them."
            )
            break
    return rows, cells[kept]


def write_cell_table(
    pair: str, target: Target, names: Sequence[str], fields: Callable[[int], Sequence[object]]
) -> File:
    """Write a sample with a row for each cell that is asked for. `names` head its `fields`."""
    manifest = target.manifest
    rows: list[Sequence[object]] = [
        ("pair", *["system"] * bool(manifest.systems), "segment", *names)
    ]
    for cell in np.flatnonzero(target.asked).tolist():
        system, segment = divmod(cell, len(manifest.segments))
        systems = manifest.systems[system : system + 1]
        rows.append((pair, *systems, manifest.segments[segment], *fields(cell)))
    return samples.write_table(pair, "tsv", rows)
