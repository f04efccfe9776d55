"""Draws objects at random from the training data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ..errors import InputError
from ..geometry import Box
from .clips import Clip

SMALLEST_CUTOUT = 30.0


class Library:
    """The clips of several sources. A source is chosen by its weight, whatever its size."""

    def __init__(self, sources: Sequence[tuple[list[Clip], float]]) -> None:
        self.clips = [clip for clips, _ in sources for clip in clips]
        if not self.clips:
            raise InputError("the training data holds no usable object")
        weights = np.array([weight / len(clips) for clips, weight in sources for _ in clips])
        outlined = np.array(
            [bool(c.polygons) and Box(*c.boxes[0]).size > SMALLEST_CUTOUT for c in self.clips]
        )
        self._any, self._outlined = weights.cumsum(), (weights * outlined).cumsum()
        self.has_cutouts = bool(outlined.any())
        self._kinds: dict[str, list[Clip]] = defaultdict(list)
        for index in np.flatnonzero(outlined):
            self._kinds[self.clips[index].category].append(self.clips[index])

    def pick(self, rng: Generator, outlined: bool = False) -> Clip:
        totals = self._outlined if outlined else self._any
        return self.clips[int(np.searchsorted(totals, rng.random() * totals[-1], "right"))]

    def relative(self, rng: Generator, clip: Clip) -> Clip:
        """Another outlined object, of the same class if there is one."""
        kin = self._kinds.get(clip.category)
        other = kin[rng.integers(len(kin))] if kin else clip
        return self.pick(rng, outlined=True) if other is clip else other
