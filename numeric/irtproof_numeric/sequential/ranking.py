"""The order in which a design prefers items, within each content area."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import information, kl_information
from irtproof_numeric.data.bank import Bank, label_key
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, as_number
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.provisional import estimate_grid

# Values this close, relatively, are equal but for rounding.
EQUAL = 1e-13


class Ranking(NamedTuple):
    """Area a's items, best first, are orders[r, edges[a] : edges[a + 1]].

    r is order_at[node] for an estimate on that node of the grid. Areas with no share are left out.
    """

    orders: NDArray[np.int32]
    order_at: Integers
    edges: Integers
    shares: Floats


def rank_items(bank: Bank, design: Design) -> Ranking:
    design.require_fit(bank)
    name = "order" if ranks_anew(design) else str(design.selection)
    merit, order_at = MERITS[name](bank, design.rule)
    areas, shares = content_areas(bank, design)
    edges = np.cumsum([0, *map(len, areas)])
    return ranked_by(
        merit, Ranking(np.hstack(areas)[None].astype(np.int32), order_at, edges, shares)
    )


def ranked_by(merit: Floats, in_bank_order: Ranking) -> Ranking:
    """The same areas, with an order for each row of merit[order, item]."""
    areas = np.split(in_bank_order.orders[0], in_bank_order.edges[1:-1])
    orders = np.hstack([members[_best_first(merit[:, members])] for members in areas])
    return in_bank_order._replace(orders=np.ascontiguousarray(orders))


def ranks_anew(design: Design) -> bool:
    """Whether merits are computed for each examinee. `rank_items` then gives only the areas."""
    by_estimator = design.built_in_selection.needs_estimate and design.estimator is not None
    return by_estimator or bool(design.selector) or design.selection == "posterior"


def content_areas(bank: Bank, design: Design) -> tuple[list[Integers], Floats]:
    """The items and the share of each area that has one, in the order the bank first names them."""
    if design.content is None:
        return [np.arange(len(bank))], np.ones(1)
    members = bank.areas(design.content)
    used = {area: share for area, share in target_shares(bank, design).items() if share > 0}
    return [np.array(members[area]) for area in used], np.array(list(used.values()))


def target_shares(bank: Bank, design: Design) -> dict[str, float]:
    """The share of a test asked of each of `bank.areas`, 0 included. The shares sum to 1.

    A design that does not balance content has none.
    """
    if design.content is None:
        return {}
    members = bank.areas(design.content)
    asked = _by_area(design, members) or {area: len(items) for area, items in members.items()}
    weights = {area: float(as_number(f"the share of {area}", asked[area])) for area in members}
    if min(weights.values()) < 0:
        raise InputError("content shares must not be negative")
    used = [area for area in members if weights[area] > 0]
    size = sum(len(members[area]) for area in used)
    if size < design.max_items:
        raise InputError(
            f"max_items is {design.max_items}, but the areas with a share have {size} items"
        )
    total = float(np.sum([weights[area] for area in used]))
    return {area: weight / total for area, weight in weights.items()}


def _by_area(design: Design, areas: Collection[str]) -> dict[str, Number]:
    """The design's shares, if it has any, under the bank's spelling of each area."""
    labels = {label_key(area): area for area in areas}
    names: dict[str, str] = {}
    for name in design.content_shares:
        first = names.setdefault(label_key(name), name)
        if first != name:
            raise InputError(f"{first!r} and {name!r} are one area; give it one share")
    if names and names.keys() != labels.keys():
        raise InputError(
            f"give a share, or 0, for each area in the column {design.content}:"
            f" {', '.join(map(repr, areas))}; got {', '.join(map(repr, names.values()))}"
        )
    return {labels[key]: design.content_shares[name] for key, name in names.items()}


def _kullback_leibler(bank: Bank, rule: Rule) -> tuple[Floats, Integers]:
    theta_1, theta_2 = indifference_points(rule).T
    return _one_order(kl_information(bank, theta_2, theta_1))


def _at_estimate(bank: Bank, rule: Rule) -> tuple[Floats, Integers]:
    grid = estimate_grid(rule)
    return information(bank, grid), np.arange(len(grid))


def _at_nearest_cut(bank: Bank, rule: Rule) -> tuple[Floats, Integers]:
    nearest = np.searchsorted(halfway_between_cuts(rule), estimate_grid(rule))
    return information(bank, np.array(rule.cuts, float)), nearest


def halfway_between_cuts(rule: Rule) -> Floats:
    """A little below, as an estimate midway takes the higher cut."""
    cuts = np.array(rule.cuts, float)
    return np.asarray((cuts[:-1] + cuts[1:]) / 2 - 1e-9)


def _in_bank_order(bank: Bank, rule: Rule) -> tuple[Floats, Integers]:
    return _one_order(np.zeros((1, len(bank))))


def _one_order(by_cut: Floats) -> tuple[Floats, Integers]:
    return by_cut.sum(axis=0, keepdims=True), np.zeros(1, np.int64)


# What each selection maximises, as [order, item], and the order that each estimate calls for.
MERITS: dict[str, Callable[[Bank, Rule], tuple[Floats, Integers]]] = {
    "cut": lambda bank, rule: _one_order(information(bank, np.array(rule.cuts, float))),
    "kl": _kullback_leibler,
    "order": _in_bank_order,
    "estimate": _at_estimate,
    "nearest-cut": _at_nearest_cut,
    "posterior": _in_bank_order,
    "random": _in_bank_order,
}


def _best_first(merit: Floats) -> Integers:
    """Each row's positions by falling merit, equal values in the order given."""
    order = np.argsort(-merit, axis=1)
    falling = np.take_along_axis(merit, order, axis=1)
    tier = np.zeros_like(order)
    np.cumsum(falling[:, 1:] < falling[:, :-1] * (1 - EQUAL), axis=1, out=tier[:, 1:])
    positions: Integers = np.sort(tier * merit.shape[1] + order, axis=1) % merit.shape[1]
    return positions
