"""The result of tuning: its words, tables, figures and files."""

from collections.abc import Iterator
from pathlib import Path

from irtproof.auditing import design_file, summary
from irtproof.auditing.content import content_tables
from irtproof.auditing.explanation import point_labels
from irtproof.auditing.tuned.findings import TuningFindings
from irtproof.auditing.tuned.verdict import verdict
from irtproof.calibration.ranges import calibration_blocks, calibration_verdicts
from irtproof.measured import BRACKETED, SIMULATED, Measured
from irtproof.report.blocks import Axes, Block, Figure, Section, Table, Text, Verdict
from irtproof.report.digits import fixed, significant, with_error
from irtproof.report.result import result
from irtproof.report.summary import Summary
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import show
from irtproof_numeric.sequential.bounds import stopping_bounds
from irtproof_numeric.sequential.exact.attainable import Limits
from irtproof_numeric.sequential.exact.frontier import FrontierPoint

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
TERMS = (
    "Wrongly passed and failed are shares of the population. Consistency is the chance that two"
    " administrations agree. The effective cut is where P(pass) is ½: the standard that a test"
    " really applies."
)
SHARPER = (
    " The differences in errors count each examinee by the chance of an error, given the responses."
    " So they are sharper than the plain counts beside them, and may not equal their difference."
)

_MIXED = f"{BRACKETED.capitalize()} if any; {SIMULATED}"


@result
class Tuning(TuningFindings):
    __doc__ = TuningFindings.__doc__

    _witness = "tuning:tuning"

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
        """Write the bounds and the items' steps, as CSV for a delivery system."""
        self._require_usable()
        control = self._sample.control
        design_file.write_bounds(
            path, self.bank, self.design, control.admission if control else None
        )

    def _require_usable(self) -> None:
        if not self.usable:
            raise InputError(f"there is no design to write. {self.verdict().text}")

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        if self.departures:
            yield self.departures.verdict()
        yield from calibration_verdicts(self)
        yield Section("Before and after tuning")
        yield self._comparison()
        yield Text(TERMS + SHARPER * bool(self.difference))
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
        yield self._frontier_table()
        if self.departures:
            yield from self.departures.blocks()
        yield from calibration_blocks(self)

    def _first_screen(self) -> Summary:
        return summary.of_tuning(self)

    def verdict(self) -> Verdict:
        return verdict(self)

    def _comparison(self) -> Table:
        labels = LABELS | point_labels(self._scale, self.cuts[0])
        designs: dict[str, Measured] = {
            f"Given ({self.given_design.rule.name})": self.given,
            "Tuned" if self.feasible else "Nearest": self,
        }
        if self.simulated:
            designs["The same, simulated"] = self.simulated
            caption = _MIXED
            caption += ". The given design is simulated" * bool(self.given.standard_errors)
        if self.difference and self.with_calibration_error:
            designs["Expected difference"] = self.difference
            caption = "As calibrated, and the difference with calibration error. " + _MIXED
        elif self.difference:
            designs["Difference"] = self.difference
            caption = f"{SIMULATED.capitalize()}. The same examinees take both tests"
        rows = [
            [labels[name], *(x.text(name) if hasattr(x, name) else "" for x in designs.values())]
            for name in LABELS
        ]
        if self.given_design.rule.delta == 0:  # its θ₁ and θ₂ are not the tuned design's
            for name, row in zip(LABELS, rows, strict=True):
                row[1] = "" if name in ("false_pass", "false_fail") else row[1]
        return Table(["", *designs], rows, caption=caption, name="comparison")

    def _frontier_table(self) -> Table:
        def text(point: FrontierPoint, name: str, places: int) -> str:
            value, error = getattr(point, name), point.standard_errors.get(name)
            return fixed(value, places) if error is None else with_error(value, error, places)

        caption = "The frontier" + ", with the standard held" * (not self.free_standard)
        caption += ", as expected with calibration error" * bool(self.with_calibration_error)
        caption += ", simulated (standard errors)" * (self.method != "exact")
        caption += ", all with the tuned design's exposure control" * bool(self._sample.control)
        rows = [[text(x, "mean_length", 1), text(x, "accuracy", 4)] for x in self.frontier]
        return Table(["Mean length", "Accuracy"], rows, caption=caption, align="r", name="frontier")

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
        if self.ceiling is not None:
            ax.axhline(100 * self.ceiling, color="0.3", linestyle=":", label="Ceiling")
        marks = (
            (
                lambda x: self.real(x).value,
                "*",
                170,
                "Tuned" if self.feasible else "Nearest to the target",
            ),
            (self.real_given, "s", 45, f"Given design ({self.given_design.rule.name})"),
        )
        for figure, marker, size, label in marks:
            place = figure("mean_length"), 100 * figure("accuracy")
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
