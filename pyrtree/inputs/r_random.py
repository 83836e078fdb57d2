"""R's random numbers, and the folds that R's packages draw with them."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from pyrtree.arrays import Floats, Ints

_HASHED_BEYOND = 10**7  # from so many items, R draws a small sample by rejecting repeats


class RRandom(np.random.RandomState):
    """The stream that follows ``set.seed(seed)`` in R 3.6 or later, with R's default generators.

    As the `random_state` of `CARTClassifier`, `GroupLassoClassifierCV` or `PenalizedLDACV`, it
    gives the folds of rpart, cv.grpreg or PenalizedLDA.cv. As in R, each use moves the stream on.
    """

    def __init__(self, seed: int) -> None:
        self._seed = word = operator.index(seed)
        if abs(word) >= 2**31:
            raise ValueError(f"R's seeds are below 2**31 in size, and {seed} is not.")
        words = [word := (69069 * word + 1) % 2**32 for _ in range(675)]
        self._bits = np.random.MT19937()
        super().__init__(self._bits)
        self.set_state(("MT19937", np.array(words[-624:], dtype=np.uint32), 624, 0, 0.0))

    def __reduce__(self) -> Any:
        return type(self), (self._seed,), self.__getstate__()

    def __repr__(self) -> str:
        return f"RRandom({self._seed})"

    def runif(self, n: int, min: float = 0.0, max: float = 1.0) -> Floats:
        """As R's."""
        words = self._bits.random_raw(n)
        return min + (max - min) * np.where(words > 0, words / 2**32, 0.5 / (2**32 - 1))

    def rnorm(self, n: int, mean: float = 0.0, sd: float = 1.0) -> Floats:
        """As R's, to about 1e-15."""
        coarse, fine = self.runif(2 * n).reshape(n, 2).T
        return mean + sd * ndtri((np.floor(2**27 * coarse) + fine) / 2**27)

    def sample(self, x: ArrayLike, size: int | None = None, replace: bool = False) -> NDArray[Any]:
        """As R's: from the items of x, or from 1 to x if it is a number."""
        items = np.asarray(x)
        items = items if items.ndim else np.arange(1, int(items) + 1)
        n_items = len(items)
        size = n_items if size is None else size
        if size < 0 or (size > n_items and not (replace and n_items)):
            raise ValueError(f"Cannot take a sample of {size} from {n_items} items.")
        if replace:
            return items[[self._index_below(n_items) for _ in range(size)]]
        if n_items > _HASHED_BEYOND and size <= n_items / 2:
            drawn: dict[int, None] = {}
            while len(drawn) < size:
                drawn[self._index_below(n_items)] = None
            return items[list(drawn)]
        left = list(range(n_items))
        for n_left in range(n_items, n_items - size, -1):
            index = self._index_below(n_left)
            left[index], left[n_left - 1] = left[n_left - 1], left[index]
        return items[left[::-1][:size]]

    def _index_below(self, limit: int) -> int:
        n_bits, index = (limit - 1).bit_length(), limit
        while index >= limit:
            index = 0
            for _ in range(n_bits // 16 + 1):
                index = (index << 16 | self._bits.random_raw() >> 16) % (1 << n_bits)
        return index


def rpart_folds(random: RRandom, codes: Ints, n_folds: int, rows: Ints) -> Ints:
    """rpart draws only for the rows that it keeps."""
    fold = np.zeros_like(codes)
    fold[rows] = random.sample(np.arange(len(rows)) % n_folds)
    return fold


def grpreg_folds(random: RRandom, codes: Ints, n_folds: int) -> Ints:
    dealt, fold, n_cases = np.arange(len(codes)) % n_folds, np.empty_like(codes), codes.sum()
    fold[codes == 1] = random.sample(dealt[:n_cases])
    fold[codes == 0] = random.sample(dealt[n_cases:])
    return fold


def penalized_lda_folds(random: RRandom, codes: Ints, n_folds: int) -> Ints:
    """Each class is shuffled and cut into lines with a slot for each fold; then each line is."""
    counts = np.bincount(codes)
    n_folds = min(n_folds, counts.max())
    slots = np.full((len(counts), -(-counts.max() // n_folds) * n_folds), -1)
    for code, count in enumerate(counts):
        slots[code, :count] = random.sample(np.flatnonzero(codes == code))
    places = random.runif(slots.size).reshape(-1, n_folds).argsort(axis=1).argsort(axis=1)
    fold = np.empty_like(codes)
    fold[slots[slots >= 0]] = places.reshape(slots.shape)[slots >= 0]
    return fold
