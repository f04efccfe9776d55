"""The control law: a pure function from a state and a sighting to the next state.

It works on four axes at once: ahead, left and up as the camera is headed, and the turn. On each it
adds up how far its own commands have moved the vehicle. A sighting plus the travel at the sighting's
stamp is then a goal that no longer depends on when it arrived, which takes the latency out of the
loop. A filter estimates how fast that goal moves.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .camera import Array
from .options import FollowerOptions

_ZERO = np.zeros(4)
_ZERO.flags.writeable = False
_JUMP = 0.35  # radians, or a share of the range: the box has leapt, the target has not
_CLOSING_GAIN = 2.0  # m/s allowed for each metre that is left to the minimum distance
_FED_FORWARD = np.array([1, 1, 1, 0.5])  # the turn is quick enough with half, and winds up less


class Command(NamedTuple):
    """Body-frame velocities in m/s, and a yaw rate in rad/s that is positive to the left."""

    forward: float = 0.0
    left: float = 0.0
    up: float = 0.0
    yaw_rate: float = 0.0


class Sighting(NamedTuple):
    stamp: float
    direction: Array
    """A unit vector to the target: ahead, left and up, level and as the camera is headed."""
    distance: float
    wanted: float
    """The distance to keep."""
    may_approach: bool = True


class Goal(NamedTuple):
    """The travel that would have put the target in its place at `stamp`, and its rate of change."""

    stamp: float
    travel: Array
    rate: Array


class State(NamedTuple):
    """The default is a vehicle at rest."""

    command: Command = Command()
    effort: Array = _ZERO
    """The command, on the camera's axes."""
    velocity: Array = _ZERO
    """What the vehicle is taken to be doing, given its lag."""
    path: tuple[tuple[float, Array], ...] = ()
    """Times and the travel up to each, as far back as a stamp may lie."""
    goal: Goal | None = None


def step(state: State, now: float, sighting: Sighting | None, options: FollowerOptions) -> State:
    """The state at `now`, whose `command` is the one to send.

    `sighting` is the newest, and may be passed again. None, or one that is not finite, commands zero.
    """
    elapsed = now - state.path[-1][0] if state.path else math.nan
    if not 0 <= elapsed <= options.max_age:  # the first step, or the clock has jumped
        return State(path=((now, _ZERO),))
    if elapsed:
        change = (state.effort - state.velocity) * -math.expm1(-elapsed / options.vehicle_lag)
        travel = state.path[-1][1] + state.effort * elapsed - change * options.vehicle_lag
        recent = (point for point in state.path if point[0] >= now - 2 * options.max_age)
        state = state._replace(velocity=state.velocity + change, path=(*recent, (now, travel)))
    if sighting is None or not _is_sound(sighting):
        return State(velocity=state.velocity, path=state.path)

    times, travels = zip(*state.path, strict=True)
    then = np.array([np.interp(sighting.stamp, times, axis) for axis in np.transpose(travels)])
    goal = _filtered(state.goal, sighting, then + _errors(sighting, options), options)
    coasted = travels[-1] + state.velocity * options.vehicle_lag  # where a zero command would end
    ahead = goal.travel + goal.rate * (now - goal.stamp + options.vehicle_lag)
    gains = np.array([options.gain] * 3 + [options.yaw_gain])
    wish = gains * (ahead - coasted) + options.feed_forward * _FED_FORWARD * goal.rate
    if not options.overhead:  # face the target before making for it
        wish[0] *= max(math.cos(_azimuth(sighting)), 0)

    change = _limited(wish, sighting, options) - state.effort
    change[:3] = _shortened(change[:3], options.max_acceleration * elapsed)
    change[3:] = _shortened(change[3:], options.max_yaw_acceleration * elapsed)
    effort = _limited(state.effort + change, sighting, options)  # a limit may just have been lowered

    room = max(sighting.distance - (coasted - then)[:3] @ sighting.direction - options.min_distance, 0)
    allowed = min(_CLOSING_GAIN * room, math.sqrt(2 * options.max_acceleration * room))
    if (closing := effort[:3] @ sighting.direction) > allowed:
        effort[:3] *= allowed / closing

    body = complex(*effort[:2]) * np.exp(1j * math.radians(options.camera_pan))
    command = Command(*map(float, (body.real, body.imag, *effort[2:])))
    return State(command, effort, state.velocity, state.path, goal)


def _is_sound(sighting: Sighting) -> bool:
    lengths = 0 < sighting.distance < 1e6 and 0 < sighting.wanted < 1e6
    return lengths and math.isfinite(sighting.stamp) and math.isclose(math.hypot(*sighting.direction), 1)


def _azimuth(sighting: Sighting) -> float:
    return math.atan2(sighting.direction[1], sighting.direction[0])


def _errors(sighting: Sighting, options: FollowerOptions) -> Array:
    """How far to move on each axis for the target to be on the optical axis at the wanted distance."""
    tilt, excess = math.radians(options.camera_tilt), sighting.distance - sighting.wanted
    ahead, left, up = sighting.direction * sighting.distance
    if options.overhead:
        return np.array([ahead + up / math.tan(tilt), left, math.copysign(1, -tilt) * excess, 0])
    return np.array([excess, 0, up + sighting.distance * math.sin(tilt), _azimuth(sighting)])


def _filtered(goal: Goal | None, sighting: Sighting, measured: Array, options: FollowerOptions) -> Goal:
    """A critically damped alpha-beta filter, for any time between sightings."""
    if goal is not None and sighting.stamp == goal.stamp:
        return goal
    if goal is not None and (elapsed := sighting.stamp - goal.stamp) > 0:
        predicted = goal.travel + goal.rate * elapsed
        surprise = measured - predicted
        if (np.abs(surprise) < _JUMP * np.array([sighting.distance] * 3 + [1])).all():
            kept = math.exp(-elapsed / options.smoothing)
            rate = goal.rate + surprise * (1 - kept) ** 2 / elapsed
            return Goal(sighting.stamp, predicted + surprise * (1 - kept**2), rate)
    return Goal(sighting.stamp, measured, _ZERO)


def _limited(effort: Array, sighting: Sighting, options: FollowerOptions) -> Array:
    ahead, left, up, turn = effort
    climb = 0.0 if options.hold_altitude else options.max_climb_speed
    up = min(max(up, -climb), climb)
    if options.overhead:
        turn = 0.0
        if not sighting.may_approach and up * sighting.direction[2] > 0:
            up = 0.0
    else:
        left = 0.0
        ahead = min(max(ahead, -options.max_reverse_speed), math.inf if sighting.may_approach else 0.0)
    level = _shortened(np.array([ahead, left]), options.max_speed)
    return np.array([*level, up, min(max(turn, -options.max_yaw_rate), options.max_yaw_rate)])


def _shortened(vector: Array, limit: float) -> Array:
    """At most `limit` long, with a margin so that rounding in a later rotation cannot pass it."""
    length, limit = math.hypot(*vector), limit * (1 - 1e-12)
    return vector * (limit / length) if length > limit else vector
