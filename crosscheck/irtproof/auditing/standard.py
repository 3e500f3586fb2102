"""The standard that a test really applies: the θ at which P(pass) is ½."""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq

from irtproof.auditing.attainable import fixed_test
from irtproof.auditing.measuring import Method, measure
from irtproof.auditing.rates import RatesAndStandard, joined, stated
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric import route
from irtproof_numeric.data.population import Population
from irtproof_numeric.uncertainty import Value

# The search for a crossing starts this many standard errors from the cut, and goes on by threes.
FIRST_STEP = 0.5
STEPS = 7


def measure_with_standard(
    method: Method, population: Population, scale: ReportingScale
) -> RatesAndStandard:
    """For a test with one cut."""
    rates, _ = measure(method, population, scale=scale)

    @cache
    def p_pass(theta: float) -> Value:
        (endings,) = method.at([theta])
        return endings.decided(endings.shares[1:])

    def excess(theta: float) -> float:
        return p_pass(theta).value - 0.5

    cut, unit = float(method.design.rule.cuts[0]), float(scale.unit)
    test = fixed_test(method.bank, method.design, method.bank)
    step = FIRST_STEP * min(float(route.standard_error(test, [cut])[0]), 2)
    ends = cut - math.copysign(step, excess(cut)) * 3.0 ** np.arange(STEPS)
    far = next((end for end in ends.tolist() if excess(end) * excess(cut) <= 0), None)
    effective = Value(math.nan, margin=math.nan)
    if far is not None:
        _, error, margin = p_pass(cut)
        root = brentq(excess, cut, far, xtol=max(step * (margin or error or 0) / 4, 1e-12))
        if error is None:
            # Widen until the brackets on P(pass) lie on either side of ½.
            reach = max(2 * step * (margin or 0), 1e-10)
            while reach < step and not _straddle(p_pass(root - reach), p_pass(root + reach)):
                reach *= 2
            effective = Value(scale.score(root), margin=unit * reach if reach < step else math.inf)
        else:
            slope = (excess(root + step) - excess(root - step)) / (2 * step)
            spread = (p_pass(root).standard_error or 0) / slope if slope > 0 else math.inf
            effective = Value(scale.score(root), standard_error=unit * spread)
    standard = stated(p_pass_at_cut=p_pass(cut), effective_cut=effective)
    return RatesAndStandard(**joined(vars(rates), standard))


def _straddle(below: Value, above: Value) -> bool:
    return below.value + (below.margin or 0) < 0.5 < above.value - (above.margin or 0)
