"""Items of one kind as rows of real numbers, every one of which stands for a legal item.

θ is in SDs of the calibration sample, from its mean. The columns are log |slope| and the mean
threshold. Then come the logits of the two asymptotes; or the logs of the gaps between graded
thresholds; or the distances of the partial-credit steps, but the last, from their mean.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data import limits
from irtproof_numeric.data.items import GradedItem, Item, LogisticItem, PartialCreditItem
from irtproof_numeric.data.population import Normal

SLOPE, LOCATION = 0, 1
_NEAREST = 1e-6  # an asymptote at 0 or 1 is taken to be this far from it
_REACH = limits.MAGNITUDE / 2


class Coordinates(ABC):
    """`estimates` is [item, column]. Any `z` is too, with further axes in front if need be."""

    # What each column's SD over a bank is taken to be until the items say otherwise.
    spreads: tuple[float, ...]

    def __init__(self, items: Sequence[Any], population: Normal) -> None:
        self.items, self.steps = items, items[0].categories - 1
        self.mean, self.sd = float(population.mean), float(population.sd)
        self.parameters = np.array([[float(x) for x in self.values(item)] for item in items])
        self.signs = np.sign(self.parameters[:, :1])
        self.units = self.sd * np.array([[float(item.D)] for item in items])
        self.estimates = self.of(self.parameters)

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The parameters, as `Item.columns` has them."""

    @staticmethod
    @abstractmethod
    def values(item: Any) -> tuple[Any, ...]: ...

    @abstractmethod
    def of(self, parameters: Floats) -> Floats: ...

    @abstractmethod
    def parameters_at(self, z: Floats) -> Floats: ...

    @abstractmethod
    def probabilities(self, z: Floats, theta: Floats) -> Floats:
        """As [item, category, θ]."""

    @abstractmethod
    def regular(self, z: Floats) -> Floats:
        """Column for column: slope, intercept and so on, in which a likelihood is nearly normal."""

    @abstractmethod
    def stretch(self, z: Floats, log_factor: Any) -> Floats:
        """The same items, on a θ that is wider by this factor."""

    @abstractmethod
    def item(self, j: int, values: list[Any]) -> Item: ...

    @property
    def centres(self) -> Floats:
        """Where each column's mean is taken to be, very weakly."""
        return np.asarray(np.median(self.estimates, axis=0))

    def jacobian(self) -> Floats:
        """The parameters' derivatives at the estimates, as [item, parameter, column]."""
        return differences(self.parameters_at, self.estimates, range(len(self.names)))

    def _slopes(self, z: Floats) -> Floats:
        return np.asarray(self.signs * np.exp(z[..., :1]))

    def _standard(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        return np.log(abs(a) * self.units), (b - self.mean) / self.sd

    def _reported(self, z: Floats, thresholds: Floats) -> tuple[Floats, Floats]:
        a = self._slopes(z.clip(-600, 600)) / self.units
        return a.clip(-_REACH, _REACH), self.mean + self.sd * thresholds


class Binary(Coordinates):
    names = ("a", "b", "c", "d")
    spreads = (0.2, 0.5, 0.35, 0.35)
    _USUAL_ASYMPTOTES = (math.log(0.2 / 0.8), math.log(0.9 / 0.1))

    @staticmethod
    def values(item: Any) -> tuple[Any, ...]:
        return item.a, item.b, item.c, item.d

    @property
    def centres(self) -> Floats:
        return np.concatenate([super().centres[:2], self._USUAL_ASYMPTOTES])

    def of(self, parameters: Floats) -> Floats:
        asymptotes = logit(parameters[:, 2:].clip(_NEAREST, 1 - _NEAREST))
        return np.hstack([*self._standard(parameters[:, :1], parameters[:, 1:2]), asymptotes])

    def parameters_at(self, z: Floats) -> Floats:
        a, b = self._reported(z, z[..., 1:2])
        d = expit(z[..., 3:].clip(-30, None))
        c = np.minimum(expit(z[..., 2:3]), d * (1 - _NEAREST / 10))
        return np.concatenate([a, b.clip(-_REACH, _REACH), c, d], axis=-1)

    def probabilities(self, z: Floats, theta: Floats) -> Floats:
        c, d = expit(z[:, 2:3]), expit(z[:, 3:])
        out = np.empty((len(z), 2, len(theta)))
        out[:, 1] = c + np.maximum(d - c, 0) * _logistic(self._slopes(z) * (theta - z[:, 1:2]))
        out[:, 0] = 1 - out[:, 1]
        return out

    def regular(self, z: Floats) -> Floats:
        slope = np.exp(z[:, :1])
        return np.hstack([slope, slope * z[:, 1:2], expit(z[:, 2:])])

    def stretch(self, z: Floats, log_factor: Any) -> Floats:
        slope, location = z[..., :1] - log_factor, z[..., 1:2] * np.exp(log_factor)
        return np.concatenate([slope, location, z[..., 2:]], axis=-1)

    def item(self, j: int, values: list[Any]) -> Item:
        item, (a, b, c, d) = self.items[j], values
        return LogisticItem(id=item.id, D=item.D, a=a, b=b, c=c, d=d, model=item.model)


class _Thresholds(Coordinates):
    @property
    def names(self) -> tuple[str, ...]:
        return ("a", *(f"b{k + 1}" for k in range(self.steps)))

    @staticmethod
    def values(item: Any) -> tuple[Any, ...]:
        return item.a, *item.b

    @abstractmethod
    def _thresholds(self, z: Floats) -> Floats: ...

    def parameters_at(self, z: Floats) -> Floats:
        reach = _REACH / self.sd / 2
        held = np.concatenate([z[..., :2].clip(-reach, reach), self._held(z[..., 2:])], axis=-1)
        return np.concatenate(self._reported(z, self._thresholds(held)), axis=-1)

    @abstractmethod
    def _held(self, shape: Floats) -> Floats:
        """Within what float64 and the limits on a parameter allow."""

    def item(self, j: int, values: list[Any]) -> Item:
        drawn: Item = replace(self.items[j], a=values[0], b=tuple(values[1:]))
        return drawn


class Graded(_Thresholds):
    @property
    def spreads(self) -> tuple[float, ...]:  # type: ignore[override]
        return (0.2, 0.5, *[0.2] * (self.steps - 1))

    def of(self, parameters: Floats) -> Floats:
        slope, b = self._standard(parameters[:, :1], parameters[:, 1:])
        return np.column_stack([slope, b.mean(axis=1), np.log(abs(np.diff(b)) + 1e-300)])

    def _thresholds(self, z: Floats) -> Floats:
        rises = np.zeros((*z.shape[:-1], self.steps))
        rises[..., 1:] = np.cumsum(np.exp(z[..., 2:]), axis=-1)
        centred = rises - rises.sum(axis=-1, keepdims=True) / self.steps
        return np.asarray(z[..., 1:2] + self.signs * centred)

    def _held(self, shape: Floats) -> Floats:
        return shape.clip(math.log(1e-9 / self.sd), math.log(_REACH / self.sd / 2 / self.steps))

    def probabilities(self, z: Floats, theta: Floats) -> Floats:
        above = _logistic(self._slopes(z)[..., None] * (theta - self._thresholds(z)[..., None]))
        out = np.empty((len(z), self.steps + 1, len(theta)))
        out[:, 0], out[:, 1:] = 1, above
        out[:, :-1] -= above
        return out

    def regular(self, z: Floats) -> Floats:
        slope = np.exp(z[:, :1])
        return np.hstack([slope, slope * z[:, 1:2], slope * np.exp(z[:, 2:])])

    def stretch(self, z: Floats, log_factor: Any) -> Floats:
        slope, location = z[..., :1] - log_factor, z[..., 1:2] * np.exp(log_factor)
        return np.concatenate([slope, location, z[..., 2:] + log_factor], axis=-1)


class PartialCredit(_Thresholds):
    @property
    def spreads(self) -> tuple[float, ...]:  # type: ignore[override]
        return (0.2, 0.5, *[0.3] * (self.steps - 1))

    def of(self, parameters: Floats) -> Floats:
        slope, b = self._standard(parameters[:, :1], parameters[:, 1:])
        location = b.mean(axis=1, keepdims=True)
        return np.hstack([slope, location, (b - location)[:, :-1]])

    def _thresholds(self, z: Floats) -> Floats:
        last = -z[..., 2:].sum(axis=-1, keepdims=True)
        return np.asarray(z[..., 1:2] + np.concatenate([z[..., 2:], last], axis=-1))

    def _held(self, shape: Floats) -> Floats:
        reach = _REACH / self.sd / 2 / self.steps
        return shape.clip(-reach, reach)

    def probabilities(self, z: Floats, theta: Floats) -> Floats:
        logits = np.zeros((len(z), self.steps + 1, len(theta)))
        steps = self._slopes(z)[..., None] * (theta - self._thresholds(z)[..., None])
        logits[:, 1:] = np.cumsum(steps, axis=1)
        terms = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(terms / terms.sum(axis=1, keepdims=True))

    def regular(self, z: Floats) -> Floats:
        slope = np.exp(z[:, :1])
        return np.hstack([slope, slope * z[:, 1:]])

    def stretch(self, z: Floats, log_factor: Any) -> Floats:
        return np.concatenate([z[..., :1] - log_factor, z[..., 1:] * np.exp(log_factor)], axis=-1)


FAMILIES: dict[type[Item], type[Coordinates]] = {
    LogisticItem: Binary,
    GradedItem: Graded,
    PartialCreditItem: PartialCredit,
}


def differences(f: Any, z: Floats, columns: Any, step: float = 1e-4) -> Floats:
    """The central differences of f(z) by these columns, along a new last axis."""
    nudges = step * np.eye(z.shape[-1])[list(columns)]
    return np.stack([(f(z + nudge) - f(z - nudge)) / (2 * step) for nudge in nudges], axis=-1)


def _logistic(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(np.minimum(-x, 700))))
