import asyncio
import importlib
import inspect
import io
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from client_support import BAD_GATEWAY, BUSY, DROP, STALL, TOKEN, run
from harness import encode, free_port
from PIL import Image, ImageCms

GREY = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


@pytest.fixture(scope="module")
def filterd(venv):
    """The installed package."""
    (site_packages,) = venv.parent.glob("lib/*/site-packages")
    sys.path.append(str(site_packages))
    module = importlib.import_module("filterd")
    sys.path.remove(str(site_packages))
    assert Path(module.__file__).is_relative_to(site_packages)
    return module


@pytest.fixture
def client(filterd, cpu_server):
    with filterd.Client(cpu_server.url + "/") as connected:
        yield connected


def test_every_kind_of_source_gives_the_same_pixels(client, photo, tmp_path):
    data = encode(photo)
    path = tmp_path / "photo.png"
    path.write_bytes(data)
    for source in (data, bytearray(data), memoryview(data), path, str(path), Image.open(path), photo):
        assert np.array_equal(client.filter(source, "invert").array(), 255 - photo)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_arrays_keep_their_channels_even_as_strided_views(client, rng, channels):
    view = rng.integers(0, 256, (9, 14, channels), np.uint8)[::-1, ::2]
    assert np.array_equal(client.filter(view).array(), view.squeeze())


def test_masks_and_deep_grey(client):
    assert np.array_equal(client.filter(GREY > 100).array(), (GREY > 100) * 255)
    assert np.array_equal(client.filter(GREY.astype(np.uint16) * 257).array(), GREY)
    assert np.array_equal(client.filter((GREY.astype(np.uint16) * 256 + 128).astype(">u2")).array(), GREY)
    assert np.array_equal(client.filter(Image.fromarray(GREY.astype(np.int32) * 257)).array(), GREY)
    assert np.array_equal(client.filter(GREY, "threshold:100").array(), (GREY > 100) * 255)


@pytest.mark.parametrize("mode", ["P", "CMYK", "HSV", "RGBX", "RGBA"])
def test_pillow_modes(client, mode):
    red = Image.new("RGB", (5, 3), (255, 0, 0)).convert(mode)
    assert client.filter(red).array()[0, 0, :3].tolist() == [255, 0, 0]


def test_an_opened_photograph_comes_upright_with_its_profile(client, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = encode(photo[:40, :60], "JPEG", exif=exif, icc_profile=profile)
    result = client.filter(Image.open(io.BytesIO(data)))
    assert np.array_equal(result.array(), client.filter(data).array())
    assert (result.image().size, result.image().info["icc_profile"]) == ((40, 60), profile)


@pytest.mark.parametrize(
    ("source", "cause"),
    [(np.zeros((3, 3), complex), "floats"), (np.zeros((5, 9, 9), np.uint8), "channels"), (None, "NoneType")],
)
def test_unusable_sources_name_the_cause(client, source, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        client.filter(source)


def test_timing_format_and_request_id(client, photo):
    result = client.filter(photo, "blur:2/sobel", format="jpeg", quality=50, request_id="order-17")
    assert (result.content_type, result.image().format, result.request_id) == (
        "image/jpeg",
        "JPEG",
        "order-17",
    )
    assert [step.op for step in result.timing.steps] == ["blur", "sobel"]
    assert (result.timing.backend, result.timing.device) == ("cpu", None)
    assert result.timing.total_ms >= result.timing.filter_ms > 0
    assert len(result.data) < len(client.filter(photo, "blur:2/sobel", format="jpeg", quality=95).data)


def test_listed_steps_and_parts(client):
    steps = [{"op": "crop", "x": 0, "y": 0, "w": 3, "h": 2}, {"op": "invert"}]
    assert np.array_equal(client.filter(GREY, steps).array(), 255 - GREY[:2, :3])
    white = np.full((2, 2), 255, np.uint8)
    marked = client.filter(GREY, "overlay:logo,at=nw,margin=0", parts={"logo": white}).image().convert("L")
    assert (marked.getpixel((1, 1)), marked.getpixel((2, 2))) == (255, GREY[2, 2])


def test_steps_take_numpy_numbers(client):
    x, y, w, h = np.array([1, 0, 3, 2])
    steps = [
        {"op": "crop", "x": x, "y": y, "w": w, "h": h},
        {"op": "conv", "kernel": np.array([2]), "divisor": np.float32(1)},
    ]
    assert np.array_equal(client.filter(GREY, steps).array(), 2 * GREY[:2, 1:4])
    with pytest.raises(TypeError, match="not set"):
        client.filter(GREY, [{"op": "blur", "sigma": {2}}])


def test_analysis(filterd, client):
    assert client.stats(GREY, "invert")["max"] == [255]
    spots = np.zeros((16, 16), np.uint8)
    spots[1, 1] = spots[5:8, 5:9] = 255
    assert [blob["area"] for blob in client.blobs(spots, min_area=2)["blobs"]] == [12]
    (small,) = client.blobs(spots, max_area=1)["blobs"]
    assert small["area"] == 1 and small.keys() == filterd.Blob.__annotations__.keys() - {"label"}
    assert len(client.hog(spots)["features"]) == 36
    assert "blur" in [op["name"] for op in client.ops()]


def test_a_result_says_what_it_is(client):
    pages = encode(GREY, "TIFF", save_all=True, append_images=[Image.fromarray(GREY)])
    result = client.filter(pages, "crop:0,0,3,2/threshold:otsu")
    assert (result.format, result.width, result.height) == ("png", 3, 2)
    assert (result.channels, result.depth, result.frames) == (1, 8, 1)
    assert (result.source["format"], result.source["width"], result.source["frames"]) == ("tiff", 6, 2)
    assert result.warnings == client.stats(pages)["warnings"] == ["frames_dropped"]
    (found,) = result.found
    assert found["step"] == 2 and np.array_equal(result.array() > 0, GREY[:2, :3] > found["level"])


def test_info(client):
    exif = Image.Exif()
    exif[0x0112] = 6
    info = client.info(encode(GREY, "JPEG", exif=exif, dpi=(300, 300)))
    assert (info["width"], info["height"], info["orientation"], info["dpi"]) == (4, 6, 6, [300, 300])


def test_multi_gives_what_the_single_calls_give(filterd, client, photo):
    outputs = {"z.jpg": "fit:40x40", "mask.png": [{"op": "threshold", "level": 99}], "all.stats.json": ""}
    results = client.multi(photo, outputs, "invert", quality=30)
    assert list(results) == list(outputs)
    assert results["z.jpg"].data == client.filter(photo, "invert/fit:40x40", format="jpeg", quality=30).data
    assert results["mask.png"].data == client.filter(photo, "invert/threshold:99").data
    assert results["all.stats.json"].json() == client.stats(photo, "invert")
    assert [each.content_type for each in results.values()] == ["image/jpeg", "image/png", "application/json"]
    assert (results["z.jpg"].width, results["z.jpg"].height) == results["z.jpg"].image().size

    own = client.multi(photo, [{"name": "a.jpg", "quality": np.int64(20)}, {"name": "b.jpg"}])
    assert len(own["a.jpg"].data) < len(own["b.jpg"].data)
    with pytest.raises(filterd.BadRequest) as caught:
        client.multi(photo, {"a.png": "", "b.png": "blurr:2"})
    assert pickle.loads(pickle.dumps(caught.value)).output == "b.png"


@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
def test_uint16_stays_uint16_at_depth_16(client, rng, shape):
    deep = rng.integers(0, 65536, shape, np.uint16)
    result = client.filter(np.asfortranarray(deep), "invert", depth=16)
    assert (result.source["format"], result.content_type) == ("npy", "application/x-npy")
    assert result.array().dtype == np.uint16 and np.array_equal(result.array(), 65535 - deep)
    assert client.multi(deep, {"a.npy": "invert"}, depth=16)["a.npy"].data == result.data
    for format in ("png", "tiff"):
        file = client.filter(deep, depth=16, format=format)
        if len(shape) == 2:
            assert file.array().dtype == np.uint16 and np.array_equal(file.array(), deep)
        else:
            with pytest.raises(ValueError, match="npy"):
                file.array()


def test_an_array_gives_the_file_that_its_png_gives(client, rng):
    for array in (GREY, GREY > 100, rng.integers(0, 65536, (64, 64), np.uint16)):
        assert client.filter(array).data == client.filter(encode(array)).data


def test_range_raw_and_bands(client, photo):
    slice_ = np.array([[-1000, -160, 240, 3000]], np.int16)
    assert client.filter(slice_, range=(-160, 240), format="npy").array().tolist() == [[0, 0, 255, 255]]
    assert client.filter(np.float32([[2, 7]]), range="auto", format="npy").image().getextrema() == (0, 255)
    assert np.array_equal(client.filter(photo[:4, :6, ::-1], raw="6x4,bgr8").array(), photo[:4, :6])
    assert client.stats(np.full((2, 2, 9), 300, np.uint16), depth=16)["mean"] == [300] * 9


def test_arrays_of_other_types_and_orders(client):
    assert np.array_equal(client.filter(GREY[None] / 255).array(), GREY)
    assert client.filter(np.zeros((3, 5, 1), np.uint16), axes="chw").array().shape == (5, 1, 3)
    (blob,) = client.blobs(np.array([[0, 700, 700]]), labels=True, depth=16)["blobs"]
    assert (blob["label"], blob["area"]) == (700, 2)


def test_tensors_floats_and_cubes_come_back_as_arrays(client, photo):
    tensor = client.filter(encode(photo[:4, :6]), layout="chw", mean=np.full(3, 0.5), std=0.25).array()
    assert np.array_equal(tensor, (photo[:4, :6].transpose(2, 0, 1) / np.float32(255) - 0.5) / 0.25)
    assert client.filter(np.int16([[-3, 8]]), "calc:(x/2+1)", depth="float").array().tolist() == [[-0.5, 5]]
    assert client.filter(GREY, "float", format="tiff").array().dtype == np.float32
    assert client.filter(np.full((5, 5, 9), 7, np.uint8), "bands:8").array().tolist() == [[7] * 5] * 5


def test_page_and_frames(client):
    pages = encode(GREY, "TIFF", save_all=True, append_images=[Image.fromarray(GREY + 1)])
    assert client.stats(pages, page=2)["min"] == [1]
    result = client.filter(pages, "invert", frames="all", format="tiff")
    assert (result.frames, result.image().n_frames, result.warnings) == (2, 2, [])


@pytest.mark.parametrize("route", ["filter", "multi", "stats", "blobs", "hog"])
def test_every_option_of_the_server_is_a_keyword(filterd, cpu_server, route):
    listed = cpu_server.get("/openapi.json").json()["paths"][f"/v1/{route}"]["parameters"]
    options = {each["name"] for each in listed if each.get("in") == "query"}
    assert options and options <= inspect.signature(getattr(filterd.Client, route)).parameters.keys()


def test_output_options(client, photo):
    exif = Image.Exif()
    exif[0x013B] = "A. Painter"
    source = encode(photo[:32, :32], "JPEG", exif=exif)
    options = {"subsampling": 444, "progressive": True, "effort": "best", "metadata": "credit"}
    result = client.filter(source, format="same", **options)
    jpeg = result.image()
    assert (jpeg.info["progressive"], jpeg.layer[0][1:3], jpeg.getexif()[0x013B]) == (1, (1, 1), "A. Painter")
    assert "progressive" not in client.filter(source, format="jpeg", progressive=False).image().info
    made = client.multi(source, [{"name": "a.jpg", **options}, {"name": "b.webp"}], lossless=True)
    assert made["a.jpg"].data == result.data
    assert np.array_equal(made["b.webp"].array(), client.filter(source).array())


def test_file_objects(client, tmp_path):
    class Upload:
        async def read(self): ...

    (tmp_path / "grey.png").write_bytes(encode(GREY))
    with open(tmp_path / "grey.png", "rb") as file:
        marked = client.filter(file, "invert/overlay:mark,margin=0", parts={"mark": io.BytesIO(encode(GREY))})
        assert np.array_equal(marked.array(), GREY) and not file.closed
    with open(tmp_path / "grey.png") as file, pytest.raises(TypeError, match="rb"):
        client.filter(file)
    with pytest.raises(TypeError, match="await"):
        client.filter(Upload())


def test_a_calls_headers_override_the_clients(filterd, locked_server):
    headers = {"authorization": f"Bearer {TOKEN}", "X-Request-Id": "common", "accept": "multipart/form-data"}
    with filterd.Client(locked_server.url, headers=headers) as client:
        assert client.multi(GREY, {"a.png": ""})["a.png"].request_id == "common"
        assert client.filter(GREY, headers={"x-request-id": "own"}).request_id == "own"


def test_saving_under_another_formats_name_warns(client, tmp_path):
    result = client.filter(GREY)
    with pytest.warns(UserWarning, match="image/png") as caught:
        result.save(tmp_path / "x.JPG")
    assert (tmp_path / "x.JPG").read_bytes() == result.data and caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for name in ("x.png", "x", "x.cache"):
            result.save(tmp_path / name)
        client.filter(GREY, format="jpeg").save(tmp_path / "x.jpg")


def test_the_async_client_overlaps_calls_and_leaves_the_loop_free(filterd, front):
    async def main():
        async with filterd.AsyncClient(front.url, timeout=60, retries=1) as client:
            front.script = [(503, {"Retry-After": "2"}, b"")]
            waiting = asyncio.create_task(client.stats(GREY))
            while not front.peers or front.script:
                await asyncio.sleep(0.01)
            results = await asyncio.gather(*(client.filter(GREY + n, "invert") for n in range(4)))
            assert [result.array()[0, 0] for result in results] == [255, 254, 253, 252]
            assert (await waiting)["max"] == [230]
            with pytest.raises(filterd.BadRequest):
                await client.filter(GREY, "blurr")

    asyncio.run(main())
    assert len(front.peers) > 1
    assert {name for name in vars(filterd.Client) if name[0] != "_"} <= vars(filterd.AsyncClient).keys()


def test_signed_links(filterd, locked_server):
    def status(link):
        return locked_server.send(link, encode(GREY)).status

    for path in ("/v1/info", "/v1/filter/blur%3A2?", "/v1/multi?a.png=cover:2x1,at=n&b.jpg"):
        assert status(filterd.sign_link(path, TOKEN)) == 200
    assert status(filterd.sign_link("/v1/info", TOKEN, seconds=-5)) == 401
    prefix = "https://img.example/api/v1/filterd"
    assert status(filterd.sign_link(f"{prefix}/v1/info", TOKEN, seconds=9.5).removeprefix(prefix)) == 200
    for path in ("/v1/multi?a.png%26b.png", "/v1/filter/hue:+9", "/v1/filter#top", "/filter"):
        with pytest.raises(ValueError):
            filterd.sign_link(path, TOKEN)


def test_errors_are_typed(filterd, client, photo):
    with pytest.raises(filterd.BadRequest, match="blur") as caught:
        client.filter(GREY, "invert/blurr:2")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, copy.step) == (400, 2) and copy.code
    with pytest.raises(filterd.UnsupportedFormat):
        client.filter(b"%PDF-1.7 and so on")
    with pytest.raises(filterd.Unprocessable):
        client.filter(encode(photo)[:9000])
    with pytest.raises(filterd.ConnectionFailed, match="refused"):
        filterd.Client(f"http://127.0.0.1:{free_port()}").filter(GREY)


def test_steps_stay_inside_their_route(filterd, client):
    with pytest.raises(ValueError, match="not steps"):
        client.filter(GREY, "../stats")
    with pytest.raises(filterd.BadRequest):
        client.filter(GREY, "invert#/blur:2")


def test_token_and_size_limit(filterd, locked_server):
    with pytest.raises(filterd.Unauthorized):
        filterd.Client(locked_server.url).filter(GREY)
    with filterd.Client(locked_server.url, token=TOKEN) as allowed:
        with pytest.raises(filterd.TooLarge):
            allowed.filter(bytes(20 << 20))
        assert np.array_equal(allowed.filter(GREY).array(), GREY)


def test_waits_as_told_and_keeps_its_connection(filterd, front):
    front.script = [BUSY]
    with filterd.Client(front.url) as patient:
        for _ in range(3):
            assert np.array_equal(patient.filter(GREY).array(), GREY)
    assert (len(front.arrivals), len(front.peers)) == (4, 1)
    assert front.arrivals[1] - front.arrivals[0] >= 1


def test_a_dropped_connection_is_tried_again_once(filterd, front):
    front.script = [None, DROP, None, DROP, DROP]
    with filterd.Client(front.url) as client:
        for _ in range(2):
            assert np.array_equal(client.filter(GREY).array(), GREY)
        with pytest.raises(filterd.ConnectionFailed):
            client.filter(GREY)
    assert len(front.arrivals) == 5


def test_a_timeout_is_not_tried_again(filterd, front):
    front.script = [STALL]
    with (
        filterd.Client(front.url, timeout=1) as client,
        pytest.raises(filterd.ConnectionFailed, match="timed out"),
    ):
        client.filter(GREY)
    assert len(front.arrivals) == 1


def test_gives_up_and_survives_a_proxys_error_page(filterd, front):
    front.script = [BUSY, BUSY, BAD_GATEWAY]
    with filterd.Client(front.url, retries=1) as hasty:
        with pytest.raises(filterd.Busy, match="queue is full"):
            hasty.filter(GREY)
        with pytest.raises(filterd.Refused, match="502"):
            hasty.filter(GREY)


def test_a_failed_save_leaves_nothing_behind(client, tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(IsADirectoryError):
        client.filter(GREY).save(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_types_reach_the_user(venv, tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text(
        'import filterd\nfilterd.Client().filter("a.jpg", format="bmp")\n'
        'async def f() -> int: return (await filterd.AsyncClient().filter("a.jpg", quality=9)).data\n'
    )
    report = run(venv / "python", "-m", "mypy", "use.py", cwd=tmp_path, status=1).stdout
    assert 'use.py:2: error: Argument "format"' in report and "Found 2 errors" in report
    assert 'use.py:3: error: Incompatible return value type (got "bytes"' in report
