"""--asset. Runs on the emulator too, where the pixels are kept on the device."""

import io
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import BUILD, Server, encode, form
from PIL import Image

RAMP = np.arange(20 * 31).reshape(20, 31)
GREY = encode((RAMP * 100).astype("u2"), "TIFF")


def array_file(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def turned_jpeg():
    tags = Image.Exif()
    tags[0x112] = 6
    return encode(np.dstack([RAMP, RAMP * 2, RAMP * 3]).astype("u1").transpose(1, 0, 2), "JPEG", exif=tags)


FILES = {
    "jpeg": turned_jpeg(),
    "gif": encode(RAMP.astype("u1"), "GIF"),
    "alpha": encode(np.dstack([RAMP] * 4).astype("u1")),
    "tiff16": encode((RAMP * 6).astype("u2"), "TIFF"),
    "png16": encode(Image.fromarray((RAMP * 6).astype("i4"))),
    "pgm12": b"P5 31 20 4095\n" + (RAMP * 6).astype(">u2").tobytes(),
    "pgm7": b"P5 31 20 99\n" + (RAMP % 100).astype("u1").tobytes(),
    "float": encode((RAMP * 1.5 - 100).astype("f4"), "TIFF"),
    "signed": array_file((RAMP * 9 - 2000).astype("i2")),
}


@pytest.fixture(scope="module", params=["cpu", "emulated", "gpu"])
def start(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    if request.param == "cpu":
        return Server
    flags = (
        "--streams",
        "2",
        "--devices",
        "0,0",
        "--gpu-memory-mb",
        "64",
        "--max-body-mb",
        "4",
        "--host-memory-mb",
        "128",
    )
    variant = "emulated" if request.param == "emulated" else ""
    return lambda *more: Server(*flags, *more, backend="cuda", variant=variant)


def reload(server, words):
    count = server.log().count(words)
    server.process.send_signal(signal.SIGHUP)
    deadline = time.monotonic() + 30
    while server.log().count(words) == count:
        assert time.monotonic() < deadline, server.log()
        time.sleep(0.01)


def flat(level, side=8):
    return encode(np.full((side, side), level, "u1"))


def level_of(server, name):
    return server.filter(f"overlay:{name}", flat(0)).pixels()[0, 0]


def test_an_asset_gives_what_its_file_does_as_a_part(start, tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    named = [f"{name}={tmp_path / name}" for name in FILES]
    with start("--asset", ",".join(named[:2]), *(f"--asset={each}" for each in named[2:])) as server:
        for name, data in FILES.items():
            channels = {"jpeg": 3, "alpha": 4}.get(name)  # `subtract` needs them in the image too
            image = array_file(np.dstack([RAMP * 100] * channels).astype("u2")) if channels else GREY
            for query in ("", "depth=16", "range=-50,700", "range=10,4000&depth=16", "range=auto"):
                path = f"/v1/filter/{'subtract' if 'depth' in query else 'overlay'}:{name}?format=npy&{query}"
                kept, sent = server.send(path, image), server.send(path, *form(image=image, **{name: data}))
                assert kept.status == sent.status == 200, (name, query, kept.body[:400], sent.body[:400])
                assert kept.body == sent.body, (name, query)
                assert kept.headers["X-Image"] == sent.headers["X-Image"]
        assert "for each request" not in server.log()


def test_a_form_part_wins_unless_it_is_empty(tmp_path):
    (tmp_path / "a").write_bytes(flat(10))
    with Server(env={"FILTERD_ASSET": f"mark={tmp_path / 'a'}"}) as server:
        for part, level in ((flat(99), 99), (b"", 10)):
            reply = server.send("/v1/filter/overlay:mark", *form(image=flat(0), mark=part))
            assert reply.pixels()[0, 0] == level
        by_json = form(image=flat(0), pipeline='[{"op": "overlay", "part": "mark"}]')
        assert server.send("/v1/filter", *by_json).pixels()[0, 0] == 10
        assert "'other'" in server.filter("overlay:mark/overlay:other", flat(0)).problem(400)["detail"]


def test_a_signed_link_keeps_the_asset(tmp_path):
    import hmac

    (tmp_path / "a").write_bytes(flat(10))
    address = f"/v1/filter/overlay:mark?expires={int(time.time()) + 60}"
    link = f"{address}&signature={hmac.new(b'key', address.encode(), 'sha256').hexdigest()}"
    with Server("--asset", f"mark={tmp_path / 'a'}", "--token", "key") as server:
        assert server.send(link, *form(image=flat(0), mark=flat(99))).pixels()[0, 0] == 10


@pytest.mark.parametrize(
    "value,words",
    [
        ("a=missing.png", "missing.png: No such file"),
        ("a=cut.png", "cut.png: the PNG file is incomplete"),
        ("a=.", "regular file"),
        ("cut.png", "NAME=FILE"),
        ("a=good.png,a=good.png", "NAME=FILE"),
    ],
)
def test_a_bad_asset_stops_the_start(tmp_path, value, words):
    (tmp_path / "good.png").write_bytes(flat(1))
    (tmp_path / "cut.png").write_bytes(flat(1)[:-20])
    command = [BUILD / "filterd", "--port", "0", "--asset", value]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)
    assert ended.returncode == 2 and words in ended.stderr


def test_reload_is_independent_and_drops_no_request(start, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.write_bytes(flat(10))
    second.write_bytes(flat(20))
    with start("--asset", f"a={first},b={second}") as server, ThreadPoolExecutor(3) as pool:
        first.write_bytes(b"not an image")
        levels = pool.map(lambda _: level_of(server, "b"), range(60))
        for level in range(21, 31):
            second.write_bytes(flat(level))
            reload(server, "reloaded the asset b")
            assert (level_of(server, "a"), level_of(server, "b")) == (10, level)
        assert set(levels) <= set(range(20, 31))
        assert f"keeping the old asset: --asset a={first}" in server.log()


def test_an_asset_that_outgrows_its_room_on_the_device_still_works(start, tmp_path):
    path = tmp_path / "a"
    path.write_bytes(flat(10))
    with start("--asset", f"a={path}") as server:
        path.write_bytes(encode(np.full((750, 750, 4), 255, "u1")))
        reload(server, "reloaded the asset a")
        assert (level_of(server, "a") == 255).all()
        assert ("for each request" in server.log()) == (start is not Server)
