#!/usr/bin/python3
"""Prints vectors.json, whose expected values come from statsmodels and SciPy.

The tests only read that file. To add a case, install python3-statsmodels and run this again.
A tally is [samples, sum of weights, sum of squared weights].
"""

import json
import math
import warnings

from numpy import float64
from scipy.stats import norm
from statsmodels.api import WLS
from statsmodels.stats.proportion import proportion_confint, proportions_ztest, test_proportions_2indep
from statsmodels.stats.rates import test_poisson_2indep

warnings.simplefilter("ignore")  # of 0 / 0, which cautious() deals with


def tally(weights):
    return [len(weights), sum(weights), sum(weight**2 for weight in weights)]


def share(inside, outside):
    """Wilson's interval. Unequal weights count as fewer samples, by the sandwich variance."""
    weights = inside + outside
    fit = WLS([1] * len(inside) + [0] * len(outside), [1] * len(weights), weights).fit("pinv", "HC0")
    mean = fit.params[0]
    if inside and outside:
        count = mean * (1 - mean) / fit.bse[0] ** 2
    else:
        count = sum(weights) ** 2 / tally(weights)[2]  # Kish's effective sample size
    low, high = proportion_confint(mean * count, count, method="wilson")
    margin = max(mean - low, high - mean)
    return {"part": tally(inside), "whole": tally(weights), "share": mean, "margin": margin}


def cautious(*scores):
    """Microshot takes the smaller of Wald's statistic and the pooled one."""
    return min((score for score in scores if not math.isnan(score)), key=abs, default=0)


def change(before, after):
    """Each side is (samples in the part, samples in all, period)."""
    (part0, all0, period0), (part1, all1, period1) = float64([before, after])
    rates = (part1, 1 / period1, part0, 1 / period0)
    return {
        "part": [tally([period] * part) for part, _, period in (before, after)],
        "whole": [tally([period] * whole) for _, whole, period in (before, after)],
        "cost_score": cautious(
            test_poisson_2indep(*rates, method="wald").statistic,
            test_poisson_2indep(*rates, method="score").statistic,
        ),
        "share_score": cautious(
            test_proportions_2indep(part1, all1, part0, all0, 0, "wald").statistic,
            proportions_ztest([part1, part0], [all1, all0])[0],
        ),
    }


VECTORS = {
    "shares": [
        *(share([7] * part, [7] * (whole - part))
          for part, whole in [(50, 100), (0, 100), (100, 100), (1, 1), (1, 3), (3, 10000), (9990, 10000)]),
        share([1001001] * 300, [1001001] * 700),
        share([150] * 20, [20] * 350),
        share([1] * 500, [1000] * 4),
        share(list(range(1, 40)), list(range(5, 900, 7))),
        share([], [1] * 50 + [100] * 2),
        share([1] * 50 + [100] * 2, []),
    ],
    "changes": [
        change((1000, 5000, 1), (1500, 5500, 1)),
        change((10, 50, 100), (15, 55, 100)),
        change((300, 1000, 1001001), (200, 900, 1001001)),
        change((40, 400, 5), (40, 400, 5)),
        change((0, 1000, 10), (12, 1000, 10)),
        change((12, 1000, 10), (0, 1000, 10)),
        change((0, 1000, 10), (0, 500, 10)),
        change((500, 8000, 10), (9, 80, 1000)),
        change((0, 80, 1000), (50, 8000, 10)),
        change((100, 100, 3), (150, 150, 3)),
    ],
    "thresholds": [
        {"risk": risk, "comparisons": count, "score": norm.isf(risk / count)}
        for risk, count in [(0.025, 1), (0.005, 5), (0.005, 100000)]
    ],
}


def line(vector):
    return "  " + json.dumps({key: round(value, 9) if isinstance(value, float) else value
                              for key, value in vector.items()})


print("{\n" + ",\n".join(f'"{name}": [\n' + ",\n".join(map(line, vectors)) + "\n]"
                         for name, vectors in VECTORS.items()) + "\n}")
