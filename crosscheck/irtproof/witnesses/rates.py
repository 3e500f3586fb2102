"""A sequential test's rates, lengths and standards, against the same test over again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.auditing.rates import Performance, Point, Rates
from irtproof.compare.checks import Check, Finding
from irtproof.measured import Measured
from irtproof.reporting_scale import ReportingScale
from irtproof.witnesses.confusion import right_and_wrong
from irtproof.witnesses.crossings import (
    check_consistency,
    check_consistency_brackets,
    check_crossings,
)
from irtproof.witnesses.figures import Figures, Truth
from irtproof.witnesses.items import curves
from irtproof.witnesses.levels import check_kappa
from irtproof.witnesses.outcomes import Outcomes, Reference, Stated, fixed_order
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import label_key
from irtproof_numeric.data.population import Population

RATES = "error rates at θ₁ and θ₂"
POPULATION = "shares of the population"
GROUPS = "sensitivity and specificity"
LENGTHS = "mean lengths, in items"
CURVE = "P(pass) along θ, with the effective cut and the interval"
SPREADS = "shares by length and by item"
ERRORS = "standard errors (relative)"
INFORMATION = "mean information (relative)"
# The work on each sample, as a share of that on a headline one.
ASIDE = 1 / 6
# A true group that is a smaller share than this is beyond the plain quadrature.
_FEW = 1e-6


@dataclass(frozen=True)
class RatesWitness:
    """`examinees` and `per_point` are the result's own samples, where it is simulated.

    `label` tells a design that is shown for comparison from the main one.
    """

    test: Reference
    population: Population
    scale: ReportingScale
    examinees: int
    per_point: int
    work: float
    label: str = ""

    def _named(self, shares: str) -> str:
        return f"shares {self.label}" if self.label else shares

    @cached_property
    def retested(self) -> Outcomes:
        return self.test.over(self.population, self.work, retest=True)

    def performance(self, figures: Figures[Performance], certainty: float) -> Iterator[Finding]:
        overall = self.retested
        yield from self.rates(figures, overall)
        stated = self._overall(figures, "consistency")
        yield from self._share(
            figures, POPULATION, "consistency", overall, overall.agreement, stated
        )
        decided = figures["confusion"].sum(axis=0)
        by_chance, kappa = 1 - decided @ decided, figures["kappa"]
        yield check_kappa(figures, by_chance)
        if "kappa" in figures.record.brackets and by_chance > 1e-6:
            # It must allow at least for what the bracket on consistency allows.
            own, least = (
                figures.record.value(name).uncertainty for name in ("kappa", "consistency")
            )
            yield figures.holds("brackets", own >= min(least / by_chance, 1 - kappa) * 0.99)
        standards = figures.each("standards")
        for k, standard in enumerate(standards):
            yield from self._standard(standard, k, certainty)
        yield from _repeats(figures, standards[0], *standards[0].record.brackets)
        yield from _repeats(figures, standards[0], *standards[0].record.standard_errors)
        if figures.record.standard_errors:
            yield figures.unchecked(
                "standard_errors standards.standard_errors",
                "the standard errors of kappa, the effective cut and the interval, which are"
                " first-order approximations",
            )

    def rates(self, figures: Figures[Rates], overall: Outcomes | None = None) -> Iterator[Finding]:
        overall = overall or self.test.over(self.population, self.work)
        cuts = figures.each("cuts")
        for k, cut in enumerate(cuts):
            yield from self._at_points(cut, k)
            yield from self._two_way(figures, cut, k, overall)
        yield from _repeats(figures, cuts[0], "sensitivity", "specificity", "pass_rate")
        for name in ("false_pass", "false_fail"):
            yield figures.follows(name, max(cut[name] for cut in cuts))
        yield from self._population(figures, overall)
        yield from self._lengths(figures, overall, self._overall(figures, "mean_length"))
        yield from _relations(figures)
        for each in (figures, *cuts):
            yield from _in_brackets(each)
        yield from self._exposure(figures, overall)

    def point(self, point: Figures[Point]) -> Iterator[Finding]:
        theta = point.record.theta
        here = self.test.at(theta, ASIDE * self.work)
        for name, shares in (
            ("p_pass", here.where(decision=slice(1, None))),
            ("forced_share", here.where(forced=1)),
        ):
            yield from self._share(point, CURVE, name, here, shares, self._at_point(point, name))
        stated = self._at_point(point, "p_pass")._replace(value=point["p_category"])
        yield point.compare(CURVE, "p_category", here.share(here.confusion.sum(axis=1), stated))
        yield point.follows("p_pass", point["p_category"][1:].sum())
        yield from _in_brackets(point)
        length = self._at_point(point, "mean_length")
        yield from self._lengths(point, here, length)
        items = self._information(theta)
        ranked, design = np.sort(items), self.test.design
        least, most = ranked[: design.min_items].sum(), ranked[-design.max_items :].sum()
        mean = here.exposure @ items
        # No variance on a range exceeds this, by the Bhatia-Davis inequality.
        variance = abs((most - mean[0]) * (mean[0] - least))
        stated = length._replace(margin=length.margin * ranked[-1])
        truth = here.mean(mean, variance, most - least, stated)
        yield _relative(point, INFORMATION, "information", truth, point["information"])

    def _at_points(self, cut: Figures[Any], k: int) -> Iterator[Finding]:
        points = self.test.points[k]
        yield cut.follows("cut", self.scale.score(self.test.cuts[k]), allowed=_tiny(cut["cut"]))
        for side, name, wrong in (
            (1, "false_pass", slice(k + 1, None)),
            (2, "false_fail", slice(k + 1)),
        ):
            yield cut.follows(f"theta_{side}", points[side - 1])
            here = self.test.at(points[side - 1], self.work / len(self.test.cuts))
            for part, forced in (("", slice(None)), ("_by_bound", 0), ("_forced", 1)):
                shares = here.where(decision=wrong, forced=forced)
                stated = self._at_point(cut, name + part)
                yield from self._share(cut, RATES, name + part, here, shares, stated)
            yield cut.follows(name, cut[f"{name}_by_bound"] + cut[f"{name}_forced"])
            length = f"length_at_theta_{side}"
            yield from self._mean_length(cut, length, here, self._at_point(cut, length))

    def _two_way(
        self, figures: Figures[Rates], cut: Figures[Any], k: int, overall: Outcomes
    ) -> Iterator[Finding]:
        above, below, own = slice(k + 1, None), slice(k + 1), figures["confusion"]
        stated = self._overall(cut, "pass_rate", figures)
        passed = overall.where(decision=above)
        yield from self._share(cut, POPULATION, "pass_rate", overall, passed, stated)
        yield cut.follows("pass_rate", own[:, above].sum())
        for name, side in (("sensitivity", above), ("specificity", below)):
            if size := own[side].sum():
                yield cut.follows(name, own[side, side].sum() / size)
            group = overall.where(true=side)
            # A sample may by chance have nobody from a group of which it expects under 15.
            may_be_missed = figures.record.standard_errors and group[0] * self.examinees < 15
            if group.min() < _FEW or (may_be_missed and not size):
                yield cut.unchecked(name, f"the {name} of a true group with next to nobody in it")
                continue
            stated = self._overall(cut, name, figures, group[0])
            right = overall.where(true=side, decision=side)
            yield from self._share(cut, GROUPS, name, overall, right, stated, group)

    def _population(self, figures: Figures[Rates], overall: Outcomes) -> Iterator[Finding]:
        confusion, count = overall.confusion, len(self.test.cuts) + 1
        errors = np.einsum("rtidfn,td->ifr", overall.table, 1 - np.eye(count))
        shares = right_and_wrong(confusion) | {"forced_share": overall.where(forced=1)}
        for inside, place in enumerate(("outside", "inside")):
            for forced, way in enumerate(("by_bound", "forced")):
                shares[f"errors_{place}_{way}"] = errors[inside, forced]
        for name, share in shares.items():
            stated = self._overall(figures, name)
            yield from self._share(figures, POPULATION, name, overall, share, stated)
        stated = self._overall(figures, "accuracy")._replace(value=figures["confusion"])
        truth = overall.share(confusion, stated)
        yield figures.compare(self._named(POPULATION), "confusion quadrature_errors", truth)

    def _lengths(self, figures: Figures[Any], ends: Outcomes, length: Stated) -> Iterator[Finding]:
        """The margin of the mean length is the sum of those of the shares still testing."""
        yield from self._mean_length(figures, "mean_length", ends, length)
        own = figures["p_length"]
        stated = length._replace(value=own.cumsum())
        truth = ends.share(ends.lengths[:, 1:].cumsum(axis=1), stated)
        yield figures.compare(SPREADS, "p_length", truth, stated.value)
        mean = own @ np.arange(1, len(own) + 1)
        yield figures.follows("mean_length", mean, allowed=_tiny(mean))
        if (error := figures.record.standard_errors.get("mean_length")) is not None:
            variance = own @ (np.arange(1, len(own) + 1) - mean) ** 2
            yield figures.follows("standard_errors", math.sqrt(variance / length.size), error)

    def _exposure(self, figures: Figures[Rates], overall: Outcomes) -> Iterator[Finding]:
        bank, design = self.test.bank, self.test.design
        if self._order is None:
            given = np.array([(figures.record.exposure or {}).get(id, math.nan) for id in bank.ids])
            stated = self._overall(figures, "mean_length")._replace(value=given)
            yield figures.compare(
                SPREADS, "exposure", overall.share(overall.exposure, stated), given
            )
            yield figures.follows("mean_length", given.sum(), allowed=_tiny(given.sum()))
        else:
            given = np.zeros(len(bank))
            given[self._order] = figures["p_length"][::-1].cumsum()[::-1]
        longest = np.flatnonzero(figures["p_length"] > 1e-9).max(initial=0) + 1
        yield from check_content(figures, bank, design, given, longest)
        if figures.record.standard_errors:
            yield from check_content_errors(
                figures, bank, design, figures["p_length"], self.examinees
            )

    def _standard(self, standard: Figures[Any], k: int, certainty: float) -> Iterator[Finding]:
        cut, record = self.test.cuts[k], standard.record
        size = self.per_point if record.standard_errors else math.inf

        def above(theta: float, level: float, name: str) -> Truth:
            here = self.test.at(theta, ASIDE * self.work)
            stated = Stated(level, size)
            if size < math.inf:  # a search ends within a quarter of a standard error
                stated = stated._replace(margin=math.sqrt(level * (1 - level) / size) / 2)
            elif margin := record.value(name).margin:
                margin /= float(self.scale.unit) if name == "effective_cut" else 1
                # P rises with θ no faster than this, by the Cauchy-Schwarz inequality.
                slope = (
                    math.sqrt(self.test.attempts * here.exposure[0] @ self._information(theta)) / 2
                )
                stated = stated._replace(margin=min(margin * slope, 1))
            return here.share(here.where(decision=slice(k + 1, None)), stated)

        here = self.test.at(cut, ASIDE * self.work)
        shares, stated = (
            here.where(decision=slice(k + 1, None)),
            self._at_point(standard, "p_pass_at_cut"),
        )
        yield from self._share(standard, CURVE, "p_pass_at_cut", here, shares, stated)
        effective = (record.effective_cut - float(self.scale.origin)) / float(self.scale.unit)
        found = {"effective_cut": effective}
        found |= {name: getattr(record, name) for name in ("theta_lower", "theta_upper")}
        yield from check_crossings(standard, self._named(CURVE), found, cut, certainty, above)
        yield from check_consistency(standard, cut, self.population)
        yield from _in_brackets(standard)
        if not record.standard_errors:
            yield from check_consistency_brackets(standard, cut, self.population)

    def _share(
        self,
        figures: Figures[Any],
        quantity: str,
        name: str,
        ends: Outcomes,
        shares: Floats,
        stated: Stated,
        among: Any = (1, 1),
    ) -> Iterator[Check]:
        truth = ends.share(shares, stated, among)
        yield figures.compare(self._named(quantity), f"{name} brackets", truth)
        if stated.size < math.inf and among[0] == 1:
            # What nobody in a sample did has the variance of about one examinee.
            rarer = np.clip(min(stated.value, 1 - stated.value), 1 / (stated.size + 1), 1)
            own = figures.record.standard_errors[name]
            yield figures.follows(
                "standard_errors", np.sqrt(rarer * (1 - rarer) / stated.size), own
            )
        share = shares / among
        fourth = share[0] * (1 - share[0]) * (1 - 3 * share[0] * (1 - share[0]))
        moments = share * (1 - share), fourth, 1
        yield from _uncertainty(figures, name, ends, stated, moments, among[0])

    def _mean_length(
        self, figures: Figures[Any], name: str, ends: Outcomes, stated: Stated
    ) -> Iterator[Check]:
        quantity = f"mean lengths {self.label}" if self.label else LENGTHS
        yield figures.compare(quantity, f"{name} brackets", ends.mean_length(stated))
        moments = ends.moment(2), ends.moment(4)[0], ends.span
        yield from _uncertainty(figures, name, ends, stated, moments, 1)

    def _at_point(self, figures: Figures[Any], name: str) -> Stated:
        value, error, margin = figures.record.value(name)
        return Stated(value, math.inf if error is None else self.per_point, margin or 0)

    def _overall(
        self, figures: Figures[Any], name: str, owner: Figures[Any] | None = None, among: float = 1
    ) -> Stated:
        """Beside its bracket, an average has the error of its quadrature, which is an estimate."""
        value, error, margin = figures.record.value(name)
        errors = (owner or figures).record.quadrature_errors
        quadrature = errors.get("mean_length" if name == "mean_length" else "accuracy", 0)
        margin = (margin or 0) + 10 * quadrature / among
        size = limits.retested(self.examinees) if name == "consistency" else self.examinees
        return Stated(value, math.inf if error is None else size, margin)

    def _information(self, theta: float) -> Floats:
        return plain.information(self.test.truth, [theta], curves=curves).ravel()

    @cached_property
    def _order(self) -> list[int] | None:
        return fixed_order(self.test.bank, self.test.design)


def check_content(
    figures: Figures[Any], bank: Any, design: Any, given: Floats, longest: int
) -> Iterator[Check]:
    """`given` is how often each item was given, and `longest` the greatest length that occurs."""
    areas = bank.areas(design.content) if design.content else {}
    asked = {label_key(area): float(share) for area, share in design.content_shares.items()}
    weights = {area: asked.get(label_key(area), len(items)) for area, items in areas.items()}
    yield figures.holds("content", [row.area for row in figures.record.content] == list(areas))
    for row, (area, items) in zip(figures.each("content"), areas.items(), strict=False):
        target = weights[area] / sum(weights.values())
        yield row.follows("items", len(items))
        yield row.follows("target", target)
        yield row.follows("reached", given[items].sum() / given.sum())
        yield row.follows("runs_out", target * longest - len(items) > 1 - 1e-9)


def check_content_errors(
    figures: Figures[Any], bank: Any, design: Any, p_length: Floats, size: int
) -> Iterator[Check]:
    """By the delta method, from the area that is due at each step."""
    if not design.content:
        return
    due = np.array(plain.areas_due(bank, design)[1])
    for area, row in enumerate(figures.each("content")):
        both = np.cumsum([due == area, np.ones(len(due))], axis=1)
        count, length = both @ p_length
        slopes = np.array([1, -count / length]) / length
        variance = slopes @ np.cov(both, aweights=p_length, ddof=0) @ slopes
        yield row.follows("reached", count / length)
        yield row.follows("standard_error", variance, row["standard_error"] ** 2 * size, 1e-12)


def _uncertainty(
    figures: Figures[Measured],
    name: str,
    ends: Outcomes,
    stated: Stated,
    moments: tuple[Floats, float, float],
    among: float,
) -> Iterator[Check]:
    """A standard error is checked where the witness fixes the variance well enough."""
    if stated.size == math.inf:
        return
    variance, fourth, span = moments
    spread = abs(fourth - variance[0] ** 2) + variance[0] ** 2 * (1 - among)
    truth = ends.mean(variance, spread, span**2, stated, among)
    if truth.catches < variance[0] / 2:
        own = figures.record.standard_errors[name] ** 2 * stated.size * among
        roots = np.sqrt(variance[0] - np.array([0, truth.allowed, truth.catches]))
        truth = Truth(roots[0], truth.against, *(roots[0] - roots[1:]))
        check = _relative(figures, ERRORS, "standard_errors", truth, math.sqrt(own))
        yield replace(check, where=f"{check.where}, {name}")
    else:
        yield figures.holds("standard_errors", figures.record.standard_errors[name] >= 0)


def _in_brackets(figures: Figures[Measured]) -> Iterator[Check]:
    for name, (low, high) in figures.record.brackets.items():
        if not np.isnan([low, figures[name], high]).any():
            yield figures.holds("brackets", low - 1e-12 <= figures[name] <= high + 1e-12)


def _relative(figures: Figures[Any], quantity: str, name: str, truth: Truth, value: Any) -> Check:
    size = max(float(truth.value), 1e-6)
    scaled = Truth(truth.value / size, truth.against, truth.allowed / size, truth.catches / size)
    return figures.compare(quantity, name, scaled, value / size)


def _relations(figures: Figures[Rates]) -> Iterator[Check]:
    for name, share in right_and_wrong(figures["confusion"]).items():
        yield figures.follows(name, share)
    parts = [f"errors_{a}_{b}" for a in ("inside", "outside") for b in ("by_bound", "forced")]
    yield figures.follows("accuracy", 1 - sum(figures[name] for name in parts))
    yield figures.follows("p_length", 1, figures["p_length"].sum())


def _repeats(figures: Figures[Any], source: Figures[Any], *names: str) -> Iterator[Check]:
    """The figures at the top are those of the first cut."""
    for name in names:
        pair = (np.array(each.record.value(name), float) for each in (source, figures))
        yield figures.follows(name, *pair)


def _tiny(value: Any) -> float:
    return 1e-9 * max(abs(float(value)), 1)
