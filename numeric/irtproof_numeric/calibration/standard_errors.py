"""The likelihood that a file's standard errors stand for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration.coordinates import Coordinates
from irtproof_numeric.calibration.likelihood import FLATTEST, Likelihood, regularised
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import item_label
from irtproof_numeric.data.standard_errors import ItemErrors

# What a calibration's prior may have added to the information on an asymptote, as a multiple of it.
_ASYMPTOTE_PRIORS = np.r_[0, np.logspace(-5, 1, 31)]


def moves(coordinates: Coordinates, errors: Sequence[ItemErrors]) -> list[Floats]:
    """For each item, its columns' derivatives by its estimates, as [column, estimate]."""
    found = []
    for back, each in zip(np.linalg.inv(coordinates.jacobian()), errors, strict=True):
        jacobian = np.array(each.jacobian(coordinates.names)).reshape(len(back), -1)
        slopes = back @ jacobian
        slopes[abs(slopes) <= 1e-6 * abs(back).max(axis=1)[:, None] * abs(jacobian).max(axis=0)] = 0
        found.append(slopes)
    return found


def own(errors: ItemErrors) -> list[int]:
    """The estimates that are of this item alone."""
    return [k for k, estimate in enumerate(errors.estimates) if not estimate.shared]


def free_columns(id: str, slopes: Floats, errors: ItemErrors) -> tuple[int, ...]:
    mine = slopes[:, own(errors)]
    free = np.flatnonzero(mine.any(axis=1))
    if len(free) != mine.shape[1] or np.linalg.slogdet(mine[free]).sign == 0:
        names = ", ".join(errors.estimates[k].name for k in own(errors))
        raise InputError(
            f"{item_label(id)} has standard errors for {names} alone; give one for each threshold,"
            " or use --calibration-n"
        )
    return tuple(free.tolist())


def matched(
    unit: Likelihood, errors: Sequence[ItemErrors], of_scale: Floats
) -> tuple[Likelihood, Floats]:
    """The likelihood with these errors, and the sample size that they suggest, as [item, way].

    `unit` is that of one person. A file's errors include the errors of the scale, which all items
    share and which are drawn apart. `of_scale` has them for one person, as [item, column, way]. As
    much of the remaining precision as can be is taken as a sample's, and the rest as normal.
    """
    slopes = moves(unit.coordinates, errors)
    to_columns = np.array([x[unit.free][:, own(e)] for x, e in zip(slopes, errors, strict=True)])
    to_estimates = np.linalg.inv(to_columns)
    given = np.array([[e.estimates[k].standard_error for k in own(e)] for e in errors])
    information = regularised(unit.derivatives(unit.estimates)[1])

    # Most programs put a prior on c. It loosens c's tie to a and b, which their errors show.
    is_asymptote = np.isin(np.arange(len(unit.free)), unit.asymptotes)
    weights = _ASYMPTOTE_PRIORS[: None if is_asymptote.any() else 1, None, None, None]
    precisions = information + weights * information * np.diag(is_asymptote)
    covariances = (
        to_estimates @ (np.linalg.inv(precisions) + of_scale @ of_scale.mT) @ to_estimates.mT
    )
    sds = np.sqrt(covariances.diagonal(axis1=-2, axis2=-1))
    best = np.log(sds / given).var(axis=-1).argmin(axis=0), np.arange(len(errors))
    sd = sds[best]
    expected = covariances[best] / sd[:, :, None] / sd[:, None]
    stated = expected.copy()
    for j, each in enumerate(errors):
        if each.correlations is not None:
            stated[j] = np.array(each.correlations)[np.ix_(own(each), own(each))]

    whitened = _power(stated, -0.5) / given[:, None] @ to_estimates
    unit_whitened = _power(expected, -0.5) / sd[:, None] @ to_estimates
    stiff, unit_stiff = (((x @ of_scale) ** 2).sum(axis=1) for x in (whitened, unit_whitened))
    # This takes an error of the stated covariance to one of the expected.
    rescaled = to_columns @ (sd[:, :, None] * _power(expected, 0.5)) @ whitened
    precision = rescaled.mT @ precisions[best] @ rescaled
    whitening = np.linalg.inv(np.linalg.cholesky(information))
    sizes = np.linalg.eigvalsh(whitening @ precision @ whitening.mT)[:, 0].clip(0) * (1 - 1e-6)
    rest = precision - sizes[:, None, None] * information
    return replace(unit, sizes=sizes, rest=rest), stiff / (unit_stiff + 1e-300)


def _power(correlations: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(correlations)
    return np.asarray(vectors * values.clip(FLATTEST / 100)[:, None] ** exponent @ vectors.mT)
