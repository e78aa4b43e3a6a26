"""The spiral problem of bench/synthesis.py, posed to CVXPY and solved by Clarabel.

The peer gets the exchange of points too, since a grid fine enough for 0.1 dB would take it far
longer. Only the time of its solves is counted.
"""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Complexes = NDArray[np.complex128]


def solve_at(
    positions: Reals, beam: Reals, points: Reals, efficiency: float
) -> tuple[Complexes, float]:
    """The best weights for these points alone, and their level there."""
    import cvxpy

    count = len(positions)
    weights, level = cvxpy.Variable(count, complex=True), cvxpy.Variable()
    limits = [
        cvxpy.abs(np.exp(2j * np.pi * points @ positions.T) @ weights) <= level,
        np.exp(2j * np.pi * positions @ beam) @ weights == 1,
        cvxpy.norm(weights) <= (efficiency * count) ** -0.5,
    ]
    cvxpy.Problem(cvxpy.Minimize(level), limits).solve(solver="CLARABEL")
    return weights.value, float(level.value)


def synthesize(
    positions: Reals,
    beam: Reals,
    points: Reals,
    efficiency: float,
    gap_db: float,
    peaks_of: Callable[[Complexes], tuple[Reals, Reals]],
) -> tuple[float, float, float]:
    """Seconds, the sidelobe level and the bound in dB. `peaks_of` gives places and levels."""
    seconds = 0.0
    while True:
        start = time.perf_counter()
        weights, bound = solve_at(positions, beam, points, efficiency)
        seconds += time.perf_counter() - start
        places, levels = peaks_of(weights)
        level_db, bound_db = 20 * np.log10([levels.max(), bound])
        print(f"  {len(points)} points: {level_db:.3f} dB over {bound_db:.3f} at {seconds:.1f} s")
        if level_db - bound_db <= gap_db:
            return seconds, level_db, bound_db
        points = np.concatenate([points, places[levels > bound]])
