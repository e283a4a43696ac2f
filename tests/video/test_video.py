"""HEIC and WebP through the GPU's video decoders, or through stand_in.c on the emulator.

UNDER="compute-sanitizer ..." runs the GPU's server under that command, with fewer cases.
"""

import functools
import itertools
import os
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import heif_boxes as boxes
import numpy as np
import pytest
from harness import BUILD, SEED, Server, encode, form
from PIL import Image

UNDER = os.environ.get("UNDER", "").split()
STAND_IN = {"LD_LIBRARY_PATH": str(BUILD / "emulated/tests/video")}
EMULATED_FLAGS = ["--devices=0", "--gpu-memory-mb=4400", "--max-body-mb=8", "--max-megapixels=2"]


def start(kind, *flags):
    if kind == "emulated":
        running = Server(*EMULATED_FLAGS, *flags, backend="cuda", variant="emulated", env=STAND_IN)
    else:
        running = Server("--devices=0", *flags, backend="cuda", under=UNDER)
    running.kind, running.is_light = kind, kind == "emulated" or bool(UNDER)
    return running


@pytest.fixture(scope="module", params=["emulated", "gpu"])
def device(request):
    """With one stream there is one decoder of each kind, so a file meets the one that the last has used."""
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    with start(request.param, "--streams=1") as running:
        yield running
        assert "========= " not in running.log().replace("========= COMPUTE-SANITIZER", ""), running.log()


def scene(width, height, seed):
    """Smooth in some places and rough in others, so that an encoder uses segments and many modes."""
    rng = np.random.default_rng([SEED, seed])
    coarse = Image.fromarray(rng.integers(0, 256, (7, 9, 3), "u1"))
    smooth = np.array(coarse.resize((width, height), Image.BICUBIC), float)
    noisy = smooth + rng.normal(size=smooth.shape) * np.maximum(smooth[..., :1] - 128, 0) / 4
    return noisy.clip(0, 255).astype("u1")


def tile(width, height, seed, *properties, bits=8, **options):
    pixels = scene(width, height, seed).astype("u2") << (bits - 8)
    planes = [pixels[..., 0], pixels[::2, ::2, 1], pixels[::2, ::2, 2]]
    return boxes.coded(planes, "HEIC", *properties, bits=bits, **{"quality": 40, **options})


def mosaic(tiles, columns, whole, *properties):
    numbers = list(range(2, len(tiles) + 2))
    return boxes.container(boxes.grid(columns, len(tiles) // columns, whole, numbers, *properties), *tiles)


def webp(width, height, seed, **options):
    return encode(scene(width, height, seed), "WEBP", **options)


def translucent(width, height, seed, **options):
    return encode(
        np.dstack([scene(width, height, seed), scene(width, height, seed + 1)[..., 0]]), "WEBP", **options
    )


@functools.cache
def webps(is_light):
    exif = Image.Exif()
    exif[274] = 6
    files = {
        "fine": webp(320, 256, 1, quality=100, method=6),
        "odd": webp(337, 225, 2, quality=20, method=0),
        "turned": webp(258, 271, 3, quality=75, exif=exif.tobytes()),
        "flat": encode(np.full((256, 256, 3), (200, 30, 90), "u1"), "WEBP"),
        "alpha": translucent(305, 227, 7, exif=exif.tobytes()),
    }
    if not is_light:
        files |= {f"q{q}": webp(400 + q, 300 + q, q, quality=q, method=q % 7) for q in (0, 5, 50, 90, 97)}
        files |= {
            "1080p": webp(1920, 1080, 4, method=2),
            "wide": webp(4095, 99, 5),
            "tall": webp(49, 2100, 6),
        }
    return files


@functools.cache
def heics(is_light):
    tiles = [tile(192, 160, seed) for seed in range(6)]
    cropped = boxes.crop(201, 33, 301, 255, (570, 310))
    files = {
        "grid": mosaic(tiles, 3, (569, 309), boxes.codes(matrix=1, full_range=False)),
        "cropped and turned": mosaic(tiles, 3, (570, 310), cropped, boxes.turn(1)),
        "padded": boxes.container(tile(202, 150, 7, settings={"preset": "medium"})),
        "HLG": boxes.container(tile(176, 144, 8, boxes.codes(9, 18, 9), bits=10)),
    }
    if not is_light:
        files |= {
            "phone": mosaic([tile(512, 512, seed) for seed in range(4)] * 3, 4, (2016, 1512), boxes.turn(3)),
            "fine": boxes.container(tile(640, 896, 9, quality=90, settings={"preset": "slow"})),
            "10 bits": mosaic([tile(256, 256, seed, bits=10) for seed in range(4)], 2, (500, 500)),
            "whole": boxes.container(tile(1920, 1080, 10)),
            "whole, narrow": boxes.container(tile(200, 1400, 11)),
        }
    return files


def explained(device, data, folder):
    (folder / "file").write_bytes(data)
    variant, env = ("emulated", os.environ | STAND_IN) if device.kind == "emulated" else ("", None)
    command = [BUILD / variant / "tests/video/explain", folder / "file"]
    result = subprocess.run(command, capture_output=True, text=True, env=env)
    return f"alone in a new process:\n{result.stdout}{result.stderr}server:\n{device.log()[:1500]}"


def answer(server, data):
    """The decoder, and what stands for the pixels: their statistics, or else the refusal."""
    reply = server.send("/v1/stats", data)
    assert reply.status in (200, 413, 415, 422), reply.body
    return (reply.timing["decoder"], reply.body) if reply.status == 200 else (None, reply.status)


@pytest.mark.parametrize(("make", "decoder"), [(webps, "cuda-vp8"), (heics, "cuda-hevc")])
def test_sound_files_in_every_order(device, cpu_server, tmp_path, make, decoder):
    files, expected = make(device.is_light), {}
    for name, data in files.items():
        reply = device.filter("", data)
        assert reply.timing["decoder"] == decoder, f"{name}, {explained(device, data, tmp_path)}"
        is_equal = np.array_equal(reply.pixels(), cpu_server.filter("", data).pixels())
        assert is_equal, f"{name}, {explained(device, data, tmp_path)}"
        expected[name] = decoder, answer(cpu_server, data)[1]
    pairs = itertools.permutations(files, 2)
    wrong = [pair for pair in pairs if any(answer(device, files[name]) != expected[name] for name in pair)]
    assert not wrong


def damaged(stream, rng, count, head_bytes):
    """Cut, holed, scrambled, and with a flipped bit in the header."""
    for n in range(count):
        at = int(rng.integers(head_bytes, len(stream) - 20))
        span = int(rng.integers(1, len(stream) - at - 10))
        flipped = bytearray(stream)
        flipped[rng.integers(head_bytes)] ^= 1 << rng.integers(8)
        filling = bytes(span) if n % 4 == 1 else rng.bytes(span)
        holed = stream[:at] + filling + stream[at + span :]
        yield (stream[:at], holed, holed, bytes(flipped))[n % 4]


def riff(frame):
    frame += bytes(len(frame) % 2)
    return b"RIFF" + struct.pack("<I8sI", len(frame) + 12, b"WEBPVP8 ", len(frame)) + frame


def bad_webps(rng, count):
    frame = webp(320, 256, 20)[20:]
    taller = frame[:8] + struct.pack("<H", 512) + frame[10:]
    known = [webp(320, 512, seed, quality=10 * seed) for seed in (2, 9)]
    return known, [riff(bad) for bad in (frame[: len(frame) // 2], taller, *damaged(frame, rng, count, 30))]


def bad_heics(rng, count):
    tiles = [tile(256, 256, seed) for seed in range(20, 26)]
    unit = max(boxes.units(tiles[0]), key=len)[4:]
    shorter = tile(256, 192, 26)
    smuggled = unit + b"\0\0\1" + max(boxes.units(shorter), key=len)[4:]
    items = [replace(tiles[0], data=shorter.data)]
    for bad in (unit[: len(unit) // 2], smuggled, *damaged(unit, rng, count, 8)):
        items.append(replace(tiles[0], data=struct.pack(">I", len(bad)) + bad))
    known = [mosaic([each] * 4, 2, (512, 512)) for each in tiles[1:3]]
    # The damaged tile meets each surface in turn.
    files = [
        mosaic([*tiles[3 : 3 + n % 4], item, tiles[3]], 1, (256, 256 * (n % 4 + 2)))
        for n, item in enumerate(items)
    ]
    return known, files


@pytest.mark.parametrize("make", [bad_webps, bad_heics])
def test_a_damaged_file_shows_nothing_of_the_one_before(device, cpu_server, rng, make):
    known, files = make(rng, 8 if device.is_light else 200)
    expected = [answer(cpu_server, data)[1] for data in known]
    decoders = []
    for number, data in enumerate(files):
        answers = set()
        for before, pixels in zip(known, expected, strict=True):
            decoder, got = answer(device, before)
            assert decoder.startswith("cuda") and got == pixels, f"a sound file suffers, near file {number}"
            answers.add(answer(device, data))
        assert len(answers) == 1, f"the answer to file {number} depends on the request before"
        decoders.append(str(answers.pop()[0]))
    print({name: decoders.count(name) for name in decoders})
    assert len(set(decoders)) > 1, "all were treated alike, so the damage tests too little"


def test_what_the_host_keeps(device, cpu_server):
    pixels, half = scene(256, 256, 30), np.full((128, 128), 128)
    files = {
        "lossless": encode(pixels, "WEBP", lossless=True, method=0),
        "small": webp(255, 256, 30),
        "only grey": boxes.container(boxes.coded([pixels[..., 0], half, half], "HEIC")),
        "monochrome": boxes.container(boxes.coded([pixels[..., 0]], "HEIC")),
        "small tile": boxes.container(tile(64, 64, 30)),
        "extents": boxes.container(tile(256, 256, 30), extents=2),
    }
    for name, data in files.items():
        assert answer(device, data) == answer(cpu_server, data), name


def with_alpha_chunk(data, change):
    at = data.index(b"ALPH")
    (size,) = struct.unpack_from("<I", data, at + 4)
    new = change(data[at + 8 : at + 8 + size])
    body = data[8 : at + 4] + struct.pack("<I", len(new)) + new + bytes(len(new) % 2)
    body += data[at + 8 + size + size % 2 :]
    return b"RIFF" + struct.pack("<I", len(body)) + body


def test_every_kind_of_alpha_plane(device, cpu_server, rng):
    data = translucent(257, 259, 31)
    files = [data, translucent(272, 256, 32, alpha_quality=20)]
    for predictor in range(4):
        plain = bytes([predictor << 2]) + rng.bytes(257 * 259)
        files.append(with_alpha_chunk(data, lambda _, plain=plain: plain))
    for number, each in enumerate(files):
        reply = device.filter("", each)
        assert reply.timing["decoder"] == "cuda-vp8", number
        assert np.array_equal(reply.pixels(), cpu_server.filter("", each).pixels()), number
    cut = with_alpha_chunk(data, lambda chunk: chunk[: len(chunk) // 2])
    assert answer(device, cut) == answer(cpu_server, cut) == (None, 422)


@pytest.mark.parametrize(
    "request_", ["trim/overlay:logo?", "overlay:logo?range=20,200&", "absdiff:logo?depth=16&"]
)
def test_with_a_second_round_a_range_or_16_bits(device, cpu_server, request_):
    body, headers = form(image=translucent(257, 259, 31), logo=translucent(257, 259, 33))
    ours, theirs = (
        each.send(f"/v1/filter/{request_}format=npy", body, headers) for each in (device, cpu_server)
    )
    assert ours.status == 200 and ours.timing["decoder"] == "cuda-vp8"
    assert ours.body == theirs.body


def test_two_files_share_one_decoder(device, cpu_server):
    files = webps(True)
    body, headers = form(image=files["fine"], logo=files["flat"])
    replies = [each.filter("overlay:logo,opacity=0.5", body, headers) for each in (device, cpu_server)]
    assert np.array_equal(replies[0].pixels(), replies[1].pixels())


def test_many_clients_at_once(device, cpu_server):
    files = [*webps(device.is_light).values(), *heics(device.is_light).values()]
    expected = [answer(cpu_server, data)[1] for data in files]
    rounds = 2 if device.is_light else 25
    with start(device.kind, "--streams=16") as busy, ThreadPoolExecutor(24) as clients:
        answers = list(clients.map(lambda data: answer(busy, data), files * rounds))
    assert {decoder for decoder, _ in answers} == {"cuda-vp8", "cuda-hevc"}
    assert [n for n, (_, got) in enumerate(answers) if got != expected[n % len(files)]] == []


@pytest.mark.parametrize(
    ("flags", "env", "cause"),
    [(["--gpu-memory-mb=128"], STAND_IN, "large VP8 (too little memory)"), ([], {}, "the host decodes HEVC")],
    ids=["small budget", "no library"],
)
def test_without_decoders_the_host_decodes(flags, env, cause):
    with Server(
        *EMULATED_FLAGS, "--streams=1", *flags, backend="cuda", variant="emulated", env=env
    ) as running:
        assert answer(running, webps(True)["fine"])[0] == "libwebp"
        assert running.log().count(cause) == 1


def faulty(fault, kind=""):
    env = STAND_IN | {"STAND_IN_FAULT": fault, "STAND_IN_FAULTY": kind}
    return Server(*EMULATED_FLAGS, "--streams=1", backend="cuda", variant="emulated", env=env)


def test_a_sound_card_keeps_every_kind(device):
    assert "5 video decoders" in device.log() and "the host decodes" not in device.log()


@pytest.mark.parametrize(
    ("kind", "fault", "cause"),
    [
        ("hevc 8 1024", "stale", "HEVC tiles failed: wrong pixels"),
        ("hevc 8 1024", "one surface", "HEVC tiles failed: wrong pixels"),
        ("hevc 8 1024", "last surface not blanked", "HEVC tiles failed: a picture outlasted the blanking"),
        ("hevc 10 1024", "last sample", "10-bit HEVC tiles failed: wrong pixels"),
        ("hevc 8 4096", "no status", "large HEVC failed: cuvidGetDecodeStatus failed, code 801"),
        ("vp8 8 2048", "stale", "VP8 failed: wrong pixels"),
        ("vp8 8 2048", "last surface not blanked", "VP8 failed: a picture outlasted the blanking"),
        ("vp8 8 4096", "last sample", "large VP8 failed: wrong pixels"),
    ],
)
def test_a_faulty_card_leaves_that_format_to_the_host(cpu_server, kind, fault, cause):
    is_hevc = kind.startswith("hevc")
    files = heics(True)["padded"], webps(True)["flat"]
    with faulty(fault, kind) as running:
        assert f"the host decodes {kind.split()[0].upper()} (the start-up test of {cause})" in running.log()
        decoders, pixels = zip(*(answer(running, data) for data in files), strict=True)
    assert decoders == (("libde265", "cuda-vp8") if is_hevc else ("cuda-hevc", "libwebp"))
    assert pixels == tuple(answer(cpu_server, data)[1] for data in files)


def test_a_driver_that_cannot_see_the_card_is_not_taken_for_a_lesser_card():
    with faulty("hidden device") as running:
        assert "error 100 from the driver" in running.log() and "not on this card" not in running.log()
