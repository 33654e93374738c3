"""WMT26's, WMT25's and WMT23's files on the command line, against their expected.json."""

import json
import tomllib

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.services.real_data import check_scores, expected

TASKS = [("wmt23-spans", "spans"), *(("wmt26-style", t) for t in ("spans", "scores", "error-free"))]


def run(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json", "--resamples=0"])
    assert result.exit_code == 0, result.stderr
    # Where all files have one name, their folders tell the entries apart.
    return json.loads(result.stdout.replace("/predictions", ""))


def list_boards(real_data, bundle, task):
    """The expected scores of the task's boards, by pair."""
    boards = expected(real_data, bundle).items()
    found = {key.split("/")[2]: keys["scores"] for key, keys in boards if key.startswith(task)}
    assert len(found) == 2
    return found


def build_score(real_data, bundle, task, pair):
    """The `mtboard score` that says what campaign.toml says of this pair."""
    folder = real_data / bundle
    description = tomllib.loads((folder / "campaign.toml").read_text())
    (table,) = (each for each in description["tasks"] if each["slug"] == task)
    files = table["phases"][0]["pairs"][pair]
    return [
        *("score", "--kind", table["kind"], "--protocol", table["protocol"]),
        *(f"--{key}={folder / files[key]}" for key in ("gold", "manifest") if key in files),
        *(f"--exclude-system={name}" for name in files.get("exclude_systems", ())),
        *(f"--exclude-segment={segment}" for segment in files.get("exclude_segments", ())),
        *(folder / each["file"] for each in description["submissions"] if each["task"] == task),
    ]


@pytest.mark.parametrize(("bundle", "task"), TASKS)
def test_rank_and_score_give_the_expected_figures_and_one_signature(real_data, bundle, task):
    for pair, wanted in list_boards(real_data, bundle, task).items():
        ranked = run("rank", real_data / bundle, "--task", task, "--board", pair)
        scored = run(*build_score(real_data, bundle, task, pair), "--pair", pair)
        check_scores(ranked, wanted)
        check_scores(scored, wanted)
        assert ranked["signature"] == scored["signature"]


@pytest.mark.parametrize("task", ["spans", "scores", "error-free"])
def test_score_ranks_over_all_of_wmt26s_pairs(real_data, task):
    (pair, first), (_, second) = list_boards(real_data, "wmt26-style", task).items()
    means = {
        team: {name: (value + second[team][name]) / 2 for name, value in figures.items()}
        for team, figures in first.items()
    }
    check_scores(run(*build_score(real_data, "wmt26-style", task, pair), "--pair=overall"), means)


def test_score_reads_a_wmt25_submission(real_data):
    folder = real_data / "wmt25"
    for pair, keys in expected(real_data, "wmt25").items():
        options = [
            "--kind=metrics",
            "--pair",
            pair,
            "--gold",
            folder / f"{pair}.synthetic-gold.tsv",
        ]
        check_scores(run("score", *options, folder / "segments.tsv"), keys["scores"])
