"""Which item comes next."""

from typing import NamedTuple

import numpy as np

from irtproof.plain.items import Curves, Floats, Ints, floats, information, log, probabilities
from irtproof.plain.likelihood import Sums, indifference_edges
from irtproof.plain.merits import OwnMerits, has_own_merits
from irtproof_numeric.data.bank import Bank, label_key
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError

# What has become of an item, for one examinee.
FREE, SET_ASIDE, GIVEN = range(3)


def estimate_points(design: Design) -> Floats:
    """The values that the current estimate can take."""
    low, high = floats(design.rule.theta_range)
    return floats(np.linspace(low, high, 241))


class View(NamedTuple):
    """How a batch sees the area that is due: examinee e ranks it by row points[e] of each table."""

    merit: Floats
    ranking: Ints
    points: Ints


class Selector:
    """Items are ranked by `merit[point, item]`, at the point that the current estimate leads to.

    With `own`, each examinee has merits of their own instead.
    """

    def __init__(
        self,
        bank: Bank,
        design: Design,
        admission: Floats | None,
        at_points: Floats | None,
        curves: Curves,
    ) -> None:
        """`at_points` is the information at `estimate_points`, if the selection needs it."""
        self.design, self.admission = design, admission
        self.is_random = design.selection == "random"
        self.follows_estimate = design.built_in_selection.needs_estimate and not has_own_merits(
            design
        )
        self.own: OwnMerits | None = None
        self.log_prior = -(np.linspace(-6, 6, 241) ** 2) / 2
        self.merit, self.point = _merit(bank, design, at_points, curves)
        self.members, self.due = areas_due(bank, design)
        self.area = np.zeros(len(bank), dtype=np.intp)
        for area, members in enumerate(self.members):
            self.area[members] = area
        self.rankings = [members[_rank(self.merit[:, members])] for members in self.members]
        self.order = None
        if not design.why_order_varies and admission is None:
            queues = [iter(ranking[0].tolist()) for ranking in self.rankings]
            self.order = [next(queues[area]) for area in self.due]

    def add_prior(self, sums: Sums) -> None:
        """Before the first item, so that the sum `current` is the log posterior."""
        if self.follows_estimate:
            sums["current"] += self.log_prior

    def views(
        self, step: int, sums: Sums, examinees: int, *, with_doubt: bool
    ) -> tuple[list[View], Floats | float]:
        """The view to choose by, then those as good; and the lead of the estimate's peak."""
        area = self.due[step]
        if not self.own:
            at = self._points(sums, examinees, with_doubt)
            return [View(self.merit, self.rankings[area], points) for points in at], np.inf
        members, (merits, lead) = self.members[area], self.own(step, sums, with_doubt=with_doubt)
        return [View(x, members[_rank(x[:, members])], np.arange(examinees)) for x in merits], lead

    def _points(self, sums: Sums, examinees: int, with_doubt: bool) -> tuple[Ints, ...]:
        """Each examinee's row of `merit`; and again, by the highest mode if two are as likely."""
        if not self.follows_estimate:
            return (np.zeros(examinees, dtype=np.intp),) * 2
        posterior = sums["current"]
        if not with_doubt:
            return (self.point[posterior.argmax(axis=1)],)
        is_mode = posterior >= posterior.max(axis=1, keepdims=True) - 1e-11
        return self.point[is_mode.argmax(axis=1)], self.point[::-1][is_mode[:, ::-1].argmax(axis=1)]


class Pools:
    """What a batch of examinees has had. `who` says which of them a call is about."""

    def __init__(self, selector: Selector, examinees: int, rng: np.random.Generator) -> None:
        self.selector, self.rng = selector, rng
        self.state = np.zeros((examinees, len(selector.area)), dtype=np.int8)
        self.spent = np.zeros((examinees, len(selector.members)), dtype=np.intp)

    def choose(self, step: int, who: Ints, view: View) -> Ints:
        area, admission = self.selector.due[step], self.selector.admission
        members = self.selector.members[area]
        items, rows = np.empty(len(who), dtype=np.intp), np.arange(len(who))
        while len(rows):
            is_dry = self.spent[who[rows], area] == len(members)
            dry, rows = rows[is_dry], rows[~is_dry]
            if len(dry):
                items[dry] = self._any_of(who[dry], members[None], SET_ASIDE, len(members))
            items[rows] = self._select(area, who[rows], view._replace(points=view.points[rows]))
            if admission is None:
                break
            rows = rows[self.rng.random(len(rows)) >= admission[items[rows]]]
            self.mark(who[rows], items[rows], SET_ASIDE)
        return items

    def mark(self, who: Ints, items: Ints, state: int) -> None:
        self.spent[who, self.selector.area[items]] += self.state[who, items] == FREE
        self.state[who, items] = state

    def shortfall(self, step: int, who: Ints, view: View, items: Ints) -> Floats:
        """By what share each item's merit is below that of the last one that could be drawn."""
        selector, area = self.selector, self.selector.due[step]
        short = np.zeros(len(who))
        if not selector.is_random and selector.admission is None:
            best = self._best(area, who, view)
            rank = np.cumsum(self.state[who[:, None], best] == FREE, axis=1)
            last = np.minimum(rank, selector.design.randomesque).argmax(axis=1)
            needed = view.merit[view.points, best[np.arange(len(who)), last]]
            short = np.maximum(needed - view.merit[view.points, items], 0)
            short /= np.maximum(abs(needed), 1e-300)
        is_wrong = (selector.area[items] != area) | (self.state[who, items] == GIVEN)
        return np.where(is_wrong, np.inf, short)

    def _select(self, area: int, who: Ints, view: View) -> Ints:
        if not self.selector.is_random:
            best = self._best(area, who, view)
            return self._any_of(who, best, FREE, self.selector.design.randomesque)
        # A blind draw is usually free, which saves looking through a large bank.
        members = self.selector.members[area]
        items = members[self.rng.integers(len(members), size=len(who))]
        again = self.state[who, items] != FREE
        items[again] = self._any_of(who[again], members[None], FREE, len(members))
        return items

    def _best(self, area: int, who: Ints, view: View) -> Ints:
        """[examinee, rank]: enough of the best items to hold all that may be drawn."""
        enough = self.spent[who, area].max(initial=0) + self.selector.design.randomesque
        return view.ranking[view.points, :enough]

    def _any_of(self, who: Ints, items: Ints, state: int, first: int) -> Ints:
        """For each examinee, a draw from the `first` of these items that are in this state."""
        fits = self.state.take(who[:, None] * self.state.shape[1] + items) == state
        rows = np.arange(len(who))
        if first > 1:
            cells = np.flatnonzero(fits)
            starts = np.searchsorted(cells, np.arange(len(who) + 1) * fits.shape[1])
            among = np.minimum(np.diff(starts), first)
            place = cells[starts[:-1] + self.rng.integers(among, dtype=np.int32)]
            place -= rows * fits.shape[1]
        else:
            place = fits.argmax(axis=1)
        drawn: Ints = np.broadcast_to(items, fits.shape)[rows, place]
        return drawn


def _merit(
    bank: Bank, design: Design, at_points: Floats | None, curves: Curves
) -> tuple[Floats, Ints]:
    """Merit[point, item], and the point for each value of the current estimate."""
    cuts, estimates = floats(design.rule.cuts), estimate_points(design)
    only = np.zeros(len(estimates), dtype=np.intp)
    match "order" if has_own_merits(design) else design.selection:
        case "cut":
            return information(bank, cuts, curves).sum(axis=0, keepdims=True), only
        case "kl":
            k, at_edges = len(cuts), probabilities(bank, indifference_edges(design.rule), curves)
            return floats([[(p[k:] * (log(p[k:]) - log(p[:k]))).sum() for p in at_edges]]), only
        case "order" | "random":
            return floats([np.arange(len(bank), 0, -1)]), only
        case "estimate" if at_points is not None:
            return at_points, np.arange(len(estimates))
        case "nearest-cut":
            halfway = (cuts[:-1] + cuts[1:]) / 2
            return information(bank, cuts, curves), np.searchsorted(halfway, estimates + 1e-12)
    raise InputError(f"the plain simulator has no selection {design.selection}")


def _rank(merit: Floats) -> Ints:
    """Positions from best to worst in each row; in bank order where only rounding parts them."""
    ranking = np.argsort(-merit, axis=1)
    falling = np.take_along_axis(merit, ranking, axis=1)
    is_lower = -np.diff(falling, axis=1, prepend=falling[:, :1]) > 1e-13 * abs(falling)
    keys: Ints = np.cumsum(is_lower, axis=1) * merit.shape[1] + ranking
    return np.sort(keys, axis=1) % len(merit.T)


def areas_due(bank: Bank, design: Design) -> tuple[list[Ints], list[int]]:
    """Each content area's items, and the area that is due at each step, the same for everyone."""
    if design.content is None:
        return [np.arange(len(bank))], [0] * design.max_items
    areas = bank.areas(design.content)
    sizes = floats([len(members) for members in areas.values()])
    shares = {label_key(name): share for name, share in design.content_shares.items()}
    if shares and set(shares) != set(map(label_key, areas)):
        raise InputError(f"give a share for each of the areas {', '.join(areas)}, and no other")
    target = floats([shares[label_key(name)] for name in areas]) if shares else sizes
    if sizes[target > 0].sum() < design.max_items:
        raise InputError(f"the areas in use have fewer than {design.max_items} items")
    target, given, due = target / target.sum(), np.zeros(len(areas)), []
    for n in range(design.max_items):
        behind = np.where((given < sizes) & (target > 0), target - given / max(n, 1), -np.inf)
        due.append(int(np.argmax(behind >= behind.max() - 1e-12)))
        given[due[-1]] += 1
    return [np.array(members) for members in areas.values()], due
