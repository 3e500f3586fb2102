"""The result of tuning: its words, tables, figures and files."""

import math
from collections.abc import Iterator
from pathlib import Path

from irtproof.auditing import design_file, summary
from irtproof.auditing.content import content_tables, missed_targets
from irtproof.auditing.explanation import ceiling, point_labels, rate
from irtproof.auditing.rates import Performance
from irtproof.report.blocks import Axes, Block, Figure, Section, Table, Text, Verdict
from irtproof.report.digits import fixed, percent, significant, these_items
from irtproof.report.result import Result, result
from irtproof.report.summary import Summary
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import show
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.bounds import stopping_bounds
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.exact.attainable import Limits
from irtproof_numeric.sequential.exact.frontier import FrontierPoint, departure

__all__ = ["FrontierPoint", "Limits", "Tuning"]

LABELS = {
    "accuracy": "Accuracy",
    "mean_length": "Mean length",
    "wrongly_passed": "Wrongly passed",
    "wrongly_failed": "Wrongly failed",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "pass_rate": "Pass rate",
    "consistency": "Consistency",
    "kappa": "Kappa",
    "false_pass": "False-pass rate",
    "false_fail": "False-fail rate",
    "p_pass_at_cut": "P(pass) at the cut",
    "effective_cut": "Effective cut",
}
BOUND_ROWS = 6


@result
class Tuning(Result, Performance):
    """A tuned design and its real rates (the fields of `Performance`).

    feasible: whether `design` meets the target. If not, it is the nearest that was found.
    impossible: whether no test on these items could meet it, by any rule.
    free_standard: whether the search could move the effective cut, by request or by unequal costs.
    ceiling, least_error_sum: no test on these items has a higher accuracy, or a lower α + β.
    whole_bank: the same for every item in the bank, when the target is out of reach.
    items_needed: the maximum length at which α and β come within reach. Past the size of the
        bank, it supposes new items like those in the test.
    given, given_design: the design that tuning started from.
    simulated, disagreements: an independent simulation of `design`, and the figures on which it
        is further from the computation than chance allows.
    """

    feasible: bool
    impossible: bool
    target_accuracy: float | None
    false_pass_cost: float
    free_standard: bool
    ceiling: float
    least_error_sum: float
    whole_bank: Limits | None
    items_needed: int | None
    design: Design
    given: Performance
    given_design: Design
    frontier: tuple[FrontierPoint, ...]
    simulated: Performance
    disagreements: tuple[str, ...]
    bank: Bank
    _sample: Simulation
    _population: Population
    _scale: ReportingScale

    _witness = "sequential:tuning"

    @property
    def title(self) -> str:
        cut = self._scale.exact_score(self.design.rule.cuts[0])
        return f"Tuned test at {self._scale.name} = {show(cut)}"

    @property
    def usable(self) -> bool:
        """Whether the design meets the target, and the simulation agrees."""
        return self.feasible and not self.disagreements

    def save(self, path: str | Path) -> None:
        """Write the design, for `read_design` and `audit --design`."""
        self._require_usable()
        design_file.write_design(path, self.bank, self.design)

    def write_bounds(self, path: str | Path) -> None:
        """Write the items in order, their steps and the bounds, as CSV for a delivery system."""
        self._require_usable()
        design_file.write_bounds(path, self.bank, self.design)

    def _require_usable(self) -> None:
        if not self.usable:
            raise InputError(f"there is no design to write. {self.verdict().text}")

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        yield Section("Before and after tuning")
        yield self._comparison()
        yield Text(
            "Wrongly passed and failed are shares of the population. Consistency is the chance"
            " that two administrations agree. The effective cut is where"
            " P(pass) is ½: the standard that a test really applies."
        )
        yield from content_tables(self.content)
        yield Section("The bounds, and what other lengths would give")
        yield Figure(
            "The accuracy that each mean length buys, with tuned bounds.",
            self._draw_frontier,
            name="frontier",
        )
        if self.feasible:
            yield self._bounds_table()
            yield Figure(
                "Testing goes on while the log ratio is between the bounds.",
                self._draw_bounds,
                name="bounds",
            )
        frontier = "The frontier" + ", with the standard held" * (not self.free_standard)
        rows = [[fixed(point.mean_length, 1), fixed(point.accuracy)] for point in self.frontier]
        yield Table(["Mean length", "Accuracy"], rows, caption=frontier, align="r", name="frontier")

    def _first_screen(self) -> Summary:
        return summary.of_tuning(self)

    def verdict(self) -> Verdict:
        if self.disagreements:
            names = ", ".join(name.replace("_", " ") for name in self.disagreements)
            return Verdict(f"The simulation disagrees on {names}. Do not use this design.", False)
        if not self.feasible:
            gap = self._accuracy_gap() if self.target_accuracy else self._rates_gap()
            if not (self.free_standard or self.impossible):
                gap += " The search held the standard; --free-standard lets it move."
            return Verdict(gap, False)
        if self.target_accuracy:
            achieved = f"{percent(self.accuracy, 2)} are classified correctly"
        else:
            achieved = f"the real rates are {rate(self.false_pass)} and {rate(self.false_fail)}"
        given, missed = self.given, missed_targets(self.content)
        sentences = [
            f"The target is met: {achieved}, with {fixed(self.mean_length, 1)} items on average.",
            self._standard(),
            f"It wrongly passes {percent(self.wrongly_passed)} of the population and wrongly fails"
            f" {percent(self.wrongly_failed)}; the given design, {percent(given.wrongly_passed)}"
            f" and {percent(given.wrongly_failed)} with {fixed(given.mean_length, 1)} items.",
            "An independent simulation agrees.",
            missed,
        ]
        return Verdict(" ".join(filter(None, sentences)), not missed)

    def _standard(self) -> str:
        chance = f"an examinee at the cut passes with probability {fixed(self.p_pass_at_cut, 3)}"
        if departure(self.p_pass_at_cut) == 1:
            return f"The standard is held: {chance}."
        if math.isfinite(self.effective_cut):
            places = self._scale.places(3)
            chance += f", and the effective cut is {fixed(self.effective_cut, places)}"
        moved = "lower" if self.p_pass_at_cut > 0.5 else "higher"
        if self.free_standard:
            return f"The standard is {moved} than the cut: {chance}."
        return f"The standard is {moved} than the cut, and no nearer one was found: {chance}."

    def _accuracy_gap(self) -> str:
        assert self.target_accuracy is not None
        target = f"{100 * self.target_accuracy:g}%"
        text = f"An accuracy of {target} is out of reach"
        if not self.impossible:
            costs = "" if self.false_pass_cost == 1 else " at these costs"
            text = f"No bounds were found that give an accuracy of {target}{costs}"
        text += (
            f": the best found is {percent(self.accuracy, 2)}, and no decision from"
            f" {these_items(self.design.max_items)} can exceed {ceiling(self.ceiling)}."
        )
        if (whole := self.whole_bank) and whole.items > self.design.max_items:
            text += f" With all {whole.items:,} in the bank, the ceiling is"
            text += f" {ceiling(whole.ceiling)}."
        if "maxima" in self.conventions:
            text += " With models defined in SymPy a ceiling is converged, not proved."
        return text

    def _rates_gap(self) -> str:
        rule = self.design.rule
        targets = f"{show(rule.alpha)} and {show(rule.beta)}"
        text = f"Rates of {targets} are out of reach"
        if not self.impossible:
            text = f"No constant bounds were found that give rates of {targets}"
        text += (
            f" with {these_items(self.design.max_items)}: the nearest are"
            f" {rate(self.false_pass, rule.alpha)} and {rate(self.false_fail, rule.beta)}."
        )
        if self.items_needed is None:
            return f"{text} Not even {limits.TEST_ITEMS:,} such items would do; try a larger delta."
        if self.items_needed <= len(self.bank):
            return f"{text} A maximum length of {self.items_needed:,} would give them."
        return (
            f"{text} They need about {self.items_needed:,} items: the bank's {len(self.bank):,},"
            " and new ones like those in the test."
        )

    def _comparison(self) -> Table:
        labels = LABELS | point_labels(self._scale, self.cuts[0])
        designs = {
            f"Given ({self.given_design.rule.name})": self.given,
            "Tuned" if self.feasible else "Nearest": self,
            "The same, simulated": self.simulated,
        }
        caption = "Computed, ± a guaranteed bracket if any; simulated, ± one standard error"
        caption += ". The given design is simulated" * bool(self.given.standard_errors)
        rows = [
            [labels[name], *(rates.text(name) for rates in designs.values())] for name in LABELS
        ]
        if self.given_design.rule.delta == 0:  # its θ₁ and θ₂ are not the tuned design's
            for name, row in zip(LABELS, rows, strict=True):
                row[1] = "" if name in ("false_pass", "false_fail") else row[1]
        return Table(["", *designs], rows, caption=caption, name="comparison")

    def _bounds_table(self) -> Table:
        lower, upper, threshold = stopping_bounds(self.design)
        first, last = self.design.min_items, self.design.max_items
        span = max(last - 1 - first, 0)
        shown = sorted({first + span * k // (BOUND_ROWS - 1) for k in range(BOUND_ROWS)} - {last})
        rows = [[str(n), significant(lower[n - 1]), significant(upper[n - 1])] for n in shown]
        if len(rows) > 1 and len({(lower[n], upper[n]) for n in range(first - 1, last - 1)}) == 1:
            rows = [[f"{first} to {last - 1}", *rows[0][1:]]]
        rows.append([str(last), "otherwise", significant(threshold)])
        header = ["After item", "Fail at or below", "Pass at or above"]
        low, high = self._scale.point_names
        caption = f"Bounds on the log ratio ℓ({high}) − ℓ({low}); --bounds FILE writes them all"

        def whole() -> Table:
            ends = [(n, lower[n - 1], upper[n - 1]) for n in range(first, last)]
            every = [[str(n), *map(significant, pair)] for n, *pair in ends]
            every.append([str(last), "", significant(threshold)])
            return Table(header, every, caption=caption, align="r", name="bounds")

        return Table(header, rows, caption=caption, align="r", name="bounds", whole=whole)

    def _draw_frontier(self, ax: Axes) -> None:
        lengths = [point.mean_length for point in self.frontier]
        ax.plot(lengths, [100 * point.accuracy for point in self.frontier], ".-", label="Frontier")
        ax.axhline(100 * self.ceiling, color="0.3", linestyle=":", label="Ceiling")
        marks = (
            (self, "*", 170, "Tuned" if self.feasible else "Nearest to the target"),
            (self.given, "s", 45, f"Given design ({self.given_design.rule.name})"),
        )
        for rates, marker, size, label in marks:
            place = rates.mean_length, 100 * rates.accuracy
            ax.scatter(
                *place, size, "white", marker=marker, edgecolors="black", zorder=3, label=label
            )
        ax.set(xlabel="Mean length, items", ylabel="Classified correctly, %")
        ax.legend(loc="lower right")

    def _draw_bounds(self, ax: Axes) -> None:
        lower, upper, threshold = stopping_bounds(self.design)
        lower[-1] = upper[-1] = threshold
        numbers = range(1, len(lower) + 1)
        ax.plot(numbers, upper, label="Pass at or above")
        ax.plot(numbers, lower, label="Fail at or below")
        ax.set(xlabel="Item number", ylabel="Log ratio", xlim=(0, None))
        ax.legend()
