"""Taking one item from an examinee's ranking, under content balancing and exposure control."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.jit.borrowing import borrowing_kernel
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.sequential.draws import ADMISSION, CHOICE, Keys, uniform
from irtproof_numeric.sequential.ranking import EQUAL

Items: TypeAlias = NDArray[np.int32]
Bits: TypeAlias = NDArray[np.uint32]
"""A set of items, a bit for each."""

NO_ITEM = -1
FREE, SET_ASIDE = range(2)


class Pool(NamedTuple):
    """A `Ranking`, the number of best items to draw among, and each item's chance of admission."""

    orders: Items
    order_at: Integers
    edges: Integers
    shares: Floats
    among: int
    admission: Floats


class Ledger(NamedTuple):
    """By examinee: sets[kind], stock[area, kind] and taken[area]. `items` is by step first.

    Unless items are left unanswered, each step has one area for everyone: due[step], once known.
    """

    keys: Keys
    sets: Bits
    stock: Items
    taken: Items
    items: Items
    due: Integers


def as_bits(members: NDArray[np.bool_]) -> Bits:
    """From [row, item]."""
    padded = np.pad(members, ((0, 0), (0, -members.shape[1] % 32)))
    return np.packbits(np.ascontiguousarray(padded), axis=1, bitorder="little").view("<u4")


@inlined
def holds(bits: Bits, item: int) -> int:
    place = np.uint32(item)
    return int(np.int64(bits[place >> np.uint32(5)] >> (place & np.uint32(31))) & 1)


@inlined
def _flip(bits: Bits, item: int) -> None:
    place = np.uint32(item)
    bits[place >> np.uint32(5)] ^= np.uint32(1) << (place & np.uint32(31))


@inlined
def neediest_area(pool: Pool, ledger: Ledger, row: int, step: int) -> int:
    """Of the areas with items left, the first furthest below its share (Kingsbury & Zara 1989)."""
    if len(ledger.due) and ledger.due[step] >= 0:
        return int(ledger.due[step])
    neediest, need, stock, taken = -1, -np.inf, ledger.stock[row], ledger.taken[row]
    for area in range(len(pool.shares)):
        shortfall = pool.shares[area] * max(step, 1) - taken[area]
        if shortfall > need + 1e-9 and stock[area, FREE] + stock[area, SET_ASIDE]:
            neediest, need = area, shortfall
    if len(ledger.due):
        ledger.due[step] = neediest
    return neediest


@inlined
def is_admitted(pool: Pool, ledger: Ledger, row: int, item: int) -> bool:
    chance = pool.admission[np.uint32(item)]
    return bool(chance >= 1 or uniform(ledger.keys[row], ADMISSION + item) < chance)


@inlined
def pick(
    pool: Pool, ledger: Ledger, row: int, step: int, area: int, members: Items, ranked: Items
) -> None:
    """Give an item of the area. `ranked` has its best `members`, as many as may be needed."""
    key, sets, stock = ledger.keys[row], ledger.sets[row], ledger.stock[row, area]
    draw = CHOICE + (step << 32)
    while True:
        # What Sympson-Hetter control set aside comes back, at random, when nothing is left.
        kind = FREE if stock[FREE] else SET_ASIDE
        if kind == SET_ASIDE or pool.among >= len(members):
            item = members[int(uniform(key, draw) * len(members))]
        else:
            skip = int(uniform(key, draw) * min(pool.among, stock[FREE])) if pool.among > 1 else 0
            item = ranked[next_free(ranked, sets[FREE], 0, skip)]
        draw += 1
        if not holds(sets[kind], item):
            continue
        _flip(sets[kind], item)
        stock[kind] -= 1
        if kind == SET_ASIDE or is_admitted(pool, ledger, row, item):
            break
        _flip(sets[SET_ASIDE], item)
        stock[SET_ASIDE] += 1
    ledger.taken[row, area] += 1
    ledger.items[step, row] = item


@inlined
def next_free(ranked: Items, free: Bits, place: int, skip: int) -> int:
    """The place of the first free item from `place` on, after passing over `skip` free ones."""
    while True:
        skip -= holds(free, ranked[np.uint64(place)])
        if skip < 0:
            return place
        place += 1


@inlined
def best_place(merits: Floats, items: Items, start: int, stop: int, most: float) -> int:
    """Of the places whose merit is equal to `most`, that of the first item in the bank."""
    least, best = most * (1 - EQUAL if most > 0 else 1 + EQUAL), -1
    for place in range(start, stop):
        if merits[np.uint64(place)] >= least and (best < 0 or items[place] < items[best]):
            best = place
    return best


@borrowing_kernel
def choose_in_order(
    pool: Pool, ledger: Ledger, cursor: Items, rows: Integers, start: int, stop: int
) -> None:
    """By a ranking that never changes. No item before cursor[examinee, area] is free."""
    for row in rows:
        for step in range(start, stop):
            area = neediest_area(pool, ledger, row, step)
            if area < 0:
                break
            members = pool.orders[0, pool.edges[area] : pool.edges[area + 1]]
            if ledger.stock[row, area, FREE] and pool.among < len(members):
                cursor[row, area] = next_free(members, ledger.sets[row, FREE], cursor[row, area], 0)
            pick(pool, ledger, row, step, area, members, members[cursor[row, area] :])


@borrowing_kernel
def choose_by_merit(
    pool: Pool,
    ledger: Ledger,
    merit: Floats,
    room: Items,
    merits: Floats,
    rows: Integers,
    step: int,
) -> None:
    """Sort only the head of each ranking: up to the `among` best items that would be admitted."""
    for at in range(len(rows)):
        row, own = rows[at], merit[min(at, len(merit) - 1)]
        area = neediest_area(pool, ledger, row, step)
        members = pool.orders[0, pool.edges[area] : pool.edges[area + 1]]
        free = ledger.sets[row, FREE]
        ranked = room[: len(members)]
        for place in range(len(members)):
            ranked[place] = item = members[place]
            merits[place] = own[np.uint32(item)] if holds(free, item) else np.nan
        wanted = pool.among if pool.among < len(members) else 0
        for head in range(ledger.stock[row, area, FREE]):
            if not wanted:
                break
            most = -np.inf
            for value in merits[head : len(members)]:
                if value > most:
                    most = value
            best = best_place(merits, ranked, head, len(members), most)
            ranked[head], ranked[best], merits[best] = ranked[best], ranked[head], merits[head]
            wanted -= is_admitted(pool, ledger, row, ranked[head])
        pick(pool, ledger, row, step, area, ranked, ranked)


@kernel
def count_given(items: Items, length: Integers, exposure: Integers) -> None:
    for row in range(len(length)):
        for step in range(length[row]):
            exposure[np.uint32(items[step, row])] += 1
