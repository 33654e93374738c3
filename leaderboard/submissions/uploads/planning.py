"""What an upload that fits would do for its team. "Check only" says it, and Upload does it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import scoring
from leaderboard.core.errors import Refusal
from leaderboard.core.times import format_time
from leaderboard.submissions.eligibility import (
    LATEST_FIRST,
    can_rank,
    lacks_primary,
    select_ranked,
    slot_of,
)
from leaderboard.submissions.findings import annotate_values_digest
from leaderboard.submissions.models import Entry, Submission
from leaderboard.submissions.selectors import explain_lacking_primary
from leaderboard.submissions.uploads.checks import Checked
from leaderboard.submissions.uploads.limits import require_open, require_uploads_left
from leaderboard.submissions.uploads.records import build_entry
from leaderboard.submissions.uploads.repeats import Repeats


@dataclass(frozen=True)
class Part:
    """One pair of an upload: a new `entry`, unsaved, or the earlier one that it repeats."""

    entry: Entry
    is_new: bool
    ranked: bool
    # The team's entry that is ranked in its place.
    rival: Entry | None

    @property
    def pair(self) -> str:
        return self.entry.test_set.pair

    @property
    def could_rank(self) -> bool:
        """Whether it only takes a primary mark to rank it."""
        return not self.ranked and can_rank(self.entry)


@dataclass(frozen=True)
class Plan:
    """`fresh` is the upload less the parts that the team has sent before."""

    parts: list[Part]
    fresh: Checked

    @property
    def unchanged(self) -> list[Part]:
        return [part for part in self.parts if not part.is_new]

    @property
    def notes(self) -> list[str]:
        """Sentences on what is free and what is not ranked. They need no gold."""
        pairs: dict[str, list[str]] = {}
        for part in self.parts:
            pairs.setdefault(_explain(part), []).append(part.pair)
        return [f"{', '.join(names)}: {text}" for text, names in pairs.items() if text]


def plan_upload(draft: Submission, checked: Checked, repeats: Repeats) -> Plan:
    """Tell new parts from repeated ones. Raises `Refusal` if the team may not send the new ones."""
    stored = draft.team.entries.filter(test_set__in=list(checked.parts)).select_related(
        "submission"
    )
    earlier = list(annotate_values_digest(stored).order_by(*LATEST_FIRST))
    parts = []
    for test_set, predictions in checked.parts.items():
        rivals = [entry for entry in earlier if entry.test_set_id == test_set.pk]
        for entry in rivals:
            entry.test_set, entry.submission.phase = test_set, draft.phase
        new = build_entry(draft, test_set, predictions, has_gold=bool(test_set.scoring_key))
        parts.append(_plan_part(new, rivals, repeats))

    new_parts = [part for part in parts if part.is_new]
    fresh = {part.entry.test_set: checked.parts[part.entry.test_set] for part in new_parts}
    if fresh:
        require_open(draft.team, draft.phase, draft.arrived_at)
        require_uploads_left(draft.team, draft.phase, fresh, draft.arrived_at)
        _refuse_stray_system_scores(draft, new_parts)
    return Plan(parts, replace(checked, parts=fresh))


def _plan_part(new: Entry, rivals: Sequence[Entry], repeats: Repeats) -> Part:
    task = new.submission.phase.task
    same = [entry for entry in rivals if repeats.is_repeat(new, entry)]
    # A new entry takes the place of a misfit, even a primary one.
    ranked = select_ranked(rivals if same else [new, *(e for e in rivals if not e.misfit)], task)
    entry = max(same, key=lambda each: (each in ranked, can_rank(each)), default=new)
    in_slot = [each for each in ranked if slot_of(each.submission) == slot_of(entry.submission)]
    is_ranked = any(each is entry for each in ranked)
    return Part(entry, not same, is_ranked, None if is_ranked else next(iter(in_slot), None))


def _refuse_stray_system_scores(draft: Submission, parts: Sequence[Part]) -> None:
    """They were meant to join the segment scores sent earlier, and would only cost an upload."""
    if pairs := [part.pair for part in parts if part.rival and lacks_primary(part.entry)]:
        stays = f"Your team's earlier upload stays ranked for {', '.join(pairs)}."
        raise Refusal(map(scoring.Problem, [explain_lacking_primary(draft.phase), stays]))


def _explain(part: Part) -> str:
    entry, sentences = part.entry, []
    if not part.is_new:
        sentences.append(
            f"Your team had already sent this, as {_describe(entry.submission)}, so it does not "
            "count towards your upload limit again."
        )
    if entry.submission.disqualified:
        sentences.append("The organisers have disqualified it, and only they can restore it.")
    elif lacks_primary(entry):
        sentences.append(explain_lacking_primary(entry.submission.phase))
    elif part.rival:
        why = "is marked primary" if part.rival.is_primary else "came later"
        sentences.append(
            f"It is not ranked, because {_describe(part.rival.submission)} {why}. "
            "Mark it as primary to rank it."
        )
    elif not part.ranked:
        places = entry.submission.phase.task.systems_per_team
        sentences.append(
            f"It is not ranked, because a team ranks {places} systems at most. "
            "Mark as primary those that are to be ranked."
        )
    return " ".join(sentences)


def _describe(submission: Submission) -> str:
    name = f" “{submission.system}”" if submission.system else ""
    return f"the upload{name} of {format_time(submission.arrived_at)}"
