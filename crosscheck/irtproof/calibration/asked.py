"""The calibration error that was asked for, checked once for every analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from irtproof.calibration.keywords import KEYWORDS
from irtproof.departures.asked import Departures
from irtproof.files.draws import read_draws
from irtproof.report.digits import counted
from irtproof.reporting_scale import THETA
from irtproof.routes import require_bank
from irtproof_numeric.calibration.draws import pool_of, require_drawable
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.errors import InputError

# Winsteps centres the items, and its standard errors leave the sample's mean out.
_CENTRED_ON_ITEMS = "Winsteps"


def split_calibration(
    bank: Bank, keywords: Mapping[str, Any]
) -> tuple[Calibration | None, dict[str, Any]]:
    """The calibration among the keywords, with any draws in the bank's order; and the others."""
    others = {name: value for name, value in keywords.items() if name not in KEYWORDS}
    n, errors, draws, whole = (keywords.get(name) for name in KEYWORDS)
    if n is not None or errors or draws is not None:
        if whole is not None:
            raise InputError("calibration= has its own source; leave the other keyword out")
        whole = Calibration(n=n, standard_errors=errors or False, draws=_banks(draws, bank))
    if whole is None:
        return None, others
    if not isinstance(whole, Calibration):
        raise InputError(f"calibration must be a Calibration, as of n=500; got {whole!r:.60}")
    require_bank(bank)
    if whole.draws is not None:
        used = (Departures.of(bank, THETA, {"true_bank": x}).true_bank for x in whole.used_draws())
        return replace(whole, draws=[draw for draw in used if draw]), others
    require_drawable(bank, whole)
    is_centred = bank.format.startswith(_CENTRED_ON_ITEMS)
    return replace(whole, anchored=whole.anchored or is_centred), others


def _banks(draws: Any, bank: Bank) -> Sequence[Bank] | None:
    if draws is None or (isinstance(draws, Sequence) and not isinstance(draws, str)):
        return draws
    return read_draws(draws, bank)


def source_words(calibration: Calibration) -> str:
    if calibration.draws is not None:
        return counted(len(calibration.draws), "posterior draw")
    if calibration.n:
        return f"{calibration.n:,} people for each item"
    return "the bank's standard errors"


def calibration_conventions(bank: Bank, calibration: Calibration | None) -> dict[str, object]:
    if calibration is None:
        return {"item_parameters": "taken as known"} if bank.has_standard_errors else {}
    stated: dict[str, object] = {"calibration": source_words(calibration)}
    if calibration.draws is not None:
        return stated
    return stated | {
        "calibration_population": f"{calibration.population}, on θ",
        "calibration_form_length": calibration.form_length or "every item",
        "anchored": "yes" if calibration.anchored else "no",
        "shrinkage": "empirical Bayes" if calibration.shrinkage else "none",
        "calibration_draws": calibration.count,
        "calibration_seed": calibration.seed,
    }


def calibration_key(bank: Bank, calibration: Calibration) -> tuple[object, ...]:
    """All that the draws depend on, besides the bank's parameters."""
    if calibration.draws is not None:
        return tuple(draw.sha256 for draw in calibration.draws)
    pool = pool_of(bank, calibration)
    return calibration, pool.sha256, [item.model for item in pool], pool.standard_errors
