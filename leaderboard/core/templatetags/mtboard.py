"""Filters that every app's templates use."""

from django import template

from leaderboard.core import times
from leaderboard.core.text import render_markdown

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("moment", times.render_moment)
register.filter("deadline", times.render_deadline)
register.filter("with_times", times.mark_times)


@register.filter
def figure(value: float | None, decimals: int = 4) -> str:
    """Format a score. None is shown as a dash, and zero as a number."""
    if value is None or isinstance(value, str):
        return "–"
    style = "e" if abs(value) >= 1e6 else "f"
    return f"{value:z.{decimals}{style}}".replace("-", "−")
