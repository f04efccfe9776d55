"""Decides whether there is a target to follow, and which. It knows nothing of ROS.

Two clocks are passed in. `now` is the one that stamps are on, which may pause or jump; `wall` is steady.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..geometry import Box
from .camera import Array, Camera, mounting
from .control import Command, Sighting, State, step
from .options import FollowerOptions
from .position import NOWHERE, Position, is_cut, range_in_heights

FOLLOWING = "following"

_CLOCK_SLACK = 0.1  # seconds that a stamp may be ahead: /clock can lag a simulated camera by as much
_EDGE = 0.15  # share of the image: the target is about to leave when a box this size on it is cut


class Target(NamedTuple):
    id: str
    box: Box
    position: Position = NOWHERE


class Follower:
    """One engagement: it takes a target and a distance once, and keeps them. `status` says what it does."""

    def __init__(self, options: FollowerOptions) -> None:
        self.options = options
        self.target_id: str | None = None
        self.status = "waiting for detections"
        self.halted = False
        self._state = State()
        self._sighting: Sighting | None = None
        self._stamp = -math.inf
        self._arrival = (-math.inf, -math.inf)  # of the sighting, on both clocks
        self._first: float | None = None  # the first apparent range, in the target's own sizes
        self._size: float | None = None  # the target's size in metres, from the latest measured range
        self._first_size: float | None = None

    def stop(self, reason: str) -> None:
        """Stop until the next good sighting."""
        if not self.halted:
            self._sighting, self.status = None, reason

    def halt(self, reason: str) -> None:
        """Stop for good."""
        self.stop(f"{reason}; enable the follower again")
        self.halted = True

    def see(self, stamp: float, targets: Sequence[Target], camera: Camera, now: float, wall: float) -> None:
        """Take the targets that are tracked in one frame."""
        if self.halted:
            return
        try:
            target = self._choose(targets)
            if fault := self._fault(stamp, now):
                if self._sighting is None:  # else that one serves until it times out
                    self.stop(fault)
            elif not stamp <= self._stamp <= now + _CLOCK_SLACK:  # a repeated or late frame is no news
                self._sighting = self._sight(stamp, target, camera)
                self._stamp, self._arrival = stamp, (now, wall)
        except InputError as error:
            self.stop(str(error))

    def command(self, now: float, wall: float, veto: str = "") -> Command:
        """The command to send now. A `veto` is a reason from outside to send zero."""
        recent = 0 <= now - self._arrival[0] <= self.options.max_age
        if veto:
            self.stop(veto)
        elif self._sighting is not None and not (recent and wall - self._arrival[1] <= self.options.timeout):
            self.stop("no fresh detection")
        self._state = step(self._state, now, self._sighting, self.options)
        return self._state.command

    def _fault(self, stamp: float, now: float) -> str:
        if stamp == 0:
            return "the images have no stamp, so their age is unknown"
        if stamp > now + _CLOCK_SLACK:
            return "the stamps lie in the future: check the clocks and use_sim_time"
        if not now - stamp <= self.options.max_age:
            return f"the detections arrive older than max_age ({self.options.max_age} s)"
        return ""

    def _choose(self, targets: Sequence[Target]) -> Target:
        if self.target_id is None:
            ids = {target.id for target in targets}
            if self.options.target_id or "" in ids:
                self.target_id = self.options.target_id
            elif len(ids) == 1:
                self.target_id = ids.pop()
            elif ids:  # waiting for all but one to be lost would be a choice by chance
                self.halt("there are several targets and target_id names none")
        matches = [target for target in targets if target.id == self.target_id]
        if len(matches) > 1:
            self.halt(f"several targets have the id {self.target_id!r}")
        if len(matches) != 1:
            raise InputError("no target" if self.target_id is None else f"target {self.target_id!r} is lost")
        return matches[0]

    def _sight(self, stamp: float, target: Target, camera: Camera) -> Sighting:
        options, box = self.options, target.box
        across = 0 < box.w < 1e6 and -box.w < box.x < camera.width
        if not (across and 0 < box.h < 1e6 and -box.h < box.y < camera.height):
            raise InputError("the box is empty, not finite or off the image")
        level = mounting(options.camera_tilt, roll=options.camera_roll)
        ray = camera.rays([box.center])[0] if target.position.bearing is None else target.position.bearing
        apparent = _apparent_range(box, camera, level, options.overhead)
        if not (0 < apparent < math.inf and np.isfinite(ray).all()):
            raise InputError("the box lies outside the lens's calibration")

        measured, cut = target.position.range, is_cut(box, camera, level)
        self._first = self._first or apparent
        if measured:
            self._size = measured / apparent
            self._first_size = self._first_size or self._size
        assumed = options.assumed_distance / self._first
        distance = apparent * (self._size or assumed)
        wanted = max(options.distance or self._first * (self._first_size or assumed), options.min_distance)
        leaving = is_cut(
            Box.from_center(*box.center, _EDGE * camera.width, _EDGE * camera.height), camera, level
        )
        may_approach = not leaving and (bool(measured) or not cut)

        self.status = FOLLOWING
        if options.distance and not self._size:
            self.status = "turning only: distance is set, but the tracker has no depth or target_height"
            distance, may_approach = wanted, False
        return Sighting(stamp, level @ ray, distance, wanted, may_approach)


def _apparent_range(box: Box, camera: Camera, level: Array, overhead: bool) -> float:
    """The range in units of the target's size. From the side that is its height, which turning keeps."""
    if not overhead:
        return range_in_heights(box, camera, level)
    near, far = camera.rays([(box.x, box.y), (box.x + box.w, box.y + box.h)])
    return 1 / max(float(np.linalg.norm(far - near)), 1e-9)
