import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from client_support import run
from harness import encode
from PIL import Image

DELAYS = [20, 250, 70, 1000]


def sticker():
    """A still bar, and a square that moves over transparency."""
    frames = np.zeros((len(DELAYS), 12, 20, 4), "u1")
    frames[:, 8:] = (10, 20, 200, 255)
    for index, frame in enumerate(frames):
        frame[1:5, 4 * index : 4 * index + 5] = (255, 60 * index, 0, 255)
    return frames


@pytest.mark.slow
def test_chromium_plays_the_frames_with_their_delays_and_as_often(node, cpu_server, tmp_path):
    frames = sticker()
    first, *rest = map(Image.fromarray, frames)
    repeats = {0: "Infinity", 1: "0", 3: "2"}
    for plays in repeats:
        source = encode(
            first, "WEBP", save_all=True, append_images=rest, lossless=True, duration=DELAYS, loop=plays
        )
        (tmp_path / f"{plays}.gif").write_bytes(cpu_server.filter("?format=gif&frames=all", source).body)
    browser = shutil.which("chromium") or pytest.skip("no chromium")
    script = Path(__file__).with_name("play_gifs.mjs")
    played = json.loads(
        run(node, script, browser, cpu_server.url, *(tmp_path / f"{n}.gif" for n in repeats)).stdout
    )
    for gif, wanted in zip(played, repeats.values(), strict=True):
        assert (gif["repeats"], gif["delays"]) == (wanted, DELAYS)
        assert np.array_equal(np.reshape(gif["pixels"], frames.shape), frames)
