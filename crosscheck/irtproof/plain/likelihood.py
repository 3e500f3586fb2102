"""Sums over the items given, such as the log-likelihood on a grid, and the peaks of that."""

from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from irtproof.plain.items import LEAST_P, Curves, Flags, Floats, Ints, floats, log
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item
from irtproof_numeric.data.rules import Rule

Sums: TypeAlias = dict[str, Floats]
"""By name, [examinee, column]. `Terms` says what each is."""

MOST_POINTS = 20_000
# Between the nodes of an even grid, a curve is the polynomial through the seven nearest.
REACH = 3
_STENCIL = np.arange(-REACH, REACH + 1)
_TO_POWERS = np.linalg.inv(np.vander(_STENCIL, increasing=True))


def require_points(count: float) -> int:
    if count > MOST_POINTS:
        raise InputError(f"the likelihood is too narrow to follow on {MOST_POINTS:,} values of θ")
    return int(np.ceil(count))


def panels(breaks: Floats, width: float) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights, on panels that end at each break."""
    x, w = np.polynomial.legendre.leggauss(10)
    require_points(len(x) * np.ptp(breaks) / width)
    counts = np.ceil(np.diff(breaks) / width).astype(int)
    half = np.repeat(np.diff(breaks) / counts / 2, counts)[:, None]
    return (breaks[0] + 2 * np.cumsum(half)[:, None] + half * (x - 1)).ravel(), (half * w).ravel()


def indifference_edges(rule: Rule) -> Floats:
    """θ₁ of every cut, and then θ₂ of every cut. Each is rounded once, as a node may lie on it."""
    return floats([Fraction(cut) + k * Fraction(rule.delta) for k in (-1, 1) for cut in rule.cuts])


class Terms:
    """What each response adds to each sum. An item is tabulated when it is first given.

    A sum with the name of a grid is ℓ on that grid. The others are `ratio`, ℓ(θ₂) − ℓ(θ₁) by cut;
    `information` and `skew`, Σ P′P″/P, on the grid `even`; `moderate`, the numbers of responses
    that are not the lowest and not the highest; and `points`, those won and those lost.
    """

    def __init__(
        self, bank: Bank, grids: dict[str, Floats], names: Collection[str], curves: Curves
    ) -> None:
        self.bank, self.curves = bank, curves
        self.theta = np.concatenate([*grids.values()])
        ends = np.cumsum([len(grid) for grid in grids.values()])
        self.parts = {
            name: slice(end - len(grids[name]), end) for name, end in zip(grids, ends, strict=True)
        }
        self.first = np.cumsum(bank.categories) - bank.categories
        widths = {name: len(grid) for name, grid in grids.items()}
        widths |= {"ratio": widths["edges"] // 2, "information": widths.get("even", 0)}
        widths |= {"skew": widths["information"], "moderate": 2, "points": 2}
        self.tables = {name: np.zeros((sum(bank.categories), widths[name])) for name in names}
        self.tabulated = np.zeros(len(bank), dtype=bool)

    def start(self, examinees: int) -> Sums:
        return {name: np.zeros((examinees, table.shape[1])) for name, table in self.tables.items()}

    def add(self, sums: Sums, items: Ints, responses: Ints) -> None:
        for j in set(items[~self.tabulated[items]].tolist()):
            self._tabulate(j)
        rows = self.first[items] + responses
        for name, table in self.tables.items():
            sums[name] += table.take(rows, axis=0)

    def _tabulate(self, j: int) -> None:
        item = self.bank.items[j]
        p, information = self.curves(item, self.theta)
        log_p = log(p.T)
        terms = {name: log_p[:, part] for name, part in self.parts.items()}
        cuts = terms["edges"].shape[1] // 2
        terms["ratio"] = terms["edges"][:, cuts:] - terms["edges"][:, :cuts]
        terms["information"] = information[self.parts.get("even", slice(0))]
        if "skew" in self.tables:
            terms["skew"] = _skew(item, self.theta[self.parts["even"]], self.curves)
        terms["moderate"] = np.arange(item.categories)[:, None] != item.extremes
        terms["points"] = np.c_[range(item.categories), range(item.categories)[::-1]]
        for name, table in self.tables.items():
            table[self.first[j] :][: item.categories] = terms[name]
        self.tabulated[j] = True


def _skew(item: Item, theta: Floats, curves: Curves) -> Floats:
    """By central differences of the fourth order."""
    h = (theta[1] - theta[0]) / 10
    a, b, p, c, d = (curves(item, theta + k * h)[0] for k in range(-2, 3))
    first, second = (8 * (c - b) - (d - a)) / (12 * h), 16 * (b - p + (c - p)) - (a - p + (d - p))
    return np.asarray((first * second / (12 * h * h) / np.maximum(p, LEAST_P)).sum(axis=1))


class Peaks(NamedTuple):
    """Every local maximum of every examinee's likelihood, by examinee and then by θ."""

    examinee: Ints
    theta: Floats
    height: Floats

    def highest(self, among: Flags) -> Floats:
        """[examinee]: the greatest height among these peaks, or −∞."""
        best = np.full(self.examinee[-1] + 1, -np.inf)
        np.maximum.at(best, self.examinee[among], self.height[among])
        return best


class EvenGrid:
    """Evenly spaced nodes on the θ range, and `REACH` more past each end."""

    def __init__(self, rule: Rule, steepest: float) -> None:
        self.low, self.high = floats(rule.theta_range)
        self.steps = require_points(max(24, (self.high - self.low) * steepest / 0.25))
        self.spacing = (self.high - self.low) / self.steps
        self.theta = self.low + self.spacing * np.arange(-REACH, self.steps + REACH + 1)
        self.landmarks = np.r_[floats(rule.cuts), indifference_edges(rule)]

    def at(self, values: Floats, theta: Floats) -> Floats:
        """Each examinee's curve at that examinee's θ."""
        place = (theta - self.low) / self.spacing
        node = np.rint(place).astype(np.intp)
        return _polynomial(_powers(values, np.arange(len(values)), node), place - node)

    def peaks(self, log_likelihood: Floats) -> Peaks:
        rises = log_likelihood[:, REACH:-2] >= log_likelihood[:, REACH - 1 : -REACH]
        rises[:, 0], rises[:, -1] = True, False  # so that an end of the range can be a peak
        examinee, node = np.divmod(np.flatnonzero(rises[:, :-1] > rises[:, 1:]), self.steps + 1)
        curve = _powers(log_likelihood, examinee, node)
        slope = curve[1:] * np.arange(1, len(curve))[:, None]
        bend = slope[1:] * np.arange(1, len(slope))[:, None]
        x = np.zeros(len(node))
        least, most = np.where(node > 0, -1.0, 0), np.where(node < self.steps, 1.0, 0)
        for _ in range(4):  # Newton's method, kept uphill and between the node's neighbours
            x += _polynomial(slope, x) / np.maximum(-_polynomial(bend, x), 1e-14)
            x = np.clip(x, least, most)
        x[_polynomial(curve, x) < curve[0] - 1e-12] = 0
        theta = self.low + self.spacing * (node + x)
        # With like items a peak is often exactly on a cut, and interpolation must not move it off.
        for landmark in self.landmarks:
            theta[abs(theta - landmark) < 1e-6] = landmark
        return Peaks(examinee, theta, _polynomial(curve, x))

    def estimate(self, log_likelihood: Floats) -> tuple[Floats, Floats]:
        """The highest peak's θ, and by how much it is higher than the next."""
        peaks = self.peaks(log_likelihood)
        best = peaks.highest(np.ones(len(peaks.theta), dtype=bool))
        wins = peaks.height >= best[peaks.examinee] - 1e-12
        theta = np.full(len(best), -np.inf)
        np.maximum.at(theta, peaks.examinee[wins], peaks.theta[wins])
        # Towards an end the likelihood can be so flat that rounding makes a peak.
        theta[log_likelihood[:, REACH] >= best - 1e-12] = self.low
        theta[log_likelihood[:, -REACH - 1] >= best - 1e-12] = self.high
        at_end = (theta == self.low) | (theta == self.high)
        is_rival = ~wins | ((peaks.theta != theta[peaks.examinee]) & ~at_end[peaks.examinee])
        return theta, best - peaks.highest(is_rival)


def between_rows(table: Floats, place: Floats) -> Floats:
    """[point, column]: a table on an even grid, at these places, counted in rows."""
    node = np.rint(place).astype(np.intp).clip(REACH, len(table) - REACH - 1)
    weights = np.vander(place - node, len(_STENCIL), increasing=True) @ _TO_POWERS
    return floats(np.einsum("ek,eki->ei", weights, table[node[:, None] + _STENCIL]))


def _powers(values: Floats, examinee: Ints, node: Ints) -> Floats:
    """[power, point]: the polynomial around each node, in units of the spacing."""
    near = values.take(examinee * values.shape[1] + node + REACH + _STENCIL[:, None])
    powers = np.einsum("pk,kn->pn", _TO_POWERS, near - near[REACH])
    powers[0] = near[REACH]
    return floats(powers)


def _polynomial(powers: Floats, x: Floats) -> Floats:
    value: Floats = powers[-1]
    for coefficient in powers[-2::-1]:
        value = value * x + coefficient
    return value
