"""The true answer to a question, from the precise route alone."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeAlias

import mpmath
import numpy as np

from irtproof.oracle.questions import Question
from irtproof.precise import route
from irtproof.precise.accuracy import accuracy
from irtproof.precise.arithmetic import curvatures, slopes
from irtproof.precise.interval import unreliability_intervals
from irtproof.precise.sequential import replay
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Discrete, Normal
from irtproof_numeric.data.rules import GLR, SPRT, Rule

Values: TypeAlias = Sequence[Any]
"""mpmath numbers, or doubles."""

GRADING_DIGITS = 20

AT_THETA = {
    "probability": "probabilities",
    "derivative": "first_derivative",
    "information": "information",
    "log_likelihood": "log_likelihood",
    "score_distribution": "score_distribution",
    "lower_tail": "score_tails",
    "upper_tail": "score_tails",
}
"""The quantities that one function of every route gives, with that function's name."""


def true_values(question: Question, digits: int = GRADING_DIGITS) -> Values:
    return tuple(_SOLVERS.get(question.quantity, _at_theta)(question, digits))


def asked_part(question: Question, table: Any) -> Values:
    """What the question asks for, out of the result of its function in `AT_THETA`."""
    if question.takes("score"):
        return [table[question.quantity == "upper_tail"][0, question.score]]
    return [table[0, 0, question.category]] if question.takes("category") else list(table[0])


def pattern(question: Question) -> Any:
    return np.array([question.responses])


def log_posterior(question: Question, theta: Any) -> Any:
    """What an ML or MAP estimate maximises, up to a constant."""
    height = route.log_likelihood(question.bank, pattern(question), [theta])[0, 0]
    if question.quantity != "map":
        return height
    with mpmath.workdps(30):
        return height - ((mpmath.mpf(theta) - question.prior_mean) / question.prior_sd) ** 2 / 2


def slope_and_curvature(question: Question, theta: float) -> tuple[float, float]:
    """The first two derivatives of `log_posterior`, to about six digits."""
    height, step = cache(lambda x: [log_posterior(question, x)]), 2.0**-14
    with mpmath.workdps(30):
        return float(*slopes(height, theta, step)), float(*curvatures(height, theta, step))


def _at_theta(question: Question, digits: int) -> Values:
    function = getattr(route, AT_THETA[question.quantity])
    responses = [pattern(question)] if question.takes("responses") else []
    table = function(question.bank, *responses, [question.theta], digits=digits)
    return asked_part(question, table)


def _estimate(question: Question, digits: int) -> Values:
    low, high = question.theta_range
    theta, _, _ = route.estimate(
        question.bank,
        pattern(question),
        method=question.quantity,
        theta_range=(low, high),
        prior=Normal(question.prior_mean, question.prior_sd),
        digits=digits,
    )
    return list(theta)


def _classification(question: Question, digits: int) -> Values:
    is_lee = question.quantity == "lee"
    rates = accuracy(
        question.bank,
        method="lee" if is_lee else "rudner",
        cuts=() if is_lee else (question.cut,),
        cut_scores=(question.cut_score,) if is_lee else (),
        ties=question.ties,
        population=Discrete(question.nodes, question.weights),
        digits=digits,
    )
    return rates.accuracy, rates.consistency


def _interval(question: Question, digits: int) -> Values:
    (interval,) = unreliability_intervals(
        question.bank,
        cuts=(question.cut,),
        cut_scores=(question.cut_score,),
        certainty=question.certainty,
        ties=question.ties,
        digits=digits,
    ).intervals
    return interval.theta_lower, interval.theta_upper


def _sequential(rule_type: type[Rule], is_trace: bool, question: Question, digits: int) -> Values:
    low, high = question.theta_range
    rule = rule_type(
        cut=question.cut,
        delta=question.delta,
        alpha=question.alpha,
        beta=question.beta,
        theta_range=(low, high),
    )
    length = len(question.items)
    least = length if is_trace else question.min_items
    design = Design(rule=rule, min_items=least, max_items=length, selection="order")
    (path,) = replay(question.bank, design, pattern(question), digits=digits)
    if is_trace:
        return [statistic for (statistic,) in path.statistics]
    return mpmath.mpf(path.decision), mpmath.mpf(path.length)


_SOLVERS: dict[str, Callable[[Question, int], Values]] = {
    **dict.fromkeys(("ml", "wle", "map", "eap"), _estimate),
    **dict.fromkeys(("lee", "rudner"), _classification),
    "interval": _interval,
    "sprt_trace": partial(_sequential, SPRT, True),
    "sprt_decision": partial(_sequential, SPRT, False),
    "glr_trace": partial(_sequential, GLR, True),
    "glr_decision": partial(_sequential, GLR, False),
}
