"""The figures of error spans, written as plainly as their definitions.

A span is (start, end, major). An omission is (length, length + 1, major).
"""

from fractions import Fraction


def mpp(predicted, gold, length):
    predicted, gold = ([span for span in side if span[0] < span[1]] for side in (predicted, gold))

    def weight(span):
        return Fraction(1) if span[2] else Fraction(1, 4)

    couples = []
    for i, p in enumerate(predicted):
        for j, g in enumerate(gold):
            if (overlap := min(p[1], g[1]) - max(p[0], g[0])) > 0:
                credit = overlap * min(weight(p), weight(g))
                couples.append((-2 * credit / (p[1] - p[0] + g[1] - g[0]), i, j, credit))
    confirmed = found = 0
    used_predicted, used_gold = set(), set()
    for _, i, j, credit in sorted(couples):
        if i not in used_predicted and j not in used_gold:
            used_predicted.add(i)
            used_gold.add(j)
            confirmed += credit / (predicted[i][1] - predicted[i][0])
            found += credit / (gold[j][1] - gold[j][0])
    return confirmed, sum(map(weight, predicted)), found, sum(map(weight, gold))


def char(predicted, gold, length):
    credit = predicted_total = gold_total = 0
    for at in range(length):
        p, g = (
            [sum(s <= at < e and m == major for s, e, m in side) for major in (False, True)]
            for side in (predicted, gold)
        )
        same = min(p[0], g[0]) + min(p[1], g[1])
        credit += same + min(sum(p) - same, sum(g) - same) / 2
        predicted_total += sum(p)
        gold_total += sum(g)
    return credit, predicted_total, credit, gold_total


def char_set(predicted, gold, length):
    credit = predicted_total = gold_total = 0
    for at in range(length + 1):
        p, g = (
            {major for start, end, major in side if start <= at < end or start == at == end}
            for side in (predicted, gold)
        )
        if p and g:
            credit += 1 if p & g else 0.5
        predicted_total += bool(p)
        gold_total += bool(g)
    return credit, predicted_total, credit, gold_total


FAMILIES = {"mpp": mpp, "char": char, "char_set": char_set}


def span_figure(figure, translations):
    """`translations` holds each one's predicted spans, its assessments' spans and its length."""
    family, _, measure = figure.rpartition("_")
    sums = [0.0] * 4
    for predicted, assessments, length in translations:
        for gold in assessments:
            for at, term in enumerate(FAMILIES[family](predicted, gold, length)):
                sums[at] += term / len(assessments)
    precision = sums[0] / sums[1] if sums[1] else 1.0
    recall = sums[2] / sums[3] if sums[3] else 1.0
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"precision": precision, "recall": recall, "f1": f1}[measure]
