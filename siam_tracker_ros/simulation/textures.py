"""Procedural pictures of the ground, the skyline, walkers and a wall."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from ..frames import Image


def _mottled(rng: Generator, height: int, width: int, color: tuple[int, ...], depth: int) -> Image:
    """`color` with noise at several scales, which tiles without a seam."""
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    spectrum = np.fft.rfft2(rng.normal(size=(2, height, width))) / (frequency + 0.01) ** 1.5
    light, tint = np.fft.irfft2(spectrum, (height, width))[..., None]
    noise = (light + tint * [0.1, -0.1, 0.5]) * depth / light.std()
    return np.asarray(np.clip(noise + color, 0, 255), np.uint8)


def _paint(rng: Generator, hue: float) -> list[int]:
    hsv = np.array([[[hue % 180, rng.integers(150, 240), rng.integers(150, 240)]]], np.uint8)
    return [*cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0].tolist(), 255]


def ground(rng: Generator) -> Image:
    """A tile of grass with stones."""
    image = _mottled(rng, 512, 512, (75, 125, 105), 14)
    for x, y, radius, grey in rng.integers((8, 8, 1, 90), (504, 504, 5, 180), (120, 4)).tolist():
        cv2.circle(image, (x, y), radius, (grey, grey, grey), -1, cv2.LINE_AA)
    return image


def skyline(rng: Generator) -> Image:
    """Sky, houses and trees all around, with the horizon at the bottom edge."""
    image = _mottled(rng, 256, 2048, (225, 195, 165), 10)
    for x, w, h, grey in rng.integers((0, 15, 10, 90), (1990, 55, 55, 190), (45, 4)).tolist():
        cv2.rectangle(image, (x, 256 - h), (x + w, 256), (grey, grey + 5, grey + 15), -1)
    for x, radius, green in rng.integers((20, 6, 70), (2028, 18, 120), (90, 3)).tolist():
        cv2.circle(image, (x, 260 - radius), radius, (45, green, 50), -1, cv2.LINE_AA)
    return image


def walker(rng: Generator, hue: float) -> Image:
    """A figure in a patterned shirt of this hue (0 to 180), as BGRA that it fills to the edges."""
    image = np.zeros((136, 52, 4), np.uint8)
    shirt, pattern = _paint(rng, hue), _paint(rng, hue + rng.uniform(20, 60))
    trousers, skin = [*rng.integers(20, 90, 3).tolist(), 255], (130, 160, 215, 255)
    for hip, foot, shoulder, hand in ((19, 14, 11, 4), (32, 37, 40, 47)):
        cv2.line(image, (hip, 72), (foot, 130), trousers, 12)
        cv2.line(image, (shoulder, 29), (hand, 66), shirt, 8)
        cv2.circle(image, (hand, 72), 4, skin, -1)
    cv2.rectangle(image, (12, 24), (39, 73), shirt, -1)
    for x, y, w, h in rng.integers((13, 27, 4, 3), (28, 62, 12, 10), (5, 4)).tolist():
        cv2.rectangle(image, (x, y), (x + w, y + h), pattern, -1)
    cv2.ellipse(image, (26, 12), (9, 12), 0, 0, 360, skin, -1)
    cv2.ellipse(image, (26, 10), (10, 10), 0, 180, 360, trousers, -1)
    image[..., :3] = image[..., :3] * (_mottled(rng, 136, 52, (220,) * 3, 18) / 255)
    return np.asarray(cv2.GaussianBlur(image, (3, 3), 0), np.uint8)


def wall(rng: Generator) -> Image:
    """Grey planks, as BGRA."""
    image = _mottled(rng, 128, 192, (125, 135, 145), 14)
    image[:, ::16] //= 2
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), np.uint8)
