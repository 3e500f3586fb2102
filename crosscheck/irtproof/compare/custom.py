"""The formulas of a bank that has users' models: what can be compared, and what a failure means."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from irtproof.compare.checks import Cause, Check, Finding
from irtproof.compare.curves import OF_ITEMS, ROUTES, check_quantity
from irtproof.precise.arithmetic import UnconfirmedError
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem, Definition

# What follows from the probabilities and information that `CustomModel.code` prints.
PRINTED = (
    *("probabilities", "information", "total_information"),
    *("expected_score", "score_distribution", "score_tails"),
)
FAR_THETA = 4
# Up to this, an error nearer in is put down to lost digits too, as in the tail of a steep item.
SMALL_ERROR = 1e-9
_CODE = {
    "fast": ("compiled", "Analyses run this code, unless they are asked for digits (--digits)."),
    "generated": ("printed", "Only the generated route runs this code."),
}


def by_model(bank: Bank) -> dict[Definition | None, list[int]]:
    """The positions of each user's model, and under None those of the built-in ones."""
    positions = defaultdict(list)
    for j, item in enumerate(bank):
        positions[item.definition if isinstance(item, CustomItem) else None].append(j)
    return positions


def check_formulas(
    bank: Bank, theta: Sequence[float], quantities: Sequence[str]
) -> Iterator[Finding]:
    """Each model's items by themselves, so that a failure has an owner, and then the whole test."""
    from irtproof_derivations.route import NotGeneratedError, probabilities

    of_items = [name for name in quantities if name in OF_ITEMS]
    all_printed = True
    for model, positions in by_model(bank).items():
        items = bank.take(positions)
        if model is None:
            yield from (check for name in of_items for check in check_quantity(name, items, theta))
            continue
        try:
            is_printed = probabilities(items, [0]).size > 0
        except NotGeneratedError as refusal:
            all_printed = is_printed = False
            yield f"The generated route was left out where {refusal}."
        found = [pair for x in theta for pair in _near(x, items, _at(x, of_items), is_printed)]
        yield from (finding for _, finding in found)
        checks = [(x, finding) for x, finding in found if isinstance(finding, Check)]
        yield from map(Cause, _causes(model, checks))
    of_tests = [name for name in quantities if name not in OF_ITEMS]
    yield from (finding for x in theta for _, finding in _near(x, bank, of_tests, all_printed))
    if "kl_information" in quantities:
        yield "For models defined in SymPy, KL information was not checked in the far tails."
    if set(quantities) - set(PRINTED):
        yield (
            "For models defined in SymPy the generated route has only probabilities, information"
            " and their sums; the rest was compared on the other two routes."
        )


def _at(theta: float, quantities: Sequence[str]) -> list[str]:
    """Far out on an asymptote, KL information cancels tens of thousands of bits."""
    return [name for name in quantities if name != "kl_information" or abs(theta) < FAR_THETA]


def _near(
    theta: float, bank: Bank, quantities: Sequence[str], is_printed: bool
) -> Iterator[tuple[float, Finding]]:
    """A tail such as exp(−exp(z)) soon leaves even the precise route's range. Then come nearer."""
    for point in (theta, theta / 2, theta / 4, theta / 8):
        try:
            checks = [
                (point, check)
                for name in quantities
                for routes in [ROUTES if is_printed and name in PRINTED else ["fast"]]
                for check in check_quantity(name, bank, [point], routes)
            ]
        except UnconfirmedError as error:
            if len(bank) > 1 and quantities[0] in OF_ITEMS:
                for j in range(len(bank)):
                    yield from _near(theta, bank.take([j]), quantities, is_printed)
                return
            refusal = error
            continue
        yield from checks
        if point != theta:
            note = f"The precise route could not confirm some values at θ = {theta:g}"
            yield point, f"{note}, so they were checked nearer to 0."
        return
    yield theta, f"Some formulas were not checked at θ = {theta:g}, nor nearer to 0: {refusal}."


def _causes(model: Definition, made: Sequence[tuple[float, Check]]) -> Iterator[str]:
    failed = [(point, check) for point, check in made if not check.ok]
    for route, (code, users) in _CODE.items():
        if own := [(point, check) for point, check in failed if check.route == route]:
            wrong = dict.fromkeys(point for point, _ in own)
            right = dict.fromkeys(point for point, _ in made if point not in wrong)
            worst = max((check for _, check in own), key=lambda check: check.share)
            size = f"is off by {worst.error:.2g}" if math.isfinite(worst.error) else "is not finite"
            yield (
                f"The code {code} for the model {model.name} misses its definition at"
                f" θ = {_listed(wrong)}{f' and meets it at {_listed(right)}' if right else ''}."
                f" Its worst value ({worst.quantity}, {worst.where}) {size}. {users}"
            )
    if failed and all(abs(x) >= FAR_THETA or check.error <= SMALL_ERROR for x, check in failed):
        yield (
            "Digits are lost like this in a tail, where a formula overflows or subtracts nearly"
            " equal numbers: try giving each category's probability in a form that does neither."
        )


def _listed(points: dict[float, None]) -> str:
    return ", ".join(f"{point:g}" for point in points)
