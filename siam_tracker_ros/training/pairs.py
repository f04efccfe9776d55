"""Makes training samples: a template and a search crop of one object.

Real video is scarce, so most of the difficulty is made: objects are cut out, bent and pasted among
look-alikes, hidden behind others, or left out altogether.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from ..frames import Image
from ..geometry import Box
from ..networks.config import NetworkConfig
from ..settings import Settings, setting
from ..tracking.crops import PADDING, View, context_side, crop
from .canvas import Array, Cutout, Pose, Spot, backdrop, degrade, draw_cutout, draw_picture, outline_of
from .clips import Clip, read_image
from .library import Library

T = TypeVar("T")
FIRST, SEARCH = range(2)
NO_BOX = Box(*[math.nan] * 4)


@dataclass(frozen=True)
class Sampling(Settings):
    frame_gap: int = setting(100, "Most frames between a track's template and search crop", 1, 100_000)
    search_size: int = setting(
        0, "A smaller search crop at the same scale trains faster; 0 for none", 0, 1024
    )
    shift: float = setting(0.36, "The target's greatest offset, in shares of the search crop", 0.0, 0.5)
    scale: float = setting(0.2, "Usual spread of the logarithm of its size", 0.0, 1.0)
    distortion: float = setting(1.0, "Strength of warps, blur and colour changes", 0.0, 2.0)
    pasted: float = setting(0.4, "Share of samples that are cut-outs on new backgrounds", 0.0, 1.0)
    cluttered: float = setting(0.35, "Share of the others that get pasted look-alikes", 0.0, 1.0)
    occluded: float = setting(0.3, "Share with something in front of the target", 0.0, 1.0)
    absent: float = setting(0.15, "Share without the target", 0.0, 0.9)


class Sample(NamedTuple):
    template: Image
    extent: Array
    search: Image
    box: Array
    """x, y, w, h in the search crop; NaN without the target."""


Painter = Callable[[Image, int, Spot], Box]
"""Draws the target of one view (FIRST or SEARCH) on a spot, and returns its box."""


class SampleMaker:
    """Makes one batch. Its samples share a few backgrounds and props, which spares decoding."""

    def __init__(self, library: Library, sampling: Sampling, network: NetworkConfig, rng: Generator) -> None:
        self.library, self.sampling, self.rng = library, sampling, rng
        self.sizes = network.template_size, sampling.search_size or network.search_size
        clips = [library.pick(rng) for _ in range(24)]
        pictures = [read_image(clip.frames[rng.choice(clip.usable())]) for clip in clips]
        self.backgrounds = sorted(pictures, key=lambda picture: -min(picture.size, 300_000))[:16]
        self.props = [Cutout.of(library.pick(rng, True)) for _ in range(8 * library.has_cutouts)]

    def __call__(self) -> Sample:
        rng, sampling = self.rng, self.sampling
        pasted = bool(self.props) and self._chance(sampling.pasted)
        clip = self.library.pick(rng, pasted)
        poses = self._poses(clip, pasted)
        shadow = rng.normal(0, (0.8, 0.35)) if self._chance(0.2) else None
        paint = self._cutout_painter(clip, poses, shadow) if pasted else self._picture_painter(clip, poses)
        lookalikes = self._lookalikes(clip) if pasted or self._chance(sampling.cluttered) else []
        backgrounds = self._backgrounds(pasted)
        coarseness = math.exp(rng.uniform(0, 1.1) * sampling.distortion) if self._chance(0.45) else 1.0

        def render(view: int, spot: Spot, present: bool) -> tuple[Image, Box]:
            picture, cx, cy, zoom = backgrounds[view]
            canvas = backdrop(picture, self.sizes[view], cx, cy, zoom * spot.side / 96)
            others = lookalikes if view == SEARCH else lookalikes[: self._chance(0.3)]
            if pasted:  # a cut-out can stand in front of its look-alikes; a picture cannot
                self._scatter(canvas, others, spot, 0.15, poses[view], shadow)
                box = paint(canvas, view, spot) if present else NO_BOX
            else:
                box = (
                    paint(canvas, view, spot) if present else self._without(canvas, paint, poses, view, spot)
                )
                self._scatter(canvas, others, spot, 0.45, poses[view], shadow)
            if present and self._chance(sampling.occluded * (0.1, 1)[view]):
                hidden = self._occlude(canvas, box, spot, lookalikes)
                box = NO_BOX if hidden > 0.7 and view == SEARCH else box
            if sampling.distortion:
                box = self._cut_edge(canvas, box, across=view == SEARCH) if self._chance(0.15) else box
                canvas = degrade(canvas, rng, coarseness * math.exp(rng.normal(0, 0.15)))
            return canvas, box

        dx, dy, grow, stretch = rng.normal(0, (0.008, 0.008, 0.024, 0.02))  # a user's box is a little off
        size = self.sizes[FIRST]
        template, box = render(FIRST, Spot((0.5 + dx) * size, (0.5 + dy) * size, size * math.exp(grow)), True)
        if self._chance(0.07 * sampling.distortion):  # a target may be chosen as it enters the frame
            template, box = _centred(template, self._cut_edge(template, box, across=True), size)
        extent = (np.array(box[2:]) / size * np.exp([stretch - grow, -stretch - grow])).clip(0.05, 1.5)
        search, box = render(SEARCH, self._search_spot(), not self._chance(sampling.absent))
        return Sample(template, extent.astype(np.float32), search, np.array(box, np.float32))

    def _chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def _one_of(self, items: list[T]) -> T:
        return items[self.rng.integers(len(items))]

    def _search_spot(self) -> Spot:
        cx, cy = (0.5 + self.rng.uniform(-1, 1, 2) * self.sampling.shift) * self.sizes[SEARCH]
        # Keep it symmetric: a network leans towards the usual size, and over many frames any lean adds up.
        zoom = np.clip(self.rng.normal(0, self.sampling.scale) * (1 + self._chance(0.3)), -0.8, 0.8)
        return Spot(cx, cy, self.sizes[FIRST] * math.exp(zoom))

    def _poses(self, clip: Clip, pasted: bool) -> list[Pose]:
        """Only an outline keeps a box tight under a large turn, and a track moves by itself."""
        rng, outlined = self.rng, bool(clip.polygons) and self.sampling.distortion > 0
        amount = self.sampling.distortion * (
            1 if pasted else 0.8 if outlined else 0.5 if len(clip.frames) == 1 else 0.3
        )
        angle = rng.uniform(-math.pi, math.pi) if outlined and self._chance(0.15) else 0.0
        first = Pose.random(rng, 0.6 * amount, angle)
        angle += rng.normal(0, 1.1) if outlined and self._chance(0.3) else 0.0
        last = Pose.random(rng, amount, angle, self._chance(0.25 * self.sampling.distortion))
        if self._chance(0.3):  # a new posture or a new side: the box must be measured, not copied
            last = last._replace(stretch=rng.normal(0, 0.4 * self.sampling.distortion))
        return [first, last]

    def _backgrounds(self, pasted: bool) -> list[tuple[Image | None, float, float, float]]:
        """For each view a picture, a point in it and a zoom. Views often share theirs, as in real footage."""

        def choose() -> tuple[Image | None, float, float, float]:
            picture = None if self._chance(0.02 if pasted else 0.3) else self._one_of(self.backgrounds)
            return picture, self.rng.uniform(0.2, 0.8), self.rng.uniform(0.2, 0.8), self.rng.uniform(0.7, 1.6)

        last = choose()
        return [last if self._chance(0.25) else choose(), last]

    def _cutout_painter(self, clip: Clip, poses: list[Pose], shadow: Array | None) -> Painter:
        cutouts = [Cutout.of(clip)] * 2
        if self._chance(0.3 if clip.category == "person" else 0.12):
            cutouts[SEARCH] = Cutout.of(self.library.relative(self.rng, clip)).dressed_as(cutouts[FIRST])
        return lambda canvas, view, spot: draw_cutout(canvas, cutouts[view], poses[view], spot, shadow)[0]

    def _picture_painter(self, clip: Clip, poses: list[Pose]) -> Painter:
        usable = clip.usable()
        last = self.rng.choice(usable)
        first = self.rng.choice(usable[abs(usable - last) <= self.sampling.frame_gap])
        frames = first, last
        outlines = [
            np.concatenate(clip.polygons) if clip.polygons else outline_of(clip.boxes[i]) for i in frames
        ]
        if (
            len(usable) == 1
            and Box(*clip.boxes[last]).size > 70
            and self._chance(0.03 * self.sampling.distortion)
        ):
            corner, size = clip.boxes[last].reshape(2, 2)  # users also select a part of an object
            share = self.rng.uniform(0.3, 0.6, 2)
            outlines = [outline_of(np.r_[corner + size * (1 - share) * self.rng.random(2), size * share])] * 2

        def paint(canvas: Image, view: int, spot: Spot) -> Box:
            return draw_picture(
                canvas, read_image(clip.frames[frames[view]]), outlines[view], poses[view], spot
            )

        return paint

    def _without(self, canvas: Image, paint: Painter, poses: list[Pose], view: int, spot: Spot) -> Box:
        """Draws another object's picture, or the target's own with the target painted out."""
        if self._chance(0.5):
            self._picture_painter(self.library.pick(self.rng), poses)(canvas, view, spot)
        else:
            box = paint(canvas, view, spot)
            self._cover(
                canvas, Box.from_center(*box.center, *np.array(box[2:]) * self.rng.uniform(1.05, 2, 2))
            )
        return NO_BOX

    def _lookalikes(self, clip: Clip) -> list[Cutout]:
        def one() -> Cutout:
            if clip.polygons and self._chance(0.25):
                return Cutout.of(clip).recoloured(self.rng)
            return (
                Cutout.of(self.library.relative(self.rng, clip))
                if self._chance(0.7)
                else self._one_of(self.props)
            )

        return [one() for _ in range(self.rng.integers(1, 4))] if self.props else []

    def _scatter(
        self,
        canvas: Image,
        cutouts: list[Cutout],
        spot: Spot,
        nearest: float,
        pose: Pose,
        shadow: Array | None,
    ) -> None:
        """Puts cut-outs around the spot, at least `nearest` of its side away and more often beside it."""
        for cutout in cutouts:
            direction = self.rng.normal(0, (1.0, 0.7))
            offset = direction / math.hypot(*direction) * (nearest + self.rng.exponential(0.35)) * spot.side
            side = spot.side * math.exp(self.rng.normal(0, 0.18))
            cx, cy = np.array(spot[:2]) + offset
            own = Pose.random(self.rng, self.sampling.distortion, pose.angle, self._chance(0.5))
            draw_cutout(canvas, cutout, own, Spot(cx, cy, side), shadow)

    def _occlude(self, canvas: Image, box: Box, spot: Spot, lookalikes: list[Cutout]) -> float:
        """Puts something in front of the target, and returns the share of its box's core that is hidden."""
        cx, cy = np.array(box.center) + self.rng.uniform(-0.7, 0.7, 2) * box[2:]
        core = Box.from_center(*box.center, 0.8 * box.w, 0.8 * box.h)
        if self.props and self._chance(0.55):
            at = Spot(cx, cy, spot.side * self.rng.uniform(0.6, 1.3))
            mask = draw_cutout(
                canvas, self._one_of(lookalikes + self.props[:3]), Pose.random(self.rng, 1), at
            )[1]
        else:
            w, h = np.exp(self.rng.uniform(-1.6, 1.0, 2)) * box.size
            mask = np.zeros(canvas.shape[:2], np.uint8)
            mask[self._cover(canvas, Box.from_center(cx, cy, w, h))] = 255
        return float(mask[_region(core)].sum() / 255 / max(mask[_region(core)].size, 1))

    def _cover(self, canvas: Image, box: Box) -> tuple[slice, slice]:
        region = _region(box)
        cx, cy, zoom = self.rng.uniform((0, 0, 1), (1, 1, 3))
        canvas[region] = backdrop(self._one_of(self.backgrounds), len(canvas), cx, cy, zoom)[region]
        return region

    def _cut_edge(self, canvas: Image, box: Box, across: bool) -> Box:
        """Ends the frame on one side. That may be `across` the target, whose box then ends there too."""
        size, axis, after = len(canvas), int(self.rng.integers(2)), self._chance(0.5)
        corners = np.array([box[:2], np.add(box[:2], box[2:])])
        middle, half = (size / 2, 0.0) if math.isnan(box.x) else (box.center[axis], box[2 + axis] / 2)
        reach = (0 if across else half) + self.rng.uniform(0, 0.3) * size
        edge = int(np.clip(middle + reach + 1 if after else middle - reach, 0, size))
        canvas.swapaxes(0, 1 - axis)[slice(edge, None) if after else slice(edge)] = PADDING
        corners[:, axis] = corners[:, axis].clip(*((None, edge) if after else (edge, None)))
        return Box(*corners[0], *(corners[1] - corners[0]))


def _centred(template: Image, box: Box, size: int) -> tuple[Image, Box]:
    """The template that the tracker would cut around `box`."""
    side = context_side(box.w, box.h)
    moved = Box.from_center(size / 2, size / 2, box.w * size / side, box.h * size / side)
    return crop(template, View(*box.center, side), size), moved


def _region(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = (max(round(v), 0) for v in (box.x, box.y, box.x + box.w, box.y + box.h))
    return slice(top, bottom), slice(left, right)
