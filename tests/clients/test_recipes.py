"""The manual's recipes do what they promise."""

import base64
import difflib
import io
import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
import tifffile
from client_support import run
from harness import encode, form
from manual import PAGES, blocks
from PIL import Image
from scipy import ndimage
from skimage.filters import sobel, threshold_sauvola
from skimage.measure import label, regionprops
from skimage.segmentation import watershed


def recipes(words):
    """Each run of lines in the recipes' shell examples that holds `words`."""
    codes = [block.code for block in blocks("sh") if block.page in ("README.md", "docs/recipes.md")]
    found = [part for code in codes for part in code.split("\n\n") if words in part]
    assert found, words
    return found


@pytest.mark.parametrize("code", recipes("part.bmp"))
def test_the_camera_recipe_finds_each_coin_once(shell, pictures, code):
    Image.fromarray(skimage.data.coins()).save(pictures / "part.bmp")
    found = json.loads(shell(code))
    assert found["count"] == 24
    for coin in found["blobs"]:
        assert coin["area"] == pytest.approx(np.pi / 4 * coin["width"] * coin["height"], rel=0.2)


@pytest.mark.parametrize("code", recipes("coins.png"))
def test_the_coins_are_counted_and_sized(shell, pictures, code):
    """The reference is scikit-image's own way with this picture, a watershed."""
    coins = skimage.data.coins()
    Image.fromarray(coins).save(pictures / "coins.png")
    labels = watershed(sobel(coins), (coins < 30) + 2 * (coins > 150))
    regions = regionprops(label(ndimage.binary_fill_holes(labels == 2)))
    want = sorted(region.equivalent_diameter_area for region in regions if region.area > 300)
    found = json.loads(shell(code))
    assert found["count"] == 24
    assert sorted(found["diameters"]) == pytest.approx(want, rel=0.04)


@pytest.mark.parametrize("code", recipes("golden.png"))
def test_defects_are_found_in_the_light_and_in_the_shade(shell, pictures, rng, code):
    good = skimage.data.camera() * 0.5 + 100
    board, defects = good.copy(), [(20, 24), (250, 260), (480, 100)]
    for x, y in defects:
        board[y : y + 6, x : x + 9] -= 60
    light = 1 - 0.7 * np.hypot(*(np.indices(good.shape) - 256)) / 362
    for name, scene in {"good": good, "board": board, "flat": 250}.items():
        shot = scene * light + rng.normal(0, 1, good.shape)
        Image.fromarray(np.uint8(shot)).save(pictures / f"{name}.png")
    blobs = json.loads(shell(code))["blobs"]
    assert sorted((blob["x"], blob["y"], blob["width"], blob["height"]) for blob in blobs) == [
        (x, y, 9, 6) for x, y in defects
    ]


@pytest.mark.parametrize("code", recipes("align:good"))
def test_defects_are_found_on_a_part_that_has_moved(shell, pictures, code):
    good = skimage.data.camera() // 2 + 100
    board, defects = good.copy(), [(90, 124), (250, 260), (430, 100)]
    for x, y in defects:
        board[y : y + 7, x : x + 9] -= 60
    Image.fromarray(good).save(pictures / "good.png")
    wide = Image.fromarray(np.pad(board, 50, "edge")).rotate(2, Image.Resampling.BICUBIC, translate=(17, -8))
    wide.crop((50, 50, 562, 562)).save(pictures / "board.png")
    centres = sorted((blob["cx"], blob["cy"]) for blob in json.loads(shell(code))["blobs"])
    assert np.array(centres) == pytest.approx(np.add(defects, (4, 3)), abs=0.5)


@pytest.mark.parametrize("code", recipes("cells.png"))
def test_touching_cells_are_counted_apart(shell, pictures, rng, code):
    cells = np.full((200, 300), 40, "u1")
    for row, column in np.ndindex(4, 7):
        cv2.circle(cells, (35 + 36 * column + 9 * (row % 2), 30 + 46 * row), 20, 180, -1)
    Image.fromarray(np.uint8(cells + rng.normal(0, 6, cells.shape))).save(pictures / "cells.png")
    assert json.loads(shell(code)) == 28


@pytest.mark.parametrize("code", recipes("snapshot.jpg"))
def test_a_photographed_page_comes_out_flat_and_level(shell, pictures, code):
    sheet = np.full((1188, 840), 240, "u1")
    for line in range(150, 1050, 45):
        cv2.putText(sheet, PAGE_TEXT[line // 9 :][:40], (90, line), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 40, 3)
    askew = np.array(Image.fromarray(sheet).rotate(2.5, Image.Resampling.BICUBIC, fillcolor=240))
    corners = [(0, 0), (839, 0), (839, 1187), (0, 1187)], [(210, 90), (820, 140), (930, 1010), (70, 960)]
    view = cv2.warpPerspective(
        askew, cv2.getPerspectiveTransform(*np.float32(corners)), (1000, 1100), borderValue=70
    )
    Image.fromarray(np.uint8(view * np.linspace(0.4, 1, 1000))).save(pictures / "snapshot.jpg", quality=90)
    shell(code)
    with Image.open(pictures / "flat-page.png") as result:
        assert result.mode == "1"
        got, want = ~np.array(result)[40:-40, 40:-40], sheet[40:-40, 40:-40] < 140
    assert (got & want).sum() / (got | want).sum() > 0.8


PAGE_TEXT = (
    "Region-based segmentation Let us first determine markers of the coins and the background. These markers "
    "are pixels that we can label unambiguously as either object or background. Here, the markers are found "
    "at the two extreme parts of the histogram of grey values:"
)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("tesseract"), reason="no tesseract")
@pytest.mark.parametrize("code", recipes("scan.png"))
def test_the_scan_recipe_makes_a_shadowed_page_readable(shell, pictures, code):
    """The page lies above the line that the recipe hides. As it is, OCR reads two thirds of it."""
    sheet = np.pad(skimage.data.page()[:150], ((0, 750), (0, 100)), mode="edge")
    Image.fromarray(sheet).save(pictures / "scan.png")
    shell(code)
    with Image.open(pictures / re.search(r"-o (\S+)", code)[1]) as result:
        assert not np.array(result)[805:865, 380:].any()
        result.crop((0, 0, 384, 150)).save(pictures / "text.png")
    read = " ".join(
        run("tesseract", pictures / "text.png", "-", env={"OMP_THREAD_LIMIT": "1"}).stdout.split()
    )
    assert difflib.SequenceMatcher(None, PAGE_TEXT, read, autojunk=False).ratio() > 0.985, read


@pytest.mark.parametrize("code", recipes("base64"))
def test_the_placeholder_is_tiny_and_has_the_photographs_colour(shell, pictures, code):
    with Image.open(Path(skimage.data.data_dir) / "chelsea.png") as cat:
        assert len(cat.info["icc_profile"]) > 3000
        cat.save(pictures / "photo.jpg", icc_profile=cat.info["icc_profile"])
        colour = np.mean(cat, axis=(0, 1))
    placeholder = base64.b64decode(shell(code))
    assert len(placeholder) < 400
    assert np.mean(Image.open(io.BytesIO(placeholder)), axis=(0, 1)) == pytest.approx(colour, abs=3)


@pytest.mark.parametrize("code", recipes("s.jpg=fit:320x&"))
def test_the_three_widths_never_enlarge(shell, pictures, code):
    Image.fromarray(skimage.data.chelsea()).resize((700, 1400)).save(pictures / "photo.jpg")
    assert shell(code) == "s.jpg 320w, m.jpg 640w, l.jpg 700w\n"
    sizes = [Image.open(pictures / f"{name}.jpg").size for name in "sml"]
    assert sizes == [(320, 640), (640, 1280), (700, 1400)]


def as_photo(pictures, pixels):
    """Returns the pixels that the JPEG holds."""
    Image.fromarray(pixels).save(pictures / "photo.jpg", quality=95)
    return np.array(Image.open(pictures / "photo.jpg"))


@pytest.mark.parametrize("code", recipes("curved.png"))
def test_curves_and_white_balance(shell, pictures, code):
    cat = as_photo(pictures, skimage.data.chelsea()) / 255
    shell(code)
    for name, want in {"curved": 3 * cat**2 - 2 * cat**3, "balanced": cat * [1.1, 1, 0.85]}.items():
        assert np.abs(np.array(Image.open(pictures / f"{name}.png")) - 255 * want.clip(0, 1)).max() < 0.501


@pytest.mark.parametrize("code", recipes("window:-30,30"))
def test_the_difference_of_gaussians(shell, pictures, code):
    grey = as_photo(pictures, skimage.data.camera()).astype(float)
    shell(code)
    narrow, wide = (ndimage.gaussian_filter(grey, sigma, mode="nearest") for sigma in (1, 4))
    want = ((narrow - wide + 30) * 255 / 60).clip(0, 255)
    assert np.abs(np.array(Image.open(pictures / "dog.png")) - want).max() < 0.6


@pytest.mark.parametrize("code", recipes("sauvola.png"))
def test_sauvolas_threshold_is_scikit_images(shell, pictures, code):
    page = as_photo(pictures, skimage.data.page())
    shell(code)
    agrees = np.array(Image.open(pictures / "sauvola.png")) == (page > threshold_sauvola(page, 25, 0.2, 128))
    assert agrees[12:-12, 12:-12].mean() > 0.9999


@pytest.mark.parametrize("code", recipes("$response"))
def test_harris_finds_the_corners_of_a_chessboard(shell, pictures, code):
    as_photo(pictures, skimage.data.checkerboard())
    corners = np.array(json.loads(shell(code)))
    assert np.abs((corners + 13) % 25 - 12.5).max() < 1.5
    assert len(np.unique(np.rint(corners / 25), axis=0)) == 49


@pytest.mark.parametrize("code", recipes("components.npy"))
def test_ndvi_and_principal_components(shell, pictures, code):
    shell(code)
    cube = tifffile.imread(pictures / "cube.tif").astype(float)
    infrared, red = cube[..., 50], cube[..., 29]
    assert np.load(pictures / "ndvi.npy") == pytest.approx((infrared - red) / (infrared + red), abs=1e-6)
    assert np.load(pictures / "components.npy") == pytest.approx(
        cube @ np.load(pictures / "basis.npy"), abs=0.01
    )


@pytest.mark.parametrize("code", recipes("imagenet.npy"))
def test_the_imagenet_input(shell, pictures, code):
    cat = as_photo(pictures, skimage.data.chelsea())
    shell(code)
    want = Image.fromarray(cat).resize((384, 256), Image.Resampling.BILINEAR).crop((80, 16, 304, 240))
    got = np.load(pictures / "imagenet.npy").transpose(1, 2, 0) * [0.229, 0.224, 0.225] + [
        0.485,
        0.456,
        0.406,
    ]
    assert np.abs(255 * got - want).max() < 2.01


@pytest.mark.parametrize("code", recipes("yolo.npy"))
def test_the_yolo_input(shell, pictures, code):
    cat = as_photo(pictures, skimage.data.chelsea())
    shell(code)
    want = np.pad(cv2.resize(cat, (640, 426)), ((107, 107), (0, 0), (0, 0)), constant_values=114)
    assert np.abs(255 * np.load(pictures / "yolo.npy").transpose(1, 2, 0) - want).max() < 1.01


def test_the_calls_for_people_from_sharp(cpu_server, photo):
    calls = re.findall(r"\| `([^`]+)` \|$", PAGES["docs/migrating.md"], re.M)
    upload = form(image=encode(photo), logo=encode(photo[:9, :9]))
    assert len(calls) > 15
    for call in calls:
        reply = cpu_server.send(f"/v1/filter/{call}", *upload)
        assert reply.status == 200, (call, reply.body)
