"""The fast estimators against the precise ones."""

from collections.abc import Iterator
from typing import get_args

from irtproof.compare.checks import CONVERGED, Check, compared
from irtproof.compare.curves import DIGITS, patterns
from irtproof.compare.tolerance import allowed_error
from irtproof.precise.sensitivity import tolerance_scale
from irtproof.quantities import log_likelihood
from irtproof.reporting_scale import TRUSTED_THETA
from irtproof.scoring.estimates import Method, estimate, summed_score_eap
from irtproof_numeric.data.bank import Bank


def check_estimators(bank: Bank) -> Iterator[Check]:
    for method in get_args(Method):
        yield from _check_method(bank, method)
    fast, precise = (summed_score_eap(bank, scale=TRUSTED_THETA, digits=d) for d in (None, 15))
    for column in ("theta", "standard_error", "probability"):
        pairs = zip(getattr(fast, column), getattr(precise, column), strict=True)
        for score, (value, truth) in enumerate(pairs):
            where = f"score {score}, {column.replace('_', ' ')}"
            yield compared("summed-score EAP", "fast", value, truth, where)


def _check_method(bank: Bank, method: Method) -> Iterator[Check]:
    responses = patterns(bank)
    fast = estimate(bank, responses, method=method, scale=TRUSTED_THETA)
    precise = estimate(bank, responses, method=method, scale=TRUSTED_THETA, digits=DIGITS)
    for n, pattern in enumerate(responses):
        name, where = f"{method.upper()} estimate", f"pattern {' '.join(map(str, pattern))}"
        value, truth = fast.theta[n], precise.theta[n]
        if method == "ml":
            # A flat likelihood does not fix θ to many digits, so an ML estimate is judged by ℓ.
            reached, best = log_likelihood(bank, pattern, [value, truth], digits=DIGITS)[0]
            scale = tolerance_scale("log_likelihood", bank, [truth], responses=pattern[None])
            yield compared(name, "fast", reached, best, where, allowed=allowed_error(scale[0, 0]))
        else:
            yield compared(name, "fast", value, truth, where)
            value, truth = fast.standard_error[n], precise.standard_error[n]
            allowed = CONVERGED * max(1, float(truth))
            yield compared(f"{name}'s error", "fast", value, truth, where, allowed=allowed)
