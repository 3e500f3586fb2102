"""The likelihood of an item's parameters, rebuilt from their estimates.

It is that of a sample whose responses the estimates fit perfectly. With θ known that is the real
likelihood of a 2PL or partial-credit item, whatever the responses were. Unlike a normal curve
around the estimates it has the right skew, and follows the ridge along which c trades against b.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.calibration.coordinates import LOCATION, Binary, Coordinates, differences

NODES = np.linspace(-4, 4, 21)
_WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
_RAREST = 1e-14
FLATTEST = 1e-9


def people_by_evidence(information: Floats) -> Floats:
    """The sample's shares as [θ node, group], in groups whose responses say the same about θ.

    Marginal ML does not know θ. On the scale ∫ √I dθ a form measures it with an SD of 1, so the
    groups are bins of that measure. `information` is the form's at the nodes.
    """
    root = np.sqrt(information)
    scale = np.r_[0, np.cumsum((root[1:] + root[:-1]) / 2 * np.diff(NODES))]
    edges = np.r_[scale[0] - 1, (scale[1:] + scale[:-1]) / 2, scale[-1] + 1]
    below = ndtr(edges - scale[:, None])
    return np.asarray(_WEIGHTS[:, None] * np.diff(below, prepend=0, append=1))


def regularised(information: Floats) -> Floats:
    """No direction has less than the share FLATTEST of a column's, so it has an inverse."""
    return np.asarray(
        information + FLATTEST * (information + 1e-100) * np.eye(information.shape[-1])
    )


@dataclass(frozen=True)
class Likelihood:
    """Of the `free` columns of items of one kind. Every `z` here is [item, free column].

    `people` is from `people_by_evidence`, and `sizes` has each item's sample size. `rest` is any
    further precision, as [item, column, column], which counts as that of a normal error. `rise`
    is the gradient at the estimates, if they are not its maximum.
    """

    coordinates: Coordinates
    free: Integers
    people: Floats
    sizes: Floats
    rest: Floats | None = None
    rise: Floats | None = None

    @cached_property
    def estimates(self) -> Floats:
        return self.coordinates.estimates[:, self.free]

    @property
    def asymptotes(self) -> list[int]:
        """Which of the free columns are."""
        is_binary = type(self.coordinates) is Binary
        return [k for k, column in enumerate(self.free) if is_binary and column > LOCATION]

    def whole(self, z: Floats) -> Floats:
        """With the fixed columns too."""
        fixed = self.coordinates.estimates
        out = np.empty((*z.shape[:-1], fixed.shape[1]))
        out[...] = fixed
        out[..., self.free] = z
        return out

    def log(self, z: Floats) -> Floats:
        """Each item's log likelihood, less that of its estimates."""
        value = self.sizes * np.einsum("jc,jc->j", self._seen, np.log(self._cells(z) / self._seen))
        if self.rest is not None:
            errors = self._errors(z)
            value -= np.einsum("jp,jpq,jq->j", errors, self.rest, errors) / 2
        if self.rise is not None:
            value += np.einsum("jp,jp->j", self.rise, self._errors(z))
        return np.asarray(value)

    def derivatives(self, z: Floats) -> tuple[Floats, Floats]:
        """The gradient of `log`, and the expected information."""
        columns, cells = range(len(self.free)), self._cells(z)
        slopes = differences(self._cells, z, columns)
        scores = (slopes * (self.sizes[:, None] / cells)[..., None]).mT
        gradient, information = scores @ (self._seen - cells)[..., None], scores @ slopes
        if self.rest is not None:
            slopes = differences(self._errors, z, columns)
            gradient -= slopes.mT @ self.rest @ self._errors(z)[..., None]
            information += slopes.mT @ self.rest @ slopes
        if self.rise is not None:
            gradient += differences(self._errors, z, columns).mT @ self.rise[..., None]
        return gradient[..., 0], information

    def _cells(self, z: Floats) -> Floats:
        """The share of the sample with each response in each group, as [item, cell]."""
        p = self.coordinates.probabilities(self.whole(z), NODES)
        return np.asarray((p.reshape(-1, len(NODES)) @ self.people).reshape(len(z), -1) + _RAREST)

    @cached_property
    def _seen(self) -> Floats:
        return self._cells(self.estimates)

    def _regular(self, z: Floats) -> Floats:
        return self.coordinates.regular(self.whole(z))[:, self.free]

    def _errors(self, z: Floats) -> Floats:
        """z less the estimates to first order, and linear in the regular parameters."""
        start, back = self._chart
        return np.asarray(np.einsum("jpq,jq->jp", back, self._regular(z) - start))

    @cached_property
    def _chart(self) -> tuple[Floats, Floats]:
        slopes = differences(self._regular, self.estimates, range(len(self.free)))
        return self._regular(self.estimates), np.asarray(np.linalg.inv(slopes))
