"""The printed cells of Tables 2 to 6, each set beside its recomputed value and classed."""

import csv
import math
from dataclasses import dataclass, replace
from importlib.resources import files
from statistics import NormalDist

from irtproof.papers.emons2007.design import CERTAINTIES, SPREADS, Condition, Results
from irtproof.papers.emons2007.search import PRECISION
from irtproof_numeric import route
from irtproof_numeric.data.population import STANDARD_NORMAL
from irtproof_numeric.populations.groups import Group

MATCHES, WITHIN_PRECISION, MISPRINT = CLASSES = ("matches", "within precision", "misprint")
ROUNDING = 0.005
_BOUNDS = ("theta_lower", "theta_upper")
RULE = (
    "A cell matches if the computed value rounds to it. It is within precision if it could be the"
    f" rounded result of bounds that are off by the paper's search ({PRECISION:.3f}), by its cut's"
    " distance from the normal quantile it stands for and, for figures derived from bounds, by"
    f" their rounding ({ROUNDING}). Any other cell is a misprint."
)


@dataclass(frozen=True, kw_only=True)
class PrintedCell:
    """`computed` splits ties, and `as_written` follows Equations 9 and 10. `status` is by RULE.

    `from_printed_bounds` is what the two-place bounds of Tables 2 and 3 give, where they exist.
    Table 6 holds at every cut, and is listed at the first.
    """

    table: int
    model: str
    percent: int
    items: int
    a: float
    spread: float
    quantity: str
    printed: float
    computed: float
    as_written: float
    from_printed_bounds: float | None
    status: str
    note: str = ""

    @property
    def condition(self) -> Condition:
        return Condition(self.model, self.percent, self.items, self.a, spread=self.spread)


def compared_cells(results: Results) -> list[PrintedCell]:
    cells = [
        cell
        for condition, printed in _printed().items()
        for cell in _compare(condition, printed, results)
    ]
    by_place = {(cell.condition, cell.quantity): cell for cell in cells}
    noted = [replace(cell, note=_copied_from(cell, by_place)) for cell in cells]
    return sorted(noted, key=lambda cell: cell.table)


def _printed() -> dict[Condition, dict[str, tuple[int, float]]]:
    """Each condition's quantities, as (table, value)."""
    lines = files(__package__).joinpath("printed.csv").read_text("utf-8").splitlines()
    printed: dict[Condition, dict[str, tuple[int, float]]] = {}
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        design = row["model"], int(row["percent"] or 50), int(row["items"]), float(row["a"])
        quantities = printed.setdefault(Condition(*design, spread=float(row["spread"])), {})
        quantities[row["quantity"]] = int(row["table"]), float(row["printed"])
    return printed


def _compare(
    condition: Condition, printed: dict[str, tuple[int, float]], results: Results
) -> list[PrintedCell]:
    bank, cut = condition.bank(), condition.cut

    def from_bounds(lower: float, upper: float) -> dict[str, float]:
        true_lower, true_upper = route.expected_score(bank, [lower, upper]).tolist()
        return {
            "theta_lower": lower,
            "theta_upper": upper,
            "consistency_below": Group(STANDARD_NORMAL, high=cut).share(-math.inf, lower),
            "consistency_above": Group(STANDARD_NORMAL, low=cut).share(upper, math.inf),
            "true_score_lower": true_lower,
            "true_score_upper": true_upper,
            "true_score_width": true_upper - true_lower,
            "true_score_width_share": (true_upper - true_lower) / bank.max_score,
        }

    def widened(ties: str, by: float = 0) -> dict[str, float]:
        interval = results[condition, CERTAINTIES[0], ties]
        return from_bounds(interval.theta_lower - by, interval.theta_upper + by)

    computed, as_written = widened("split"), widened("pass")
    slack = PRECISION + abs(cut - NormalDist().inv_cdf(1 - condition.percent / 100))
    extremes = {
        is_bound: (widened("split", -by), widened("split", by))
        for is_bound, by in ((True, slack), (False, slack + ROUNDING))
    }
    from_printed = {}
    if "theta_lower" in printed:
        from_printed = from_bounds(printed["theta_lower"][1], printed["theta_upper"][1])

    def status(quantity: str, value: float) -> str:
        if abs(value - computed[quantity]) <= ROUNDING:
            return MATCHES
        least, most = sorted(end[quantity] for end in extremes[quantity in _BOUNDS])
        return WITHIN_PRECISION if least - ROUNDING <= value <= most + ROUNDING else MISPRINT

    return [
        PrintedCell(
            table=table,
            model=condition.model,
            percent=condition.percent,
            items=condition.items,
            a=condition.a,
            spread=condition.spread,
            quantity=quantity,
            printed=value,
            computed=computed[quantity],
            as_written=as_written[quantity],
            from_printed_bounds=from_printed.get(quantity),
            status=status(quantity, value),
        )
        for quantity, (table, value) in printed.items()
    ]


def _copied_from(cell: PrintedCell, by_place: dict[tuple[Condition, str], PrintedCell]) -> str:
    """Where a misprint may have been copied from: the same condition at another spread."""
    if cell.status == MISPRINT:
        for spread in (0.0, *SPREADS):
            other = by_place.get((cell.condition._replace(spread=spread), cell.quantity))
            if other and other.status != MISPRINT and other.printed == cell.printed:
                return f"as Table {other.table}, Δ {spread:g}"
    return ""
