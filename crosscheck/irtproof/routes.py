"""Choosing a route, and checking what it is given."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from irtproof.report.digits import Digits
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import as_number, as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

RouteName: TypeAlias = Literal["fast", "generated", "precise"]

MODULES = {
    "fast": "irtproof_numeric.route",
    "generated": "irtproof_derivations.route",
    "precise": "irtproof.precise.route",
}
DEFAULT_DIGITS = 30
_QUADRATIC_IN_LENGTH = ("score_distribution", "score_tails", "summed_score_eap")


class Route:
    """The fast route unless another is named. Asking for digits means the precise route."""

    def __init__(self, name: str | None, digits: int | None) -> None:
        self.name = name or ("fast" if digits is None else "precise")
        require_choice("route", self.name, MODULES)
        if digits is not None:
            limits.require_count("digits", digits, most=limits.DIGITS)
            if self.name != "precise":
                raise InputError(f"the {name} route is float64; digits need the precise route")
        self.digits = (digits or DEFAULT_DIGITS) if self.name == "precise" else None

    @property
    def conventions(self) -> dict[str, object]:
        return {"route": self.name} | ({"digits": self.digits} if self.digits else {})

    def call(
        self, quantity: str, bank: Bank, *arguments: object, **options: object
    ) -> "NDArray[Any]":
        require_bank(bank)
        if quantity in _QUADRATIC_IN_LENGTH:
            bank.require_test_length()
        function = getattr(import_module(MODULES[self.name]), quantity, None)
        if function is None:
            raise InputError(f"the {self.name} route has no {quantity}; use fast or precise")
        if self.digits:
            options["digits"] = self.digits
        values: NDArray[Any] = function(bank, *arguments, **options)
        return values

    def theta(self, theta: object) -> Any:
        """One θ or several, as exact numbers on the precise route and as doubles elsewhere."""
        import numpy as np

        if self.digits:
            return as_numbers("θ", theta)
        if not (isinstance(theta, np.ndarray) and theta.dtype.kind in "fiu" and theta.ndim == 1):
            return np.array(as_numbers("θ", theta), dtype=float)
        if theta.size:  # argmax finds a NaN first
            as_number("θ", theta[np.abs(theta).argmax()])
        return np.ascontiguousarray(theta, dtype=float)

    def shown(self, values: Any, *, offset: int = 0) -> Any:
        """values + offset as a result holds them: doubles, or `Digits` on the precise route."""
        digits = self.digits
        if digits is None:
            return values + offset
        import numpy as np
        from mpmath import fadd

        def rounded(value: Any) -> Digits:
            return Digits.of(fadd(value, offset, dps=2 * digits + 10), digits)

        return np.frompyfunc(rounded, 1, 1)(values)


def require_bank(bank: object) -> None:
    if not isinstance(bank, Bank):
        raise InputError(f"expected a bank, as read_bank returns; got {type(bank).__name__}")
