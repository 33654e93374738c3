"""Both kinds on real files, against figures that were computed apart from this code."""

import json
import tomllib

import pytest

import scoring
from scoring import Settings, StreamedFile, Target


@pytest.mark.parametrize(
    ("bundle", "slug"),
    [("wmt26-style", "spans"), ("wmt26-style", "error-free"), ("wmt23-spans", "spans")],
)
def test_every_figure_agrees_with_the_expected_one(real_data, bundle, slug):
    folder = real_data / bundle
    campaign = tomllib.loads((folder / "campaign.toml").read_text())
    expected = json.loads((folder / "expected.json").read_text())
    [task] = (each for each in campaign["tasks"] if each["slug"] == slug)
    kind, uploads = task["kind"], [each for each in campaign["submissions"] if each["task"] == slug]

    for pair, files in task["phases"][0]["pairs"].items():
        manifest = None
        if "manifest" in files:
            test_set = StreamedFile.at(folder / files["manifest"])
            manifest = scoring.read_manifest(kind, test_set, pair=pair)
        rated = StreamedFile.at(folder / files["gold"])
        gold = scoring.read_gold(kind, rated, pair=pair, manifest=manifest)
        settings = Settings(kind, **{key: files[key] for key in files if key.startswith("exclude")})
        targets, found = {pair: Target(gold.manifest, settings.exclude_systems)}, {}
        for each in uploads:
            reading = scoring.read_predictions(
                kind, [StreamedFile.at(folder / each["file"])], targets
            )
            found[each["team"]] = scoring.score(gold, reading.predictions[pair], settings).figures
        wanted = expected[f"{slug}/test/{pair}"]["scores"]
        assert found == {team: pytest.approx(wanted[team], abs=1e-9) for team in wanted}
