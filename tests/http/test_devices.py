"""Pools, budgets and CUDA faults. The emulator has two devices, and fails an upload on EMULATOR_FAIL."""

import contextlib
import io
import json
import re

import numpy as np
import pytest
from harness import Server, encode
from PIL import Image
from wire import PNG, begin_upload, connect, head, is_inverted, metrics, read_reply, until

SMALL = ("--max-megapixels", "1", "--max-body-mb", "4", "--host-memory-mb", "64")


def emulated(*flags, **options):
    return Server(*SMALL, *flags, **{"backend": "cuda", "variant": "emulated", **options})


def faulty(code):
    """The first two uploads are the warm-up's, so the second request fails."""
    return emulated("--devices", "0", "--streams", "1", env={"EMULATOR_FAIL": f"4:{code}"})


def places(server):
    replies = [server.filter("invert", PNG) for _ in range(6)]
    assert all(map(is_inverted, replies))
    return {(reply.timing["device"], reply.timing["stream"]) for reply in replies}


@pytest.mark.parametrize(
    ("devices", "expected"), [("all", {(0, 0), (1, 1)}), ("1", {(1, 0)}), ("0,0", {(0, 0), (0, 1)})]
)
def test_every_pool_gets_work(devices, expected):
    with emulated("--devices", devices, "--streams", "1", backend="auto") as server:
        assert places(server) == expected


def test_card_that_is_too_old_is_skipped_and_named():
    with emulated("--streams", "1", backend="auto", env={"EMULATOR_OLD_DEVICES": "0"}) as server:
        assert places(server) == {(1, 0)}
        assert "GPU 0, emulator, is too old: it has compute capability 6.1" in server.log()
    with emulated(backend="auto", env={"EMULATOR_OLD_DEVICES": "01"}) as server:
        assert server.filter("", PNG).timing["backend"] == "cpu"
    with (
        pytest.raises(RuntimeError, match="too old"),
        emulated("--devices", "0,1", env={"EMULATOR_OLD_DEVICES": "0"}),
    ):
        pass


def test_two_pools_on_one_card(gpu):
    with Server("--devices", "0,0", "--streams", "1", backend="cuda") as server:
        assert places(server) == {(0, 0), (0, 1)}


def test_4096_mb_take_64_megapixels(gpu):
    """Rows, all alike but for a step of 4 levels, so that every pixel of the result is known."""
    levels = (np.arange(8192) // 128 * 4).astype("u1")
    upload = encode(np.broadcast_to(levels[:, None, None], (8192, 8192, 4)).copy(), compress_level=1)
    with Server("--devices", "0", "--gpu-memory-mb", "4096", backend="cuda") as server:
        reply = server.filter("median:3/flip:v/invert", upload)
        edges = server.send("/v1/blobs/flatten:000/blur:2/canny:0,1", upload).json()
    wanted = np.stack([255 - levels] * 3 + [levels], axis=1)[::-1, None]
    assert reply.timing["encoder"] == "cuda-png" and (reply.pixels() == wanted).all()
    assert edges["count"] > 32 and {blob["width"] for blob in edges["blobs"]} == {8192}


def test_scan_that_the_device_declines_is_judged_on_the_host(photo):
    jpeg = encode(photo, "JPEG", quality=90)
    with emulated("--devices", "0", "--streams", "1") as server:
        server.filter("crop:0,0,9,9", jpeg[: len(jpeg) // 2] + b"\xff\xd9").problem(422)
        reply = server.filter("crop:0,0,9,9", jpeg)
        assert reply.timing["decoder"] == "cuda-jpeg"
        assert np.array_equal(reply.pixels(), np.array(Image.open(io.BytesIO(jpeg)))[:9, :9])


def test_declined_files_are_counted_by_reason(photo):
    image = Image.fromarray(photo).resize((256, 192))
    sound, small = (encode(np.array(i), "JPEG") for i in (image, image.resize((64, 48))))
    image.convert("CMYK").save(cmyk := io.BytesIO(), "JPEG")
    padded, with_stray_bytes = (sound[:-2] + filler + sound[-2:] for filler in (b"\xff", bytes(40)))
    with emulated("--devices", "0", "--streams", "1") as server:
        files = (sound, padded, small, cmyk.getvalue(), cmyk.getvalue(), with_stray_bytes)
        decoders = [server.filter("crop:0,0,9,9", file).timing["decoder"] for file in files]
        assert decoders == 2 * ["cuda-jpeg"] + 4 * ["libjpeg-turbo"]
        assert {name: count for name, count in metrics(server).items() if "declined" in name} == {
            'filterd_gpu_declined_total{format="jpeg",reason="unsupported"}': 2,
            'filterd_gpu_declined_total{format="jpeg",reason="gave_up"}': 1,
        }


def test_repeated_entries_share_the_budget():
    with emulated("--devices", "0,0", "--streams", "2", "--gpu-memory-mb", "64") as server:
        sizes = [size for name, size in metrics(server).items() if "stream_memory_bytes" in name]
        assert len(sizes) == 2 and 0 < sum(sizes) <= 64 << 20


def test_request_too_large_for_the_budget_is_refused_before_decoding():
    with emulated(
        "--devices", "0", "--streams", "1", "--gpu-memory-mb", "16", "--max-megapixels", "8"
    ) as server:
        damaged = PNG[:-20] + bytes(8) + PNG[-12:]
        server.filter("", damaged).problem(422)
        assert (
            "--gpu-memory-mb" in server.filter("resize:2800x2800/resize:9x9", damaged).problem(413)["detail"]
        )
        assert is_inverted(server.filter("invert", PNG))


@pytest.mark.parametrize("flags", [("--devices", "2"), ("--gpu-memory-mb", "1000000")])
def test_flags_that_do_not_suit_the_gpu_stop_the_start(flags):
    with pytest.raises(RuntimeError, match=flags[0]), emulated(*flags, backend="auto"):
        pass


def test_auto_falls_back_when_the_warm_up_fails():
    with emulated("--streams", "1", backend="auto", env={"EMULATOR_FAIL": "1:1"}) as server:
        assert server.filter("", PNG).timing["backend"] == "cpu"


def test_ordinary_error_fails_one_request():
    with faulty(1) as server:
        first, second, third = (server.filter("invert", PNG) for _ in range(3))
        assert is_inverted(first) and second.problem(500) and is_inverted(third)
        assert server.get("/readyz").status == 200


@pytest.mark.parametrize("launch", [17, 19, 21, 23, 27, 28])
def test_failed_launch_stops_its_request(launch):
    """With its time stamps the warm-up makes sixteen launches, and this request twelve."""
    with emulated("--devices", "0", "--streams", "1", env={"EMULATOR_FAIL_LAUNCH": f"{launch}:9"}) as server:
        assert "error 9" in server.filter("invert/flip:h", PNG).problem(500)["detail"]
        assert is_inverted(server.filter("invert", PNG))


@pytest.fixture(params=["emulated", "gpu"])
def graphs(request):
    """A request's nodes run as one graph here, and the emulator must show that they did."""
    if request.param == "gpu":
        yield request.getfixturevalue("gpu_server")
        return
    with emulated("--devices", "0", "--streams", "1", env={"EMULATOR_GRAPHS": "1"}) as server:
        yield server
        until(lambda: sum(int(calls) > 12 for calls in re.findall(r"graph of (\d+) calls", server.log())) > 6)


def test_requests_that_share_a_graph_share_no_argument(graphs, cpu_server, rng):
    for round_ in range(24):
        pixels = rng.integers(0, 256, (*rng.integers(20, 60, 2), 3), "u1")
        steps = f"gamma:{1 + round_ / 9}/crop:{round_ % 5},1,9,{9 + round_ % 7}" + "/flip:h" * (round_ // 2)
        for _ in range(2):
            assert graphs.filter(steps, pixels).body == cpu_server.filter(steps, pixels).body


def test_a_graph_takes_the_one_argument_that_changed(graphs, cpu_server, rng):
    pixels = rng.integers(0, 256, (40, 40, 3), "u1")
    for level, left in [(9, 0), (9, 0), (9, 0), (10, 0), (9, 0), (9, 1), (9, 1), (9, 0)]:
        steps = f"brightness:{level}/crop:{left},1,9,9/flip:h"
        assert graphs.filter(steps, pixels).image() == cpu_server.filter(steps, pixels).image()


def test_hung_gpu_is_lost():
    flags = ("--devices", "0", "--streams", "1", "--gpu-timeout", "0.5", "--drain-timeout", "2")
    with emulated(*flags, env={"EMULATOR_FAIL": "3:600"}) as server, connect(server, head() + PNG):
        with connect(server) as probe:
            until(lambda: "--gpu-timeout" in server.log())
            probe.sendall(b"GET /readyz HTTP/1.1\r\nHost: test\r\n\r\n")
            assert read_reply(probe).problem(503)["code"] == "device_lost"
        assert server.process.wait(30) == 1


def test_default_pool_shrinks_to_what_can_be_pinned():
    pinning = {"backend": "cuda", "variant": "emulated", "env": {"EMULATOR_PINNED_MB": "1200"}}
    with Server("--streams", "1", **pinning) as server:
        assert "only 1152 of the default 2048 MiB" in server.log()
        assert is_inverted(server.filter("invert", PNG))
    with (
        pytest.raises(RuntimeError, match="cannot allocate 2000"),
        Server("--host-memory-mb", "2000", **pinning),
    ):
        pass


@pytest.mark.parametrize("code", [700, 999])
def test_fatal_error_fails_the_waiting_and_ends_the_process(code):
    with faulty(code) as server, contextlib.ExitStack() as stack:
        assert is_inverted(server.filter("invert", PNG))
        probe, *links = (stack.enter_context(begin_upload(server)) for _ in range(5))
        probe.sendall(PNG)
        assert read_reply(probe).problem(503)["code"] == "device_lost"
        probe.sendall(b"GET /readyz HTTP/1.1\r\nHost: test\r\n\r\n")
        read_reply(probe).problem(503)
        for link in links:
            link.sendall(PNG)
            reply = read_reply(link)
            assert reply.problem(503)["code"] == "device_lost" and reply.headers["Retry-After"]
        assert server.process.wait(30) == 1
        assert json.loads(server.log().splitlines()[-1])["level"] == "error"
