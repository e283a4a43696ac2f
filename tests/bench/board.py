# mypy: disable-error-code="import"
"""The golden job's pictures: a drawn circuit board, and a camera's frame of a flawed one that lies askew."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

STEPS = "align:golden/absdiff:golden/threshold:40"
SIZE = 2448, 2048
DX, DY, DEGREES = 37.3, -21.6, 1.7
DEFECTS = [(500, 400), (1300, 1100), (2000, 1600)]
DEFECT_SIDE = 24


@cache
def golden() -> Any:
    rng = np.random.default_rng(0)
    board = np.full(SIZE[::-1], 70, np.uint8)
    for x, y, across, down in rng.integers([0, 0, -400, -400], [*SIZE, 400, 400], (250, 4)).tolist():
        cv2.polylines(board, [np.array([(x, y), (x + across, y), (x + across, y + down)])], False, 130, 7)
        cv2.circle(board, (x, y), 16, 200, -1)
        cv2.putText(board, f"R{x}", (x + 20, y - 20), cv2.FONT_HERSHEY_SIMPLEX, 1, 190, 3)
    return cv2.GaussianBlur(board, (0, 0), 1.2)


def asset_flag(folder: Path) -> str:
    """For a server that is to keep the golden sample."""
    cv2.imwrite(str(folder / "golden.bmp"), golden())
    return f"--asset=golden={folder}/golden.bmp"


def defects() -> Any:
    mask = np.zeros(SIZE[::-1], np.uint8)
    for x, y in DEFECTS:
        mask[y : y + DEFECT_SIDE, x : x + DEFECT_SIDE] = 255
    return mask


def frame() -> Any:
    motion = cv2.getRotationMatrix2D([(side - 1) / 2 for side in SIZE], -DEGREES, 1)
    motion[:, 2] += DX, DY
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(golden() & ~defects(), motion, SIZE, flags=flags, borderMode=cv2.BORDER_REFLECT)
    noise = np.random.default_rng(1).integers(0, 7, moved.shape, np.uint8)
    return cv2.convertScaleAbs(moved, alpha=0.95) + noise
