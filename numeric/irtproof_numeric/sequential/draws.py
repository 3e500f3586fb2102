"""Random numbers that depend only on the seed, the stream, the examinee and what is drawn.

Each examinee has a key, which seeds a SplitMix64 generator (Steele, Lea & Flood 2014). Any one of
its outputs can be had without those before it, so neither threads nor the design change a draw.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data import limits
from irtproof_numeric.data.numbers import Number, as_number
from irtproof_numeric.data.population import Discrete, Population
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.populations import distribution_of

Keys: TypeAlias = NDArray[np.uint64]

# Where in an examinee's sequence each kind of draw starts.
RESPONSE, ADMISSION, CHOICE, ABILITY, RETEST = (kind << 48 for kind in range(5))


@formula
def _bits(key: np.uint64, number: int) -> np.uint64:
    z = key + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@formula
def uniform(key: np.uint64, number: int) -> float:
    """Draw `number` of the examinee with this key, in [0, 1)."""
    return float(np.int64(_bits(key, number) >> np.uint64(11))) * 2.0**-53


def examinee_keys(seed: int, stream: int, start: int, stop: int) -> Keys:
    limits.require_seed(seed)
    keys = np.empty(stop - start, np.uint64)
    _fill_keys(int(seed), stream, start, keys)
    return keys


@kernel
def _fill_keys(seed: int, stream: int, start: int, keys: Keys) -> None:
    stream_key = _bits(_bits(np.uint64(0), seed), stream)
    for row in range(len(keys)):
        keys[row] = _bits(stream_key, start + row)


class Abilities:
    """Draws θ from a population. A number stands for examinees who all have that θ."""

    def __init__(self, population: Population | Number) -> None:
        if isinstance(population, Number):
            population = Discrete((as_number("θ", population),), (1,))
        self._distribution = distribution_of(population)

    def draw(self, keys: Keys) -> Floats:
        return self._distribution.draw(lambda number: uniforms(keys, ABILITY + number))


def retest_keys(keys: Keys) -> Keys:
    """The same examinees' keys for a second, independent administration."""
    return (uniforms(keys, RETEST) * 2**53).astype(np.uint64) ^ keys


@kernel
def uniforms(keys: Keys, number: int) -> Floats:
    drawn = np.empty(len(keys))
    for row in range(len(keys)):
        drawn[row] = uniform(keys[row], number)
    return drawn
