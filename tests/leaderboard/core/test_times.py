from datetime import UTC, datetime

from leaderboard.core.times import format_time, mark_times, render_deadline, render_moment

LATE = datetime(2099, 7, 16, 11, 59, 59, tzinfo=UTC)


def test_a_deadline_given_anywhere_on_earth_is_shown_so_too():
    assert "15 Jul 2099, 23:59 Anywhere on Earth" in render_deadline(LATE, "AoE")
    assert "Anywhere" not in render_moment(LATE, "UTC")


def test_only_a_deadline_to_come_counts_down():
    assert 'data-until="2099-07-16T11:59:59+00:00"' in render_deadline(LATE)
    assert "data-until" not in render_deadline(LATE.replace(year=1999))


def test_a_time_in_a_sentence_is_marked_and_the_rest_stays_text():
    marked = mark_times(f"<b> ended {format_time(LATE, seconds=True)}.")
    assert marked == (
        '&lt;b&gt; ended <time datetime="2099-07-16T11:59:59Z">2099-07-16 11:59:59 UTC</time>.'
    )
