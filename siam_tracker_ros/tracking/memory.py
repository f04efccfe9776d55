"""What the target has looked like of late: a linear filter on the network's features."""

from __future__ import annotations

import math

import numpy as np

from ..geometry import Box
from .cells import Floats, Scan, column

ANCHOR = 0.25
"""The share of the filter's data that always comes from the first frame."""
RIDGE = 0.2
SPREAD = 0.25
"""The bump's standard deviation, in target sizes."""
EMPHASIS = 4.0
"""Extra weight of the few cells on the target."""


class Memory:
    """Ridge regression from a cell's features to a bump on the target, on running normal equations.

    It learns the surroundings too, so it tells the target from a neighbour that the template cannot.
    """

    def __init__(self, scans: list[Scan], box: Box) -> None:
        self._first = self._recent = np.mean([_equations(scan, box) for scan in scans], 0)
        self._solve()

    def learn(self, scan: Scan, box: Box, rate: float) -> None:
        self._recent = self._recent + (_equations(scan, box) - self._recent) * rate
        self._solve()

    def response(self, scan: Scan) -> Floats:
        response: Floats = np.einsum("c,cn->n", self._filter[:-1], scan.features) + self._filter[-1]
        return response.clip(0, 1)

    def _solve(self) -> None:
        both = self._recent + (self._first - self._recent) * ANCHOR
        self._filter = np.linalg.solve(
            both[:, :-1] + RIDGE * np.eye(len(both), dtype=np.float32), both[:, -1]
        )


def _equations(scan: Scan, box: Box) -> Floats:
    """The matrix, with the right side as its last column. The last unknown is a constant."""
    box = scan.local(box)
    reach = (column(box[2:]) + box.size) * (SPREAD / 2)
    bump = np.exp(-0.5 * (((scan.centres - column(box.center)) / reach) ** 2).sum(0))
    cells = np.vstack([scan.features, np.ones_like(bump), bump]) * np.sqrt(1 + EMPHASIS * bump)
    # One product for each row of the grid. A large one would wake BLAS's threads, which then spin.
    rows = cells.reshape(len(cells), math.isqrt(len(bump)), -1).swapaxes(0, 1)
    equations: Floats = (rows[:, :-1] @ rows.swapaxes(1, 2)).sum(0)
    return equations
