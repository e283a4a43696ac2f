"""format=gif with frames=all, read back by Pillow."""

import json

import numpy as np
import pytest
from harness import encode
from PIL import Image, ImageSequence

EVERY = "?format=gif&frames=all"


def animation(pictures, kind="WEBP", **options):
    first, *rest = map(Image.fromarray, pictures)
    options = {"lossless": True, "method": 0, "quality": 0, "duration": 50, **options}
    return encode(first, kind, save_all=True, append_images=rest, **options)


def shown(reply):
    """With zeros where it is transparent."""
    frames = np.array([np.array(frame.convert("RGBA")) for frame in ImageSequence.Iterator(reply.image())])
    return frames * (frames[..., 3:] > 0)


def delays(reply):
    return [frame.info["duration"] for frame in ImageSequence.Iterator(reply.image())]


def sliding(ground, sprites, top=4):
    """Each sprite in turn, further to the right."""
    pictures = np.array([ground] * len(sprites))
    for index, sprite in enumerate(sprites):
        pictures[index, top : top + sprite.shape[0], 5 * index :][:, : sprite.shape[1]] = sprite
    return pictures


def opaque(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, "u1")])


@pytest.mark.parametrize("is_cut_out", [False, True])
@pytest.mark.parametrize("count", [32, 256])
def test_what_stands_still_does_not_flicker(server, photo, is_cut_out, count):
    ground = opaque(photo[60:156, 170:266])
    ground[:32] *= not is_cut_out
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (0, 255, 255)]
    pictures = sliding(ground, [np.full((20, 20, 4), (*colour, 255), "u1") for colour in colours])
    got = shown(server.filter(f"{EVERY}&colors={count}", animation(pictures)))
    assert (got[:, 32:] == got[0, 32:]).all()
    assert np.array_equal(got[..., 3], pictures[..., 3])
    assert np.abs(got - pictures.astype(int))[:, 10:20].mean() < (3 if count == 256 else 7)


@pytest.mark.parametrize("count", [16, 128, 255, 256])
def test_a_hole_after_an_opaque_frame_leaves_the_rest_still(server, photo, count):
    pictures = sliding(opaque(photo[60:156, 170:266]), [np.zeros((9, 7, 4), "u1")] * 4)
    pictures[0] = opaque(photo[60:156, 170:266])
    got = shown(server.filter(f"{EVERY}&colors={count}", animation(pictures)))
    assert (got[:, 13:] == got[0, 13:]).all()
    assert np.array_equal(got[..., 3], pictures[..., 3])


def test_faint_noise_is_no_change_but_a_slow_fade_is(cpu_server, photo, rng):
    ground = photo[60:124, 170:234].clip(2, 200)
    noisy = [ground + rng.integers(0, 2, ground.shape, "u1") for _ in range(12)]
    assert delays(cpu_server.filter(EVERY, animation(noisy))) == [600]
    got = shown(cpu_server.filter(EVERY, animation([ground + step for step in range(20)])))
    assert abs(got[-1, ..., :3].mean() - ground.mean() - 19) < 2.5


@pytest.mark.parametrize("step,rows", [((1, 1, 1), 64), ((-1, -1, -1), 64), ((1, 0, -1), 8)])
def test_a_fade_of_one_level_keeps_every_frame(cpu_server, photo, step, rows):
    pictures = np.array([photo[60:124, 170:234].clip(40, 215)] * 40, int)
    pictures[:, :rows] += np.arange(40).reshape(-1, 1, 1, 1) * step
    assert delays(cpu_server.filter(EVERY, animation(pictures.astype("u1")))) == [50] * 40


@pytest.mark.parametrize("rows", [64, 2])
def test_a_slow_crossfade_loses_only_its_first_step(cpu_server, photo, rng, rows):
    """Half of its pixels rise and half fall, like those of noise."""
    pictures = np.array([photo[60:124, 170:234].clip(40, 215)] * 30, int)
    pictures[:, :rows] += np.arange(30).reshape(-1, 1, 1, 1) * rng.choice([-1, 1], (rows, 64, 1))
    assert delays(cpu_server.filter(EVERY, animation(pictures.astype("u1")))) == [100] + [50] * 28


def test_a_new_scene_gets_new_colours(cpu_server, photo):
    pictures = np.array([opaque(photo[60:124, 170:234]) * np.uint8([*hue, 1]) for hue in np.eye(3)])
    pictures[1:, :8], pictures[2, :16] = 0, 0
    pictures[:, 48:] = pictures[0, 48:]
    got = shown(cpu_server.filter(EVERY, animation(pictures)))
    assert np.abs(got - pictures.astype(int)).mean(axis=(1, 2, 3)).max() < 2


@pytest.mark.parametrize("count,has_holes", [(2, False), (4, True), (256, False), (256, True)])
def test_frames_of_few_colours_are_exact(server, rng, count, has_holes):
    pictures = []
    for index in range(6):
        if index % 2 == 0:
            colours = opaque(rng.integers(0, 256, (1, count, 3), "u1"))[0]
            colours[0] *= not has_holes
            picture = colours[rng.integers(0, count, (48, 64))]
        picture = picture.copy()
        picture[index:40, index:60] = colours[rng.integers(0, count, (40 - index, 60 - index))]
        pictures.append(picture)
    assert np.array_equal(shown(server.filter(f"{EVERY}&colors={count}", animation(pictures))), pictures)


def test_empty_frames_come_and_go(cpu_server):
    empty, full = np.zeros((9, 9, 4), "u1"), np.full((9, 9, 4), 255, "u1")
    pictures = [empty, full, empty, full]
    assert np.array_equal(shown(cpu_server.filter(EVERY, animation(pictures))), pictures)


def test_delays_keep_time_and_equal_frames_join(cpu_server):
    pictures = [np.full((4, 4, 3), level, "u1") for level in (0, 9, 18, 27, 28)]
    reply = cpu_server.filter(f"posterize:32{EVERY}", animation(pictures, duration=[33, 33, 34, 100, 250]))
    assert delays(reply) == [30, 40, 30, 350] and json.loads(reply.headers["X-Image"])["frames"] == 4


@pytest.mark.parametrize("plays,repeats", [(0, 0), (1, None), (3, 2)])
def test_plays(cpu_server, plays, repeats):
    source = animation([np.full((4, 4, 3), level, "u1") for level in (0, 99)], loop=plays)
    assert cpu_server.filter(EVERY, source).image().info.get("loop") == repeats


@pytest.mark.parametrize("kind,want", [("GIF", "GIF"), ("PNG", "WEBP")])
def test_same_keeps_an_animation(cpu_server, kind, want):
    pictures = [np.full((8, 8, 3), level, "u1") for level in (0, 99, 200)]
    got = cpu_server.filter("fit:4x4?format=same&frames=all", animation(pictures, kind)).image()
    assert (got.format, got.n_frames, got.size) == (want, 3, (4, 4))
    assert cpu_server.filter("?format=same", animation(pictures, kind)).image().format == kind
    assert cpu_server.filter("?format=same&frames=all", encode(pictures[0], kind)).image().format == kind


def test_pages_of_two_sizes_are_refused(cpu_server):
    pages = encode(Image.new("L", (8, 8)), "TIFF", save_all=True, append_images=[Image.new("L", (8, 9))])
    assert "a GIF's frames have one size" in cpu_server.filter(EVERY, pages).problem(422)["detail"]
