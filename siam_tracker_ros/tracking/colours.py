"""The target's colours. The networks heed shape far more, and so take a stranger in other clothes for it."""

from __future__ import annotations

import cv2
import numpy as np

from ..frames import Image
from ..geometry import Box
from .cells import Floats, Scan

BINS = 8
SIDE = 24
CORE = 0.8
"""The share of a box's sides that counts; its rim is mostly background."""

# Noise of one bin's width shares a colour among its neighbouring bins, so that no bin's edge matters.
_DITHER = np.random.default_rng(0).integers(-128 // BINS, 128 // BINS, (SIDE, SIDE, 3), np.int16)
_RANGES = [0, 256] * 3


def _histogram(pixels: Image) -> Floats:
    counts = cv2.calcHist([pixels], [0, 1, 2], None, [BINS] * 3, _RANGES)
    return np.asarray(counts * (3 / pixels.size), np.float32)


def colours_of(scan: Scan, box: Box) -> Floats:
    """Histograms of the upper and the lower half of a box, which together sum to 1."""
    box = scan.local(box)
    scale = np.array(box[2:]) * (CORE / SIDE)
    corner = np.add(box.center, (len(scan.pixels) - 1) / 2) - scale * (SIDE - 1) / 2
    matrix, flags = np.column_stack([np.diag(scale), corner]), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(scan.pixels, matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    patch = (patch + _DITHER).clip(0, 255).astype(np.uint8)
    return np.stack([_histogram(half) / 2 for half in patch.reshape(2, -1, SIDE, 3)])


def likeness(a: Floats, b: Floats) -> float:
    """The Bhattacharyya coefficient: 1 for the same colours, and 0 for none in common."""
    return float(np.sqrt(a * b).sum())


def resemblance(pixels: Image, colours: Floats, size: tuple[int, int]) -> Floats:
    """For each pixel, how much a box of `size` around it has the colours that set the target apart."""
    own = colours.sum(0)
    table = np.sqrt(own / (own + 10 * _histogram(pixels) + 1e-3)).ravel()
    bins = cv2.transform((pixels // (256 // BINS)).astype(np.uint16), np.array([[BINS**2, BINS, 1.0]]))
    return np.asarray(cv2.blur(table.take(bins), size), np.float32)
