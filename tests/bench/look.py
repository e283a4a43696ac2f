# mypy: disable-error-code="import"
"""Scores how much a picture looks like its original, by SSIMULACRA 2.1 (Jon Sneyers, Cloudinary).

70 is high quality on a web page, 80 very high, and 90 hard to tell from the original. Terms whose weight is
under 0.2 are left out.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Rgba = NDArray[np.uint8]
Plane = NDArray[np.float32]

RED_GREEN, LUMA, BLUE = range(3)
# For a plane and how often it is halved: the weights of the mean and of the 4-norm of three errors, which are
# unlike structure, added detail and lost detail.
WEIGHTS = {
    (RED_GREEN, 1): (0, 1.1042, 0, 0, 0, 0),
    (RED_GREEN, 2): (0, 1.8422, 0, 11.441, 0, 0),
    (RED_GREEN, 3): (0, 1.8788, 0, 10.949, 0, 0),
    (RED_GREEN, 4): (0, 0, 0.96779, 0.99818, 0, 0),
    (LUMA, 0): (0, 7.4669, 0, 0, 0, 17.446),
    (LUMA, 1): (0, 6.6837, 0, 0, 0, 1.0279),
    (LUMA, 2): (225.21, 19.213, 0, 0, 0, 0),
    (LUMA, 3): (176.39, 24.433, 0, 0.28521, 0, 0),
    (LUMA, 4): (0, 34.779, 0, 44.836, 0, 0),
    (BLUE, 3): (0, 8.827, 0, 23.192, 0, 0),
    (BLUE, 4): (95.108, 0, 0.9864, 171.27, 0.98344, 0.98079),
}
SCALES = 5
# From linear RGB to the eye's three cones, and from their cube roots to the three planes. Last is an offset.
DARK = 0.003793073
TO_CONES = np.array(
    [[0.3, 0.622, 0.078, DARK], [0.23, 0.692, 0.078, DARK], [0.24342, 0.20477, 0.55181, DARK]]
)
TO_PLANES = np.array([[7, -7, 0, 0.42], [0.5, 0.5, 0, 0.01 - DARK ** (1 / 3)], [-0.5, -0.5, 1, 0.55]])


def nearby(plane: Any) -> Any:
    return cv2.GaussianBlur(plane, (9, 9), 1.5, borderType=cv2.BORDER_CONSTANT)


class View(NamedTuple):
    plane: Plane
    mean: Plane
    variance: Plane


def views(picture: Rgba, ground: float) -> Iterator[View]:
    """One for each key of WEIGHTS, of the picture laid on that grey."""
    shown = picture[..., :3] * np.float32(1 / 255)
    if picture[..., 3].min() < 255:
        shown = ground + (shown - ground) * (picture[..., 3:] * np.float32(1 / 255))
    light = np.where(shown > 0.04045, cv2.pow((shown + 0.055) / 1.055, 2.4), shown / 12.92)
    scales = []
    for _ in range(SCALES):
        scales.append(cv2.split(cv2.transform(cv2.pow(cv2.transform(light, TO_CONES), 1 / 3), TO_PLANES)))
        even = cv2.copyMakeBorder(light, 0, light.shape[0] % 2, 0, light.shape[1] % 2, cv2.BORDER_REPLICATE)
        light = cv2.resize(even, (even.shape[1] // 2, even.shape[0] // 2), interpolation=cv2.INTER_AREA)
    for channel, halvings in WEIGHTS:
        # The variance is a small difference of large numbers, so it needs doubles.
        plane = scales[halvings][channel].astype(float if halvings else np.float32)
        mean = nearby(plane)
        yield View(plane, mean, nearby(plane * plane) - mean * mean)


def norms(original: View, result: View) -> Iterator[float]:
    covariance = nearby(original.plane * result.plane) - original.mean * result.mean
    structure = (2 * covariance + 9e-4) / (original.variance + result.variance + 9e-4)
    unlike = 1 - structure * (1 - np.square(original.mean - result.mean))
    added = (1 + np.abs(result.plane - result.mean)) / (1 + np.abs(original.plane - original.mean)) - 1
    for signed in (unlike, added, -added):
        error = np.maximum(signed, 0)
        yield from (float(error.mean()), float(np.square(np.square(error)).mean()) ** 0.25)


class Judge:
    """Of one original. With transparency, a score is the lower of those on a dark and a light page."""

    def __init__(self, original: Rgba) -> None:
        grounds = (0.1, 0.9) if original[..., 3].min() < 255 else (0.0,)
        self.originals = {ground: list(views(original, ground)) for ground in grounds}

    def score(self, result: Rgba) -> float:
        total = 0.956238 * max(
            sum(
                float(np.dot(weights, list(norms(before, after))))
                for weights, before, after in zip(WEIGHTS.values(), own, views(result, ground), strict=True)
            )
            for ground, own in self.originals.items()
        )
        return float(100 - 10 * (total * (2.326766 - total * (0.02088452 - total * 6.248497e-5))) ** 0.627634)
