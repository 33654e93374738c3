"""Times in sentences and on pages. Both give UTC, which `site.js` rewrites in the reader's zone."""

import re
from datetime import UTC, datetime, timedelta, timezone

from django.utils import timezone as clock
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timeuntil

ANYWHERE_ON_EARTH = "AoE"
ANYWHERE_ON_EARTH_ZONE = timezone(timedelta(hours=-12))

_TIME_IN_TEXT = re.compile(r"\b(\d{4}-\d\d-\d\d) (\d\d:\d\d(?::\d\d)?) UTC\b", re.ASCII)


def format_time(when: datetime, *, seconds: bool = False) -> str:
    """A time for a sentence, in the form that `mark_times` finds."""
    return when.astimezone(UTC).strftime(f"%Y-%m-%d %H:%M{':%S' * seconds} UTC")


def mark_times(text: str) -> SafeString:
    """Escape a sentence, and wrap each time that `format_time` wrote in a `time` element."""
    marked = r'<time datetime="\1T\2Z">\g<0></time>'
    return mark_safe(_TIME_IN_TEXT.sub(marked, conditional_escape(text)))


def render_moment(when: datetime | None, zone: str = "") -> SafeString | str:
    """A `time` element, and the same time Anywhere on Earth if `zone` says it was given so."""
    if when is None:
        return ""
    utc, anywhere = when.astimezone(UTC), when.astimezone(ANYWHERE_ON_EARTH_ZONE)
    element = format_html('<time datetime="{}">{} UTC</time>', utc.isoformat(), _spell(utc))
    if zone != ANYWHERE_ON_EARTH:
        return element
    return format_html("{} ({} Anywhere on Earth)", element, _spell(anywhere))


def render_deadline(when: datetime | None, zone: str = "") -> SafeString | str:
    """A moment with the time left until it, which `site.js` counts down."""
    if when is None or when <= clock.now():
        return render_moment(when, zone)
    return format_html(
        '{} <span class="muted" role="timer" data-until="{}">· {} left</span>',
        render_moment(when, zone),
        when.astimezone(UTC).isoformat(),
        timeuntil(when),
    )


def _spell(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M}"
