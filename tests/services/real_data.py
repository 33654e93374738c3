"""Comparing a board's JSON with the real data's expected.json, to the agreement that it asks."""

import json

import pytest


def expected(real_data, bundle):
    return json.loads((real_data / bundle / "expected.json").read_text())


def check_figures(found, wanted):
    scores = {entry["name"]: entry["scores"] for entry in found["entries"]}
    for team, figures in wanted.items():
        for figure, value in figures.items():
            tolerance = 2e-4 if "spa" in figure.split("+") else 1e-6
            assert scores[team][figure] == pytest.approx(value, abs=tolerance), (team, figure)


def check_scores(found, wanted):
    assert {entry["name"] for entry in found["entries"] if entry["rank"]} == set(wanted)
    check_figures(found, wanted)


def check_williams(found, wanted):
    p_values = found["p_values"]
    for a, row in wanted.items():
        for b, p in row.items():
            ours = p_values[a][b] if b in p_values.get(a, {}) else 1 - p_values[b][a]
            assert ours == pytest.approx(p, abs=1e-6), (a, b)


def check_peer_p_values(found, wanted):
    for a, row in wanted.items():
        for b, p in row.items():
            tolerance = 0.025 if p < 0.05 else 0.06
            assert found["p_values"][a][b] == pytest.approx(p, abs=tolerance), (a, b)


def check_curves(name):
    def check(found, wanted):
        assert found[name] == {f: pytest.approx(curve, abs=0.002) for f, curve in wanted.items()}

    return check


CHECKS = {
    "scores": check_scores,
    "williams": check_williams,
    "peer_p_values": check_peer_p_values,
    "stability": check_curves("stability"),
    "rank_stability": check_curves("rank_stability"),
}
