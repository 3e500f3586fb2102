"""The raw-to-scale table of a fixed form or of a panel's paths, and the errors of its scores."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from irtproof.manual.measuring import Setting
from irtproof.manual.records import ScoreRow
from irtproof.placement import population_words
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.classification.errors import ListedScores
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Normal
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.true_score import theta_at

HIGHEST_SCORE = 1_000


class Sum(NamedTuple):
    """The items that are summed, and each sum's category: k + ½ where a tie goes half each way."""

    bank: Bank
    categories: Floats | Integers
    lowest_score: int
    path: tuple[str, ...] = ()


def inverse_tcc(bank: Bank, ends: tuple[float, float]) -> Floats:
    """For each summed score, the θ with that true score, or the nearer end of the range."""
    scores = np.arange(bank.max_score + 1.0)
    least, most = route.expected_score(bank, as_floats(ends))
    # A true score can round to just past its limit, which no θ reaches.
    slack = 1e-12 * bank.max_score
    inside = (least + slack < scores) & (scores < most - slack)
    theta = np.where(scores < (least + most) / 2, float(ends[0]), float(ends[1]))
    theta[inside] = theta_at(bank, scores[inside])
    return theta


def summed_score_fields(
    setting: Setting,
    sums: Sequence[Sum],
    chances: Callable[[Floats], Floats],
    prior: Normal | None = None,
) -> dict[str, Any]:
    """Those of a `Manual`. `chances` is P(path and score | θ), with the paths side by side."""
    scale, ends = setting.scale, setting.theta_range
    if max(each.bank.max_score for each in sums) > HIGHEST_SCORE:
        return {"scorings": ()}
    by_path = [inverse_tcc(each.bank, ends) for each in sums]
    theta, unit = np.concatenate(by_path), float(scale.unit)
    errors = [route.standard_error(each.bank, x) for each, x in zip(sums, by_path, strict=True)]
    definition = f"the score whose true score is the sum, kept within {setting.span(ends)}"
    scorings = [setting.scoring("inverse TCC", definition, ListedScores(chances, theta, ends))]
    columns: dict[str, Any] = {
        "scaled_score": scale.score(theta),
        "standard_error": unit * np.concatenate(errors),
        "share": Group(setting.population).mean(chances, floor=1e-15),
    } | dict.fromkeys(("eap", "eap_sd"), np.full(len(theta), None))
    if prior:
        mean, sd, _ = route.summed_score_eap(sums[0].bank, prior=prior)
        columns |= {"eap": scale.score(mean), "eap_sd": unit * sd}
        # A sum that is all but impossible under the prior has no EAP, and takes its neighbour's.
        (known,) = np.nonzero(np.isfinite(mean))
        listed = ListedScores(chances, np.interp(range(len(mean)), known, mean[known]))
        definition = f"the posterior mean given the sum; prior {population_words(scale, prior)}"
        scorings.append(setting.scoring("summed-score EAP", definition, listed))
    labels = [
        {"path": each.path, "score": score, "level": _level(setting.levels, category)}
        for each in sums
        for score, category in zip(
            each.bank.scores(each.lowest_score), each.categories, strict=True
        )
    ]
    rows = zip(labels, *(column.tolist() for column in columns.values()), strict=True)
    return {
        "scorings": tuple(scorings),
        "score_range": tuple(float(scale.exact_score(end)) for end in ends),
        "score_table": tuple(
            ScoreRow(**label, **dict(zip(columns, row, strict=True))) for label, *row in rows
        ),
    }


def _level(levels: Sequence[str], category: float) -> str:
    return " or ".join(levels[int(category) : int(np.ceil(category)) + 1])
