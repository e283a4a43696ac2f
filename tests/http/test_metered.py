"""Work that the estimate misses: the emulator's kernels take a core, where a GPU's take none."""

import contextlib
import io

import numpy as np
from harness import Server, encode
from PIL import Image
from wire import PNG, connect, head, is_inverted, metrics, read_reply, until

EMULATED = {"backend": "cuda", "variant": "emulated"}
FLAGS = ("--devices=0", "--gpu-memory-mb=256", "--max-megapixels=1", "--max-body-mb=8", "--host-memory-mb=64")


def animation(count):
    frames = [Image.fromarray(np.full((16, 16), level % 2 * 200, "u1")) for level in range(count)]
    return encode(frames[0], "GIF", save_all=True, append_images=frames[1:])


def test_estimate_refuses_by_the_flag():
    with Server("--max-work-seconds", "0.2") as server:
        problem = server.filter("resize:1500x1500/bilateral:8,30", PNG).problem(413)
        assert "estimated" in problem["detail"] and "0.2 (--max-work-seconds)" in problem["detail"]
        assert server.filter("resize:150x150/bilateral:8,30", PNG).status == 200


def test_meter_stops_what_the_estimate_let_through():
    with Server(*FLAGS, "--max-work-seconds=0.3", **EMULATED) as server:
        problem = server.filter("blur:1/" * 16 + "?frames=all&format=tiff", animation(900)).problem(413)
        assert problem["code"] == "too_much_work" and "has taken more than 0.3" in problem["detail"]
        assert server.filter("?format=npy", b"P5 1 1 255\n\x07").array().tolist() == [[7]]


def test_jobs_that_outrun_their_estimate_leave_the_small_lane_and_still_finish():
    upload, path = animation(900), "/v1/filter/" + "blur:1/" * 8 + "?frames=all&format=tiff"
    with Server(*FLAGS, "--workers=2", "--streams=2", **EMULATED) as server, contextlib.ExitStack() as stack:
        links = [stack.enter_context(connect(server, head(path, len(upload)) + upload)) for _ in range(2)]
        # There are two workers, so one can only be waiting for the long lane.
        until(lambda: metrics(server)["filterd_queue_depth"] == 1)
        assert is_inverted(server.filter("invert", PNG))
        first, second = (read_reply(link) for link in links)
        assert first.body == second.body and Image.open(io.BytesIO(first.body)).n_frames == 900
