"""Roots of many rising functions at once. SciPy's solvers take longer to import than to run."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from irtproof_numeric.arrays import Floats, Integers

Functions: TypeAlias = Callable[[Floats, Integers], Floats]
"""f(θ, which)[i] is the value at θ[i] of the function numbered which[i]. It may be infinite."""

EPSILON = float(np.finfo(float).eps)
FAR = 1e100
"""At θ = ±FAR every response function has reached its limit."""


def rising_roots(f: Functions, start: Floats, which: Integers) -> Floats:
    """Step away from `start` until the sign changes, then close the bracket. Roots must exist."""
    near, f_near = start.copy(), f(start, which)
    far, f_far = near.copy(), f_near.copy()
    side, step = np.sign(f_near), 0.5
    while (open_ := np.flatnonzero(side * f_far > 0)).size:
        if step > 10 * FAR:
            raise ArithmeticError("a function that was taken to have a root has none")
        near[open_], f_near[open_] = far[open_], f_far[open_]
        far[open_] -= side[open_] * step
        f_far[open_] = f(far[open_], which[open_])
        step *= 3
    return bracketed_roots(f, which, (near, f_near), (far, f_far))


def bracketed_roots(
    f: Functions, which: Integers, one_end: tuple[Floats, Floats], other_end: tuple[Floats, Floats]
) -> Floats:
    """Chandrupatla's (1997) method, to the last bits. Each end is (θ, f), of opposite signs."""
    (a, fa), (b, fb) = one_end, other_end
    roots, place = np.empty(len(a)), np.arange(len(a))
    with np.errstate(all="ignore"):
        t = np.nan_to_num(fa / (fa - fb), nan=0.5).clip(0.1, 0.9)
        while True:
            roots[place] = np.where(abs(fa) < abs(fb), a, b)
            least = 2 * EPSILON * (abs(roots[place]) + 0.5) / abs(b - a)
            going = (least < 0.5) & (fa != 0) & (fb != 0)
            if not going.any():
                return roots
            a, fa, b, fb, t, least, place = (v[going] for v in (a, fa, b, fb, t, least, place))
            x = a + np.minimum(np.maximum(t, least), 1 - least) * (b - a)
            fx = f(x, which[place])
            same = (fx > 0) == (fa > 0)
            c, fc = np.where(same, a, b), np.where(same, fa, fb)
            a, fa, b, fb = x, fx, np.where(same, b, a), np.where(same, fb, fa)
            # Inverse quadratic interpolation where it is monotone; else bisection.
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            t = fa / (fb - fc) * (fc / (fb - fa) - (c - a) / (b - a) * fb / (fc - fa))
            t = np.where((phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi), t, 0.5)
