"""Link the boards of existing snapshots to their successors, and mend what earlier boards said.

Nothing that a snapshot shows or exports is touched.
"""

from dataclasses import asdict
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F

from leaderboard.standings.boards.snapshot_changes import Edition, compare_editions


def link_boards(snapshot: Any) -> dict[str, Edition]:
    """Until now neither a pair nor its test set could change under a snapshot."""
    ids = dict(snapshot.phase.test_sets.values_list("pair", "pk"))
    named = {board.slug: board for board in snapshot.phase.named_boards.all()}
    boards = list(snapshot.boards.defer("exports"))
    frozen_pairs = [board.pair for board in boards if board.pair in ids]
    editions = {}
    for board in boards:
        slug, board.key, pairs = board.data.get("board"), board.pair, frozen_pairs
        if slug in named:
            board.key, pairs = f"named {named[slug].pk}", named[slug].pairs or pairs
        elif not slug and board.pair in ids:
            board.key, pairs = f"pair {ids[board.pair]}", [board.pair]
        if board.narrowed_to:
            board.key += f"/{ids.get(board.narrowed_to, board.narrowed_to)}"
            pairs = [board.narrowed_to]
        board.test_sets = {str(ids[pair]): pair for pair in pairs if pair in ids}
        board.save(update_fields=["key", "test_sets"])
        label = ", ".join(filter(None, (board.pair, board.narrowed_to)))
        editions[board.key] = Edition(label, board.data, snapshot.names, board.test_sets)
    return editions


def convert(apps: Apps, schema_editor: object) -> None:
    phases = apps.get_model("campaigns", "Phase").objects
    for phase in phases.filter(snapshots__number=1):
        before = None
        for snapshot in phase.snapshots.order_by("number"):
            after = link_boards(snapshot)
            if before is not None:
                snapshot.changes = [asdict(each) for each in compare_editions(before, after)]
                snapshot.save(update_fields=["changes"])
            before = after

    # These named no entries, so they cannot tell a change of gold from a later upload.
    apps.get_model("standings", "Board").objects.update(previous={})
    # The sweep builds again the boards that do not yet say which gold they await.
    awaited = apps.get_model("campaigns", "TestSet").objects.filter(scoring_key="")
    phases.filter(pk__in=awaited.values("phase")).update(revision=F("revision") + 1)
    awaited.update(revision=F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [("standings", "0005_snapshot_changes"), ("campaigns", "0004_rankings")]
    operations = [migrations.RunPython(convert, migrations.RunPython.noop)]
