"""Putting a user's cuts and population on θ, and refusing those that the items cannot reach."""

from collections.abc import Sequence

from irtproof.report.digits import significant
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Default, Number, show
from irtproof_numeric.data.population import Normal, Population, as_population
from irtproof_numeric.measured_range import measured_range
from irtproof_numeric.populations import distribution_of, nodes_and_weights

# How far past the range where the items measure a cut or a population may lie, in θ.
FAR = 3


def cuts_on_theta(
    bank: Bank, scale: ReportingScale, cuts: Sequence[Number], *, scores: range = range(0)
) -> tuple[Number, ...]:
    """The cuts on θ. `scores` are the summed scores, where the user could have meant one."""
    placed = tuple(map(scale.to_theta, cuts))
    for cut, theta in zip(cuts, placed, strict=True):
        if _is_mixed_up(bank, scale, float(theta)):
            cause = _likely_cause(bank, scale, "the cut", float(theta))
            if scores and scores[0] <= cut <= scores[-1]:
                cause += " If it is a summed score, give it as --cut-score."
            name = "θ = " * isinstance(cut, Default) + show(cut)
            raise InputError(f"the cut {name} is far outside {_range(bank, scale)}. {cause}")
    return placed


def place_prior(bank: Bank, scale: ReportingScale, prior: Population) -> Population:
    """The prior on θ. It may be as wide as the user likes, if it is centred within reach."""
    placed = _on_theta(scale, prior)
    if _is_mixed_up(bank, scale, centre := distribution_of(placed).centre):
        raise _refusal(bank, scale, "the prior", placed, centre)
    return placed


def place_population(bank: Bank, scale: ReportingScale, population: Population) -> Population:
    """The population on θ. Its centre, and half of it, must be within reach."""
    placed = _on_theta(scale, population)
    low, high = measured_range(bank)
    nodes, weights = nodes_and_weights(placed, breaks=(low - FAR, high + FAR))
    within = weights @ ((low - FAR <= nodes) & (nodes <= high + FAR))
    centre = distribution_of(placed).centre
    if _is_mixed_up(bank, scale, centre) or (within < 0.5 and not scale._trusted):
        raise _refusal(bank, scale, "most of the population", placed, centre)
    return placed


def on_scale(scale: ReportingScale, population: Population) -> Population:
    """A population on θ, as the user would give it."""
    return population.rescaled(scale.exact_score, scale.exact_width)


def population_words(scale: ReportingScale, population: Population) -> str:
    return str(on_scale(scale, population))


def is_default(population: Population) -> bool:
    return all(isinstance(value, Default) for value in vars(as_population(population)).values())


def _on_theta(scale: ReportingScale, population: Population) -> Population:
    return as_population(population).rescaled(scale.to_theta, scale.width_to_theta)


def _is_mixed_up(bank: Bank, scale: ReportingScale, theta: float) -> bool:
    """Far from the items; or out of their range as a scaled score, and in it if taken as θ."""
    low, high = measured_range(bank)
    if scale._trusted or low <= theta <= high:
        return False
    return not low - FAR <= theta <= high + FAR or low <= scale.score(theta) <= high


def _refusal(
    bank: Bank, scale: ReportingScale, subject: str, population: Population, mean: float
) -> InputError:
    if population.follows_scale:
        words = population_words(scale, population)
        what = "--mean and --sd" if isinstance(population, Normal) else "the distribution"
        cause = _likely_cause(bank, scale, what, mean)
    else:
        words = f"mean θ = {significant(mean, 3)}"
        cause = (
            "The table's nodes are read as θ. If they are scaled scores, name their column"
            " scaled_score and give --scale."
        )
    return InputError(f"{subject} ({words}) is far outside {_range(bank, scale)}. {cause}")


def _range(bank: Bank, scale: ReportingScale) -> str:
    ends = scale.span(*measured_range(bank), 1)
    where = f"θ = {ends}" if scale.is_theta else f"{ends} on the scale {scale}"
    return f"the range where these items measure, about {where}"


def _likely_cause(bank: Bank, scale: ReportingScale, what: str, theta: float) -> str:
    low, high = measured_range(bank)
    if not low - FAR <= 0 <= high + FAR:
        return (
            "The bank's parameters are not centred near θ = 0, so they may be on a reporting scale"
            f" themselves: give {what} on the scale of the parameters, without --scale."
        )
    if scale.is_theta:
        return (
            "For values on a reporting scale, A + B θ, give --scale A,B: for T-scores,"
            " --scale 50,10."
        )
    if low <= scale.score(theta) <= high:
        return f"With --scale, give {what} on that scale, not as θ."
    return "Check A and B in --scale A,B: the reported score is A + B θ."
