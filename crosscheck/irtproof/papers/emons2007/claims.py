"""The numeric claims of the paper's text, checked with ties split."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from irtproof.papers.emons2007.design import (
    MODELS,
    OFFSETS,
    SPREADS,
    Condition,
    Results,
    conditions,
)
from irtproof_numeric.data.population import STANDARD_NORMAL
from irtproof_numeric.fixed_length.reliability import reliability

_ABOUT = 0.05
_SHORT = (6, 8, 10, 12)
_RARE = (10, 5)
_binary = partial(conditions, models=["1PL"])


@dataclass(frozen=True, kw_only=True)
class CheckedClaim:
    """True, exactly or to two places, in `held` of `cases`, with values from `least` to `most`."""

    topic: str
    claim: str
    held: int
    cases: int
    least: float
    most: float


def _claim(
    topic: str, text: str, values: Iterable[float], test: Callable[[float], bool]
) -> CheckedClaim:
    computed = list(values)
    held = sum(test(value) or test(round(value, 2)) for value in computed)
    return CheckedClaim(
        topic=topic,
        claim=text,
        held=held,
        cases=len(computed),
        least=min(computed),
        most=max(computed),
    )


def claims(results: Results) -> list[CheckedClaim]:
    return [*_alpha(), *_certainty(results), *_placing(results)]


def _alpha() -> Iterator[CheckedClaim]:
    def about(model: str, a: float, stated: float) -> CheckedClaim:
        six = conditions(models=[model], lengths=[6], slopes=[a])
        return _claim(
            "alpha",
            f"{model}, J = 6, a = {a}: alpha is about {stated:.2f} (taken as ± {_ABOUT})",
            (reliability(condition.bank(), STANDARD_NORMAL)[0] for condition in six),
            lambda alpha: abs(alpha - stated) <= _ABOUT,
        )

    for model in MODELS:
        yield about(model, 1.5, 0.6)
        yield about(model, 2.5, 0.8)


def _certainty(results: Results) -> Iterator[CheckedClaim]:
    def above(
        text: str, cases: list[Condition], p: float, test: Callable[[float], bool]
    ) -> CheckedClaim:
        values = (results[case, p, "split"].consistency_above for case in cases)
        return _claim("certainty", f"π = {p}, {text}", values, test)

    weak = _binary(slopes=[1.5], lengths=_SHORT, percents=_RARE)
    strong = _binary(slopes=[2.5], lengths=_SHORT, percents=_RARE)
    hard = "J ≤ 12, PERC ≤ 10"
    yield above("J = 6: nearly always below 0.50", conditions(lengths=[6]), 0.9, lambda x: x < 0.5)
    yield above("J ≤ 12: at most 0.50", conditions(lengths=_SHORT), 0.9, lambda x: x <= 0.5)
    yield above(f"1PL, a = 1.5, {hard}: at most 0.50", weak, 0.8, lambda x: x <= 0.5)
    for p in (0.7, 0.6):
        yield above(f"1PL, a = 1.5, {hard}: over 0.50", weak, p, lambda x: x > 0.5)
    yield above("1PL, a = 2.5: over 0.50", _binary(slopes=[2.5]), 0.8, lambda x: x > 0.5)
    half, quarter = (_binary(slopes=[2.5], percents=[percent]) for percent in (50, 25))
    yield above("1PL, a = 2.5, PERC 50: over 0.77", half, 0.8, lambda x: x > 0.77)
    yield above("1PL, a = 2.5, PERC 25: over 0.67", quarter, 0.8, lambda x: x > 0.67)
    yield above(f"1PL, a = 2.5, {hard}: not yet 0.70", strong, 0.8, lambda x: x < 0.7)
    yield above(f"1PL, a = 2.5, {hard}: at least 0.70", strong, 0.6, lambda x: x >= 0.7)


def _placing(results: Results) -> Iterator[CheckedClaim]:
    def above(case: Condition) -> float:
        return results[case, 0.9, "split"].consistency_above

    def width(case: Condition) -> float:
        interval = results[case, 0.9, "split"]
        return interval.theta_upper - interval.theta_lower

    def spread_losses(case: Condition) -> list[float]:
        return [above(case) - above(case._replace(spread=spread)) for spread in SPREADS]

    def offset_losses(case: Condition) -> list[float]:
        return [above(case) - above(case._replace(offset=offset)) for offset in OFFSETS]

    def spread_costs(name: str, cases: list[Condition], most: float) -> CheckedClaim:
        losses = (loss for case in cases for loss in spread_losses(case))
        text = f"{name}: spread Δ changes it by at most {most:.2f}"
        return _claim("spread", text, losses, lambda loss: abs(loss) <= most)

    yield spread_costs("1PL, a = 1.5", _binary(slopes=[1.5]), 0.06)
    yield spread_costs("1PL, a = 2.5", _binary(slopes=[2.5]), 0.11)
    yield spread_costs("GRM", conditions(models=["GRM"]), 0.01)
    yield _claim(
        "offset",
        "1PL: an offset δ does not raise it (values: the loss)",
        (loss for case in _binary() for loss in offset_losses(case)),
        lambda loss: loss >= 0,
    )
    yield _claim(
        "offset",
        "1PL: an offset δ does not shorten the interval (values: the growth)",
        (width(c._replace(offset=offset)) - width(c) for c in _binary() for offset in OFFSETS),
        lambda growth: growth >= 0,
    )
    yield _claim(
        "offset",
        f"An offset δ changes it little (taken as {_ABOUT} at most)",
        (loss for case in conditions() for loss in offset_losses(case)),
        lambda loss: abs(loss) <= _ABOUT,
    )
    for model in MODELS:
        yield _claim(
            "offset",
            f"{model}, a = 2.5, J ≥ 20: δ changes it more than Δ (values: by how much)",
            (
                max(map(abs, offset_losses(case))) - max(map(abs, spread_losses(case)))
                for case in conditions(models=[model], slopes=[2.5], lengths=[20, 40])
            ),
            lambda difference: difference > 0,
        )
