"""An item's standard errors, kept in the parameterisation that they were reported in."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ParameterEstimate:
    """One estimated parameter of a bank's source, such as an intercept or the logit of c.

    `moves` has the derivative by it of each of the item's parameters that depends on it, under
    the names of `Item.columns`. Estimates of several items with one `shared` label are one.
    """

    name: str
    standard_error: float
    moves: tuple[tuple[str, float], ...]
    shared: str = ""


@dataclass(frozen=True, kw_only=True)
class ItemErrors:
    """What is uncertain about an item. Whatever no estimate moves was fixed, and counts as known.

    `correlations` are those of the `estimates`, if the source gives them. `problem` says why the
    source's errors cannot be used, which matters only to an analysis that asks for them.
    """

    estimates: tuple[ParameterEstimate, ...] = ()
    correlations: tuple[tuple[float, ...], ...] | None = None
    problem: str = ""

    def jacobian(self, parameters: tuple[str, ...]) -> list[list[float]]:
        """The derivatives, as [parameter, estimate]."""
        moves = [dict(estimate.moves) for estimate in self.estimates]
        return [[by.get(name, 0.0) for by in moves] for name in parameters]
