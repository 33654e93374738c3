"""Synthetic files of WMT26's sizes, sent to a real site with the default limits.

    python -m benchmarks.load_uploads_sizes [--pairs 21] [--segments 10000]

An organiser's forms take the test set with its gold, and a baseline. The API takes a team's spans,
and a gzipped metrics table of 16 pairs x 35 systems. Meanwhile a reader keeps asking for a page.
Boards have no resampling, and no plots are drawn.
"""

import argparse
import gzip
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx

from benchmarks import load_site
from benchmarks.campaign_files import size_campaign
from benchmarks.load_site import METRICS_PATH, METRICS_PHASE
from benchmarks.load_uploads_large import PAIRS
from tests.live import Site, sign_in, sql, wait_for

MAX_MEGABYTES = 2048
# Long names are what makes a real table large.
PREFIX = "Synthetic-70B-Instruct (constrained) "
SYSTEMS = [PREFIX + name for name in load_site.SYSTEMS]
# With each error so many times, a span file grows from 94 MB to a baseline's 368 MB.
BASELINE_COPIES = 5
FORMS = "/organise/camp/tasks/spans/phases/test/"
SPANS_PHASE = """
make_phase(campaign, "spans", pairs=(), task={"resamples": 0})
result = create_token(make_participant(campaign, "team"), "load"), PASSWORD
"""
UNSCORED = "SELECT count(*) FROM submissions_entry WHERE status IN ('queued', 'running')"


@dataclass(frozen=True)
class Step:
    megabytes: float
    reply_seconds: float
    scored_seconds: float
    processor_seconds: float
    slowest_page_seconds: float
    peak_megabytes: float

    def rows(self) -> dict[str, str]:
        return {
            "Sent": f"{self.megabytes:.0f} MB",
            "Until the reply": f"{self.reply_seconds:.1f} s",
            "Until all is scored": f"{self.scored_seconds:.1f} s",
            "Processor time": f"{self.processor_seconds:.1f} s",
            "Slowest page meanwhile": f"{self.slowest_page_seconds:.2f} s",
            "Peak memory of the largest process": f"{self.peak_megabytes:.0f} MB",
        }


def write_files(folder: Path, pairs: int, segments: int) -> None:
    campaign = size_campaign(pairs)
    (folder / "test-set.jsonl").write_bytes(campaign.build_test_set())
    (folder / "gold.jsonl").write_bytes(campaign.build_gold())
    spans = campaign.build_entry("spans", 0.3)
    (folder / "spans.jsonl").write_bytes(spans)
    errors = re.compile(rb'(?<="errors": \[)[^]]+')
    baseline = errors.sub(lambda found: b", ".join([found[0]] * BASELINE_COPIES), spans)
    (folder / "baseline.jsonl").write_bytes(baseline)
    table = load_site.metrics_table(PAIRS, segments, seed=0)
    table = table.replace(b"\tsystem-", f"\t{PREFIX}system-".encode())
    (folder / "scores.tsv.gz").write_bytes(gzip.compress(table, 1))


@contextmanager
def timing_pages(site: Site) -> Iterator[list[float]]:
    """Yields a list that grows by the seconds that each request for the front page takes."""
    times: list[float] = []
    done = threading.Event()

    def read() -> None:
        with site.client() as reader:
            while not times or not done.wait(0.5):
                times.append(reader.get("/").raise_for_status().elapsed.total_seconds())

    thread = threading.Thread(target=read)
    thread.start()
    try:
        yield times
    finally:
        done.set()
        thread.join()


def measure(site: Site, send: Callable[..., httpx.Response], **names: str) -> Step:
    """Send the files of those names in those fields, and wait until every entry is scored."""
    for pid in site.pids():
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # Linux starts the peak afresh.
    paths = {field: site.folder / name for field, name in names.items()}
    before, started = load_site.measure_usage(site), time.monotonic()
    with timing_pages(site) as pages, ExitStack() as stack:
        files = {field: stack.enter_context(path.open("rb")) for field, path in paths.items()}
        reply = send(files=files, timeout=1800)
        replied = time.monotonic()
        errors = re.findall(r'errorlist.*|"detail".*', reply.text)
        assert reply.status_code in (201, 302), (reply.status_code, errors)
        wait_for(lambda: not sql(site, UNSCORED)[0][0], "scoring", seconds=1800, pause=0.5)
        scored = time.monotonic()
    after = load_site.measure_usage(site)
    return Step(
        sum(path.stat().st_size for path in paths.values()) / 1e6,
        replied - started,
        scored - started,
        after.seconds - before.seconds,
        max(pages),
        after.peak_megabytes,
    )


def run(pairs: int, segments: int) -> tuple[dict[str, Step], set[str]]:
    """Each step's figures, and the statuses in which the entries ended."""
    with load_site.new_site(embedded=True) as (site, _):
        write_files(site.folder, pairs, segments)
        sizes = {"pairs": PAIRS, "systems": SYSTEMS, "segments": segments}
        token, password = site.python(METRICS_PHASE + SPANS_PHASE, fields={}, **sizes)
        site.arguments = ("--only=web", "--only=scoring", "--only=sweep")
        with site, site.client() as organiser, site.client(token) as team:
            sign_in(organiser, "camp-organiser", password)
            organiser.headers["X-CSRFToken"] = organiser.cookies["csrftoken"]
            # So that the first page of each web process is not taken for a slow one.
            for _ in range(10):
                httpx.get(site.url, trust_env=False)
            add_test_sets = partial(organiser.post, f"{FORMS}test-sets/")
            add_baseline = partial(organiser.post, f"{FORMS}baseline/", data={"name": "Baseline"})
            submit = partial(team.post, f"{METRICS_PATH.replace('metrics', 'spans')}/submissions")
            submit_table = partial(team.post, f"{METRICS_PATH}/submissions")
            steps = {
                "Test set and gold": measure(
                    site, add_test_sets, test_sets="test-set.jsonl", gold="gold.jsonl"
                ),
                "Spans": measure(site, submit, file="spans.jsonl"),
                "Baseline": measure(site, add_baseline, files="baseline.jsonl"),
                "Metrics, gzipped": measure(site, submit_table, file="scores.tsv.gz"),
            }
            return steps, {row[0] for row in sql(site, "SELECT status FROM submissions_entry")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=21, help="of WMT26's files")
    parser.add_argument("--segments", type=int, default=10_000, help="of the metrics table")
    options = parser.parse_args()
    load_site.print_machine()
    steps, statuses = run(options.pairs, options.segments)
    load_site.print_table({name: step.rows() for name, step in steps.items()})
    peak = max(step.peak_megabytes for step in steps.values())
    load_site.conclude(
        {
            "every entry was scored": statuses == {"scored"},
            f"every process stayed under {MAX_MEGABYTES} MB": peak < MAX_MEGABYTES,
        }
    )


if __name__ == "__main__":
    main()
