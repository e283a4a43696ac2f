"""`--format same` keeps a file's pages and depth, where its format and the steps can."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .errors import Unprocessable
from .results import Result

FORMATS_WITH_FRAMES = {"tiff", "webp", "gif"}
FORMATS_WITH_16_BITS = {"png", "tiff", "npy"}


def filter_whole(apply: Callable[..., Result], given: dict[str, Any], data: bytes) -> Result:
    """The first answer says what the file holds, and is the last for most. An option in `given` stands."""
    apply = partial(apply, data)
    result = apply()
    if "frames_dropped" in result.warnings and result.format in FORMATS_WITH_FRAMES and "page" not in given:
        paged = _unless_a_step_refuses(partial(apply, frames="all"))
        if paged:
            result, apply = paged, partial(apply, frames="all")
    if "depth_reduced" in result.warnings and result.format in FORMATS_WITH_16_BITS and "depth" not in given:
        deep = _unless_a_step_refuses(partial(apply, depth=16))
        # A mask has 8 bits either way, and the level in threshold:128 was meant for those.
        if deep and deep.depth == 16:
            result = deep
    return result


def _unless_a_step_refuses(call: Callable[[], Result]) -> Result | None:
    try:
        return call()
    except Unprocessable as error:
        if error.code != "cannot_apply":
            raise
        return None
