"""The loss test: clips in which another scene cuts in, and the target then comes back somewhere else."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import cycle, islice

import cv2
import numpy as np

from ..errors import InputError
from ..frames import Image
from ..sources.boxes import BoxRows
from ..sources.footage import Shot
from ..sources.sequences import Sequence
from .metrics import present, spans

BEFORE, AWAY, AFTER = 40, 30, 35
"""Frames with the target, of the other scene, and with the target again."""


@dataclass(frozen=True, kw_only=True)
class Clip(Sequence):
    base: Sequence
    other: Sequence
    first: int
    back: int
    """The frames of `base` on which the two stretches with the target begin."""

    @cached_property
    def shift(self) -> tuple[int, int]:
        """How far the second stretch is rolled: at random, but far, and never through the target."""
        boxes = self.base.rows.boxes
        left, after = boxes[self.first + BEFORE - 1], boxes[self.back : self.back + AFTER]
        low = np.minimum(-after[:, :2].min(0), 0)
        high = np.maximum(self.size - (after[:, :2] + after[:, 2:]).max(0), 0)
        shifts = np.random.RandomState(zlib.crc32(self.name.encode())).uniform(low, high, (64, 2)).astype(int)
        distances = np.hypot(*(after[0, :2] + after[0, 2:] / 2 + shifts - left[:2] - left[2:] / 2).T)
        far = max(3 * left[2:].prod() ** 0.5, np.hypot(*self.size) / 5)
        x, y = shifts[np.minimum(distances, far).argmax()].tolist()
        return x, y

    @cached_property
    def size(self) -> tuple[int, int]:
        return self.base.size

    def check(self) -> int:
        return BEFORE + AWAY + AFTER

    def read(self) -> BoxRows:
        boxes = self.base.rows.boxes
        after = boxes[self.back : self.back + AFTER] + np.array([*self.shift, 0, 0])
        return BoxRows(
            np.vstack([boxes[self.first : self.first + BEFORE], np.full((AWAY, 4), np.nan), after])
        )

    def _images(self) -> Iterator[Image]:
        shots = iter(self.base.shots())
        yield from (shot.frame[:, :] for shot in islice(shots, self.first, self.first + BEFORE))
        other = (cv2.resize(shot.frame[:, :], self.size) for shot in self.other.shots())
        yield from islice(cycle(other), AWAY)
        skip = self.back - self.first - BEFORE
        yield from (
            np.roll(shot.frame[:, :], self.shift, (1, 0)) for shot in islice(shots, skip, skip + AFTER)
        )

    def shots(self) -> Iterator[Shot]:
        step = round(1e9 / self.base.footage().fps)
        for index, image in enumerate(self._images()):
            yield Shot(index, index * step, index * step, partial(np.asarray, image))


def loss_test(chosen: list[Sequence], everything: list[Sequence], clips: int) -> list[Sequence]:
    """Up to `clips` clips of each chosen sequence, then the whole of those where the target really leaves.

    A clip does not depend on which other sequences are chosen.
    """
    if len(everything) < 2:
        raise InputError("The loss protocol needs two sequences or more: each lends its scene to another")
    places = {item.name: index for index, item in enumerate(everything)}
    tests: list[Sequence] = []
    for item in chosen:
        item.check()
        other = everything[(places[item.name] + len(everything) // 2) % len(everything)]
        windows = [
            (first, min(first + BEFORE + AWAY, end - AFTER))
            for start, end in spans(present(item.rows.boxes))
            for first in range(start, end - BEFORE - AFTER + 1, BEFORE + AFTER)
        ]
        clip = partial(
            Clip, source=item.source, truth=item.truth, attributes=("spliced",), base=item, other=other
        )
        tests += [clip(f"{item.name}@{first}", first=first, back=back) for first, back in windows[:clips]]
    for item in chosen:
        if np.diff(present(item.rows.boxes).astype(int)).min(initial=0) < 0:
            tests.append(replace(item, attributes=("real absences",)))
    if not tests:
        raise InputError(
            f"The loss protocol needs a target that is in view for {BEFORE + AFTER} frames on end"
        )
    return tests
