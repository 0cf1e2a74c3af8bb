"""The statistics that the fits share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
MAX_CLIMB_STEPS = 80
# A gain in log-likelihood below this moves no estimate by a noticeable part of its error.
CONVERGED = 1e-4


@contextmanager
def one_thread() -> Iterator[None]:
    """These matrices are small. BLAS threads only wait for each other, thirty times over on busy cores."""
    with threadpool_limits(1, "blas"):
        yield


@dataclass(frozen=True)
class Peak:
    """The most probable parameters, and the curvature of the log-posterior there."""

    at: Array
    log_posterior: float
    information: Array

    @property
    def covariance(self) -> Array:
        return np.asarray(np.linalg.inv(self.information), dtype=float)


def climb(
    start: Array,
    height: Callable[[Array], float],
    slope: Callable[[Array], tuple[Array, Array]],
    converged: float = CONVERGED,
) -> Peak:
    """Fisher scoring. `slope` gives the gradient and the information of the log-posterior `height`."""
    at, best = start, height(start)
    for _ in range(MAX_CLIMB_STEPS):
        gradient, information = slope(at)
        step = np.linalg.solve(information, gradient)
        # Some parameters are logarithms, and a long first step would overflow them.
        step /= max(1.0, np.abs(step).max() / 2)
        while gradient @ step > converged and not (higher := height(at + step)) > best:
            step /= 2
        if gradient @ step <= converged:
            break
        at, best = at + step, higher
    return Peak(at, best, information)


def log_likelihood(logits: Array, wins: Array, games: Array) -> float:
    return float(wins @ log_expit(logits) + (games - wins) @ log_expit(-logits))


def scoring(logits: Array, jacobian: Array, wins: Array, games: Array) -> tuple[Array, Array]:
    """The gradient and the information of `log_likelihood`."""
    chances = expit(logits)
    weights = games * chances * (1 - chances)
    return jacobian.T @ (wins - games * chances), (jacobian.T * weights) @ jacobian


def regress(columns: Array, wins: Array, games: Array) -> Peak:
    """Logistic regression, under a prior just firm enough to keep a clean sweep finite."""
    ridge = np.eye(columns.shape[1]) / 30**2

    def height(at: Array) -> float:
        return log_likelihood(columns @ at, wins, games) - float(at @ ridge @ at) / 2

    def slope(at: Array) -> tuple[Array, Array]:
        gradient, information = scoring(columns @ at, columns, wins, games)
        return gradient - ridge @ at, information + ridge

    return climb(np.zeros(columns.shape[1]), height, slope)
