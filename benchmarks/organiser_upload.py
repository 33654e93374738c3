"""A synthetic test set and gold of WMT26's size, sent from Chromium to a site as installed.

    python -m benchmarks.organiser_upload [--pairs 21] [--task T]...

While the site reads the two files, one client asks for the front page and another takes the
database's write lock, over and over. It reads /proc, so it needs Linux.
"""

import argparse
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks import load_site
from benchmarks.campaign_files import PAIRS, size_campaign
from leaderboard.bundles.demo.wmt26 import HUMAN, TASKS
from tests.browser.conftest import FLAGS, find_chromium
from tests.live import Site, sql

MOST_MEGABYTES, MOST_SHARE = 2048, 1 / 2
PATIENCE_MS = 1_800_000
SET_UP = """
campaign = make_campaign()
for slug, kind in tasks.items():
    task = {"slug": slug, "protocol": "wmt26"}
    make_phase(campaign, kind, pairs=[], task=task, results="hidden")
result = PASSWORD
"""


@contextmanager
def timing_repeatedly(probe: Callable[[], object]) -> Iterator[list[float]]:
    seconds, stop = [], threading.Event()

    def repeat() -> None:
        while not stop.wait(0.1):
            began = time.monotonic()
            probe()
            seconds.append(time.monotonic() - began)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield seconds
    finally:
        stop.set()
        thread.join()


def send_files(
    site: Site, page: Page, task: str, files: dict[str, Path], pairs: int
) -> list[float]:
    """The seconds until the phase's page, the slowest other page and the longest wait to write."""
    page.goto(f"/organise/camp/tasks/{task}/phases/test/test-sets/")
    for label, path in files.items():
        page.get_by_label(label).set_input_files(path)
    page.get_by_label("Excluded systems", exact=True).fill(HUMAN)
    with (
        site.client() as client,
        timing_repeatedly(lambda: client.get("/").raise_for_status()) as pages,
        timing_repeatedly(partial(sql, site, "BEGIN IMMEDIATE")) as writes,
    ):
        began = time.monotonic()
        page.get_by_role("button", name="Add test sets", exact=True).click()
        page.locator("a.pair, [role=alert]").first.wait_for()
        seconds = time.monotonic() - began
    if page.get_by_text("version 1,").count() != pairs:
        raise SystemExit(page.locator("main").inner_text())
    return [seconds, max(pages), max(writes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=len(PAIRS), help="language pairs")
    parser.add_argument("--task", action="append", choices=TASKS, help="by default all three")
    options = parser.parse_args()
    load_site.print_machine()
    campaign, tasks = size_campaign(options.pairs), options.task or TASKS

    with load_site.new_site(embedded=True) as (site, _), site, sync_playwright() as playwright:
        files = {
            "Test-set file": site.folder / "test-set.jsonl",
            "Gold files": site.folder / "gold.jsonl",
        }
        builders = (campaign.build_test_set, campaign.build_gold)
        for path, build in zip(files.values(), builders, strict=True):
            print(f"{path.name}: {path.write_bytes(build()) / 1e6:,.0f} MB", flush=True)
        password = site.python(SET_UP, tasks={task: TASKS[task] for task in tasks})
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        page = browser.new_page(base_url=site.url)
        page.goto("/accounts/login/")
        page.locator("[name=login]").fill("camp-organiser")
        page.locator("[type=password]").fill(password)
        page.locator("main button").click()
        page.get_by_role("button", name="Sign out").wait_for()
        page.set_default_timeout(PATIENCE_MS)
        measured = {task: send_files(site, page, task, files, options.pairs) for task in tasks}
        megabytes = load_site.measure_usage(site).peak_megabytes

    rows = ("Until every pair is there", "The slowest page meanwhile", "The longest wait to write")
    load_site.print_table(
        {
            task: {row: f"{each:.1f} s" for row, each in zip(rows, seconds, strict=True)}
            for task, seconds in measured.items()
        }
    )
    print(f"\nThe site's largest process: {megabytes:,.0f} MB")
    promises = {"every process stays under 2 GB": megabytes < MOST_MEGABYTES}
    for task, (whole, *waits) in measured.items():
        promises[f"{task}: nothing waits for half of the upload"] = max(waits) < MOST_SHARE * whole
    load_site.conclude(promises)


if __name__ == "__main__":
    main()
