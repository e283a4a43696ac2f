"""HEIC and AVIF: structure, colour, and the sizes and work that a header does not show."""

import json
import struct
from dataclasses import replace

import heif_boxes as boxes
import heif_files
import numpy as np
import pytest
from harness import Server
from heif_boxes import Item, coded, codes, container, grid
from heif_files import DEEP_BITS
from scipy.ndimage import map_coordinates

both_kinds = pytest.mark.parametrize("kind", ["HEIC", "AVIF"])


@pytest.fixture
def grey(photo):
    return photo[100:228, 100:292, 1]


def colour_planes(photo, left=0):
    part = photo[100:164, left : left + 64]
    return [part[..., 1], part[::2, ::2, 0] // 2 + 64, part[::2, ::2, 2] // 2 + 64]


def flat(*values):
    return [np.full((64, 64) if plane == 0 else (32, 32), value) for plane, value in enumerate(values)]


def shown(server, *items, **options):
    return server.filter("", container(*items, **options)).pixels()


def refusal(server, *items, status=422):
    return server.filter("", container(*items)).problem(status)["detail"]


@both_kinds
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("shape", [(96, 130), (75, 101)], ids=str)
def test_as_libheif_writes_it(server, photo, kind, channels, orientation, shape):
    rgba = np.dstack([photo[:96, :130], photo[:96, 130:260, 0]])
    stored = np.squeeze(rgba[: shape[0], : shape[1], :channels])
    reply = server.filter("", heif_files.heif(stored, kind, orientation))
    want = stored if orientation == 1 else np.rot90(stored, -1)
    assert reply.pixels().shape == want.shape and np.abs(reply.pixels().astype(int) - want).mean() < 3
    assert reply.timing["decoder"] == {"HEIC": "libde265", "AVIF": "libavif"}[kind]


LOSSLESS = {"HEIC": {"x265:lossless": "1"}, "AVIF": {"min-q": "0", "max-q": "0", "lossless": "true"}}


def exact(planes, kind, *properties, **options):
    halved = sum(map(int.__ne__, planes[0].shape, planes[-1].shape))
    settings = {**LOSSLESS[kind], "chroma": ("444", "422", "420")[halved]}
    return coded(planes, kind, *properties, quality=100, settings=settings, **options)


def enlarged(chroma, shape):
    """Bilinear between the samples' centres; the last column, like the first, is not mixed across."""
    rows, columns = np.indices(shape, float)
    if len(chroma) < shape[0]:
        rows = rows / 2 - 0.25
    columns = columns / 2 - 0.25
    columns[:, -1] = chroma.shape[1] - 1
    return np.floor(map_coordinates(chroma.astype(float), [rows, columns], order=1, mode="nearest") + 0.5)


def bt601(planes, bits):
    luma, white = planes[0], 2**bits - 1
    cb, cr = (enlarged(plane, luma.shape) - 2 ** (bits - 1) for plane in planes[1:])
    rgb = np.dstack([luma + 1.402 * cr, luma - 0.344136 * cb - 0.714136 * cr, luma + 1.772 * cb])
    return rgb.clip(0, white) * 255 / white


def noise_planes(rng, height, width, chroma_height, bits=8):
    shapes = [(height, width)] + [(chroma_height, width // 2)] * 2
    return [rng.integers(1 << bits - 2, 3 << bits - 2, shape) for shape in shapes]


@both_kinds
@pytest.mark.parametrize("is_deep", [False, True])
@pytest.mark.parametrize("chroma_height", [32, 64], ids=["420", "422"])
def test_chroma_is_interpolated(cpu_server, rng, kind, is_deep, chroma_height):
    """The picture is wider than the run of pixels that is converted at once."""
    bits = DEEP_BITS[kind] if is_deep else 8
    planes = noise_planes(rng, 64, 576, chroma_height, bits)
    image = exact(planes, kind, codes(), bits=bits)
    got = shown(cpu_server, image)
    assert np.abs(got - bt601(planes, bits)).max() < 0.51
    image.properties.append(boxes.crop(3, 5, 570, 30, (576, 64)))
    assert np.array_equal(shown(cpu_server, image), got[5:35, 3:573])


@both_kinds
@pytest.mark.parametrize("size", [(150, 100), (129, 65)], ids=str)
def test_grid_places_its_tiles_and_shows_no_seam(cpu_server, rng, kind, size):
    planes = noise_planes(rng, 128, 192, 64)
    pieces = [[piece for row in np.vsplit(plane, 2) for piece in np.hsplit(row, 3)] for plane in planes]
    tiles = [exact(list(tile), kind, codes()) for tile in zip(*pieces, strict=True)][::-1]
    width, height = size
    kept = [planes[0][:height, :width], *(each[: -(-height // 2), : -(-width // 2)] for each in planes[1:])]
    whole = grid(3, 2, size, range(7, 1, -1), codes())
    got = shown(cpu_server, whole, *tiles)
    assert np.abs(got - bt601(kept, 8)).max() < 0.51
    whole.properties.append(boxes.crop(64, 3, 64, 61, size))
    assert np.array_equal(shown(cpu_server, whole, *tiles, extents=3), got[3:64, 64:128])


@both_kinds
def test_alpha_on_each_tile(cpu_server, kind):
    tiles = [exact(flat(level), kind, codes()) for level in (10, 20, 30)]
    alphas = [
        exact(flat(level), kind, boxes.auxiliary(), references={b"auxl": [tile]})
        for level, tile in ((200, 4), (100, 2))
    ]
    got = shown(cpu_server, grid(3, 1, (190, 64), [2, 3, 4], codes()), *tiles, *alphas)
    assert np.all(got == np.repeat([(10, 100), (20, 255), (30, 200)], 64, axis=0)[:190])


@both_kinds
def test_tiles_of_different_depths(cpu_server, kind):
    tiles = [coded(flat(9), kind, bits=bits) for bits in (8, DEEP_BITS[kind])]
    assert "differ in depth" in refusal(cpu_server, grid(2, 1, (128, 64), [2, 3]), *tiles)


@both_kinds
def test_unknown_property_matters_only_if_essential(cpu_server, kind):
    assert shown(cpu_server, coded(flat(9), kind, boxes.box(b"hint"))).shape == (64, 64)
    tile = coded(flat(9), kind, boxes.box(b"must"))
    alpha = coded(flat(9), kind, boxes.auxiliary(), boxes.box(b"must"), references={b"auxl": [1]})
    for items in ([tile], [grid(1, 1, (64, 64), [2]), tile], [coded(flat(9), kind), alpha]):
        assert "essential property 'must'" in refusal(cpu_server, *items, status=415)


@pytest.mark.parametrize("brand", [b"avif", b"heic", bytes(4)])
def test_mini_file_is_named(cpu_server, brand):
    file = boxes.box(b"ftyp", b"mif3", brand) + boxes.box(b"mini", bytes(40))
    assert "'mini'" in cpu_server.filter("", file).problem(415)["detail"]


@both_kinds
@pytest.mark.parametrize("left_to_right", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_alpha_follows_crop_rotation_and_mirror(cpu_server, photo, kind, quarters, left_to_right):
    image = coded(colour_planes(photo), kind, codes())
    alpha = coded([photo[:64, :64, 0]], kind, boxes.auxiliary(), references={b"auxl": [1]})
    stored = shown(cpu_server, image, alpha)
    assert np.abs(stored[..., 3].astype(int) - photo[:64, :64, 0]).mean() < 2
    image.properties += [
        boxes.crop(3, 5, 40, 30, (64, 64)),
        boxes.turn(quarters),
        boxes.mirror(left_to_right),
    ]
    want = np.flip(np.rot90(stored[5:35, 3:43], quarters), int(left_to_right))
    assert np.array_equal(shown(cpu_server, image, alpha), want)


def test_heic_transforms_apply_in_the_order_listed(cpu_server, grey):
    image = coded([grey], "HEIC")
    want = np.rot90(shown(cpu_server, image)[::-1])[7:57, 2:32]
    image.properties += [boxes.mirror(False), boxes.turn(1), boxes.crop(2, 7, 30, 50, grey.shape)]
    assert np.array_equal(shown(cpu_server, image), want)


def test_gain_map_of_two_images_as_ios_18_writes_it(cpu_server, photo):
    image = coded(colour_planes(photo), "HEIC", codes())
    gain = boxes.auxiliary(b"urn:com:apple:photo:2020:aux:hdrgainmap")
    others = (
        coded(flat(9), "HEIC", gain, references={b"auxl": [1, 3]}),
        Item(b"tmap", bytes(62), [boxes.size(64, 64), codes(transfer=16)], {b"dimg": [1, 2]}),
        Item(b"Exif", bytes(4) + b"II*\0" + bytes(4), [], {b"cdsc": [1, 3]}),
    )
    assert np.array_equal(shown(cpu_server, image, *others), shown(cpu_server, image))


@pytest.mark.parametrize(
    "settings", [{"preset": "medium"}, {"x265:slices": "3"}, {"x265:scaling-list": "default"}], ids=str
)
def test_derived_image_goes_to_libheif_and_has_the_same_pixels(cpu_server, grey, settings):
    """The medium preset turns on the SAO filter, which is held back until the last slice."""
    image = coded([grey], "HEIC", codes(), quality=30, settings=settings)
    derived = Item(b"iden", b"", [boxes.size(*grey.shape[::-1]), boxes.turn(2)], {b"dimg": [2]})
    reply = cpu_server.filter("", container(derived, image))
    assert reply.timing["decoder"] == "libheif"
    assert np.array_equal(reply.pixels(), np.rot90(shown(cpu_server, image), 2))


def test_sequence_gives_its_first_frame(cpu_server):
    frames = [coded(flat(level), "AVIF") for level in (50, 200)]
    got = cpu_server.filter("", boxes.sequence(frames)).pixels()
    assert got.shape == (64, 64) and np.abs(got.astype(int) - 50).max() <= 1


@both_kinds
@pytest.mark.parametrize("is_deep", [False, True])
def test_limited_range_grey_is_stretched(cpu_server, kind, is_deep):
    bits = DEEP_BITS[kind] if is_deep else 8
    for level, want in ((16, 0), (126, 128), (235, 255)):
        image = coded(flat(level << (bits - 8)), kind, codes(full_range=False), bits=bits, quality=100)
        assert np.all(shown(cpu_server, image) == want)


@both_kinds
@pytest.mark.parametrize(
    ("matrix", "full_range", "bits", "red"),
    [
        (6, True, 8, (76, 85, 255)),
        (6, False, 8, (81, 90, 240)),
        (1, False, 8, (63, 102, 240)),
        (9, False, 10, (294, 387, 960)),
    ],
)
def test_matrices_give_red_from_its_published_codes(cpu_server, kind, matrix, full_range, bits, red):
    depth = DEEP_BITS[kind] if bits > 8 else 8
    planes = flat(*(code << (depth - bits) for code in red))
    image = coded(planes, kind, codes(matrix=matrix, full_range=full_range), bits=depth, quality=100)
    assert np.abs(shown(cpu_server, image).astype(int) - (255, 0, 0)).max() <= 1


@both_kinds
@pytest.mark.parametrize(("transfer", "signals"), [(16, (0, 0.38, 0.58, 0.752)), (18, (0, 0.38, 0.75, 1))])
def test_hdr_is_tone_mapped(cpu_server, kind, transfer, signals):
    """Black, BT.2408's grey card of 26 cd/m2, its white of 203, and 1000. 26/203 is 100 in sRGB."""
    for signal, want in zip(signals, (0, 100, 225, 255), strict=True):
        bits = DEEP_BITS[kind]
        planes = flat(round(signal * (2**bits - 1)), 2**bits // 2, 2**bits // 2)
        image = coded(planes, kind, codes(9, transfer, 9), bits=bits, quality=100)
        reply = cpu_server.filter("", container(image))
        assert (
            np.abs(reply.pixels().astype(int) - want).max() <= 1 and "icc_profile" not in reply.image().info
        )


@both_kinds
def test_frame_larger_than_declared(cpu_server, kind):
    large = [np.zeros((512, 512))]
    cause = {"HEIC": "codes 512x512", "AVIF": "larger than the file declares"}[kind]
    assert cause in refusal(cpu_server, coded(large, kind, declared=(64, 64)))
    alpha = coded(large, kind, boxes.auxiliary(), declared=(64, 64), references={b"auxl": [1]})
    assert cause in refusal(cpu_server, coded(flat(9), kind), alpha)


def test_frame_larger_than_declared_never_reaches_libheif(cpu_server):
    derived = Item(b"iden", b"", [boxes.size(64, 64)], {b"dimg": [2]})
    assert "codes 512x512" in refusal(
        cpu_server, derived, coded([np.zeros((512, 512))], "HEIC", declared=(64, 64))
    )
    assert "nested" in refusal(cpu_server, replace(derived, references={b"dimg": [1]}), status=415)


def test_tiles_may_be_shared_within_limits():
    tile = coded(flat(9), "HEIC")
    padded = replace(tile, data=tile.data + struct.pack(">IH", 200_002, 38 << 9 | 1) + b"\xff" * 200_000)
    with Server("--max-megapixels", "1") as server:
        assert shown(server, grid(4, 4, (256, 256), [2] * 16), tile).shape == (256, 256)
        assert "same bytes" in refusal(server, grid(4, 4, (256, 256), [2] * 16), padded)
        assert "add up" in refusal(server, grid(50, 50, (256, 256), [2] * 2500), tile, status=413)


def test_item_with_more_than_one_picture(cpu_server, grey):
    heic, avif = coded(flat(9), "HEIC"), coded(flat(9), "AVIF")
    assert "several pictures" in refusal(cpu_server, replace(heic, data=heic.data * 2))
    assert "9 frames" in refusal(cpu_server, replace(avif, data=avif.data * 9))
    config = coded([grey], "HEIC").properties[0]
    at = config.index(b"\x42\x01")
    other_sps = b"\0\0" + config[at - 2 : at + config[at - 1]]
    assert "parameter sets" in refusal(cpu_server, replace(heic, data=other_sps + heic.data))


@pytest.mark.parametrize("share", [0.02, 0.2, 0.6, 0.95])
def test_short_slice(cpu_server, grey, share):
    image = coded([grey], "HEIC")
    kept = int((len(image.data) - 4) * share)
    assert "incomplete" in refusal(
        cpu_server, replace(image, data=struct.pack(">I", kept) + image.data[4 : 4 + kept])
    )


def test_missing_or_repeated_slice(cpu_server, photo):
    image = coded([photo[:192, :256, 1]], "HEIC", settings={"x265:slices": "3"})
    first, second, third = boxes.units(image)
    for data, cause in (
        (first + second, "is incomplete"),
        (first + third, "gap"),
        (first + second * 2, "overlap"),
    ):
        assert cause in refusal(cpu_server, replace(image, data=data))


def test_answer_describes_the_source(cpu_server):
    def about(file):
        image = json.loads(cpu_server.filter("", file).headers["X-Image"])
        return (*(image["source"][key] for key in ("format", "depth", "frames")), sorted(image["warnings"]))

    still, hdr = coded(flat(9), "HEIC"), coded(flat(9), "HEIC", codes(9, 16, 9), bits=10)
    thumbnail = replace(still, references={b"thmb": [1]})
    assert about(container(grid(1, 1, (64, 64), [2]), still, thumbnail)) == ("heic", 8, 1, [])
    assert about(container(still, still)) == ("heic", 8, 2, ["frames_dropped"])
    assert about(container(hdr)) == ("heic", 10, 1, ["depth_reduced", "tone_mapped"])
    assert about(boxes.sequence([coded(flat(9), "AVIF")] * 3)) == ("avif", 8, 3, ["frames_dropped"])


@both_kinds
def test_premultiplied_alpha(cpu_server, kind):
    image = coded(flat(40), kind, codes(), quality=100, references={b"prem": [2]})
    alpha = coded(flat(85), kind, boxes.auxiliary(), quality=100, references={b"auxl": [1]})
    assert np.all(shown(cpu_server, image, alpha) == (120, 85))


def test_heic_alpha_of_another_size_is_scaled(cpu_server):
    image = coded([np.full((128, 128), level) for level in (76, 85, 255)], "HEIC", codes(), quality=100)
    alpha = coded(flat(85), "HEIC", boxes.auxiliary(), quality=100, references={b"auxl": [1]})
    got = shown(cpu_server, image, alpha)
    assert got.shape == (128, 128, 4) and np.abs(got.astype(int) - (255, 0, 0, 85)).max() <= 1
