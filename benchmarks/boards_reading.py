"""What readers cost the server: each page of results, and the poll of one that is left open.

    python -m benchmarks.boards_reading [--entries 300] [--pairs 2] [--requests 200] [--data FOLDER]

The site is synthetic, with one board of 43 entries and one of `--entries`. It gives processor time
in this process, through all of Django's middleware. A page is timed just after a change, and a poll
both alone and among many. It exits with 1 if the latter costs over half of a page without queries.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.live import NOT_INHERITED, Site

PAGES = {
    "Board": "en-de/",
    "Overview": "",
    "Matrix": "en-de/significance/",
    "Compare": "en-de/compare/",
}
YARDSTICK = "/scores/"


def time_requests(ask: Callable[[], object], count: int) -> float:
    """The milliseconds of processor time that one takes."""
    started = time.process_time()
    for _ in range(count):
        ask()
    return 1000 * (time.process_time() - started) / count


def measure(phases: dict[int, str], requests: int) -> bool:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from leaderboard.standings.views import boards, overviews, polling

    client = Client(headers={"Host": "127.0.0.1", "Accept-Encoding": "gzip"})
    plain = Client(headers={"Host": "127.0.0.1"})
    client.get(YARDSTICK)
    yardstick = time_requests(lambda: client.get(YARDSTICK), requests)
    print(f"{YARDSTICK} reads nothing from the database, and takes {yardstick:.1f} ms.\n")
    print("| Page | Entries | Page, ms | kB | Lone poll, ms | Queries | Shared poll, ms |")
    print("|---" * 7 + "|")

    def measure_page(label: str, entries: int, path: str) -> float:
        def load_afresh() -> bytes:
            boards._public_content.cache_clear()
            overviews._public_table.cache_clear()
            return client.get(path).content

        def poll_alone() -> int:
            polling._current_in.cache_clear()
            return client.get(path, headers=shown).status_code

        shown = {"X-Shown": re.search(r'data-stamp="(\w+)"', plain.get(path).text)[1]}
        with CaptureQueriesContext(connection) as captured:
            if poll_alone() != 204:
                raise SystemExit(f"{path} answers an idle poll with a page.")
        queries, lone = len(captured), time_requests(poll_alone, requests)
        poll = time_requests(lambda: client.get(path, headers=shown), requests)
        page, size = time_requests(load_afresh, 5), len(load_afresh()) / 1000
        cells = label, entries, f"{page:.0f}", f"{size:.0f}", f"{lone:.1f}", queries, f"{poll:.1f}"
        print("|", " | ".join(map(str, cells)), "|")
        return poll

    dearest = max(
        measure_page(label, entries, phase + page)
        for label, page in PAGES.items()
        for entries, phase in phases.items()
    )
    print(f"\nThe dearest shared poll costs {dearest / yardstick:.2f} of {YARDSTICK}.")
    return dearest <= yardstick / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=300, help="of the larger board, from 43")
    parser.add_argument("--pairs", type=int, default=2, help="language pairs, up to 20")
    parser.add_argument("--requests", type=int, default=200, help="polls to time")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the site")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        site = Site((options.data or Path(scratch)).resolve())
        for name in [name for name in os.environ if name.startswith(NOT_INHERITED)]:
            del os.environ[name]
        os.environ.update(site.environment)
        from leaderboard.cli.site import open_site

        open_site()
        from benchmarks import pages_site
        from leaderboard.campaigns.models import Campaign

        if not Campaign.objects.exists():
            uploads = (options.entries + 43) * options.pairs
            pages_site.grow(pages_site.Size(options.entries, 43, options.pairs, uploads, 1))
        phases = {43: "/big/da/final/", options.entries: "/big/da/dev/"}
        is_cheap = measure(phases, options.requests)
    sys.exit(0 if is_cheap else 1)


if __name__ == "__main__":
    main()
