"""seeds.py FOLDER: writes starting inputs for each fuzz target into FOLDER/TARGET."""

import json
import sys
import zlib
from pathlib import Path

import heif_boxes
import heif_files
import image_files as files
import numpy as np
from harness import encode, form, npy
from PIL import Image

RNG = np.random.default_rng(1)
RGBA = np.cumsum(RNG.integers(0, 9, (19, 21, 4)), axis=1).astype("u1")
RGB, GREY = RGBA[..., :3].copy(), RGBA[..., 0].copy()
PALETTE = RNG.integers(0, 256, (16, 3)).tolist()
EXIF = files.exif({274: [6], 282: 300.0, 283: 150.0, 296: [2]})
PROFILE = files.display_p3_profile()

EVERY_STEP = """
    blur:2 box:5 median:size=3 bilateral:2,30 sharpen:1,amount=0.5
    conv:1,2,1,2,4,2,1,2,1,divisor=16,offset=3 emboss sobel:dir=x scharr laplacian canny:50,150
    threshold:otsu threshold:99 adaptive:11,2 erode:3 dilate:3 open:5 close:5 tophat:9 blackhat:9 grey
    invert brightness:1.2 contrast:0.8 saturation:2 gamma:2.2 hue:90 sepia posterize:4 normalize equalize
    clahe:2,tiles=4 srgb resize:64x,kernel=cubic resize:30x20 fit:50x50 cover:40x30,at=ne crop:1,1,3,1
    flip:h pad:4000x800,at=sw,color=ff000080 rotate:90 rotate:12.5,color=fff flatten:00f
    overlay:logo,at=se,width=9,opacity=0.5,margin=2 pixelate:8 redact:0,0,9,9,mode=blur
    calc:(x*2-logo.r) float bands:0,0 project:logo shorter:20,antialias=no centercrop:1x1
"""
STEPS = EVERY_STEP.split()


def paths():
    yield from STEPS
    yield from ("/".join(STEPS[i : i + 5]) for i in range(0, len(STEPS), 5))
    yield from ("blur:1/?format=jpeg&quality=80", "threshold:9?depth=8", "?min_area=3&limit=10")


def formulas():
    yield from (
        "(255*pow(x/255,0.8))",
        "(x.r*1.1),(x.g),(-x.b+1e2)",
        "if(x>=a.0,clamp(col,1,width),row!=height)",
    )
    yield "abs(sqrt(exp(log(floor(round(sin(cos(x))))))))<min(max(a,b),hypot(.5,atan2(x.a,1)))"


def pipelines():
    yield from (json.dumps([{"op": step.split(":")[0]}]) for step in STEPS)
    yield '[{"op": "blur", "sigma": 2.5}, {"op": "resize", "size": "64x", "kernel": "linear"}]'
    yield '[{"op": "conv", "kernel": [[0, 1, 0], [1, 4, 1], [0, 1, 0]], "divisor": 8}]'
    yield '[{"op": "overlay", "part": "logo", "at": "se"}, {"op": "threshold", "level": "otsu"}]'
    yield '[{"op": "crop", "x": 0, "y": 0, "w": 1, "h": 1}]'
    yield '[{"op": "rotate", "degrees": -3e1, "color": "#fff"}]'


def forms():
    body, headers = form(image=b"bytes", logo=b"\r\n--", pipeline='[{"op": "invert"}]')
    yield headers["Content-Type"].encode() + b"\n" + body
    yield b'multipart/form-data; charset=x; boundary="boundary"\n' + body.replace(b'"', b"")
    yield b"multipart/form-data\n" + body.replace(b"\r\n\r\n", b"\r\nContent-Type: image/png\r\n\r\n")


def pngs():
    extras = files.png_chunk(b"iCCP", b"p\0\0" + zlib.compress(PROFILE)) + files.png_chunk(b"eXIf", EXIF)
    palette = files.png_chunk(b"PLTE", bytes(np.ravel(PALETTE).tolist())) + files.png_chunk(
        b"tRNS", b"\0\x80"
    )
    for interlace in (False, True):
        options = {"interlace": interlace, "level": 0}
        for samples, colour_type in ((GREY, 0), (RGB, 2), (RGBA[..., :2], 4), (RGBA, 6)):
            yield from (files.png(samples, colour_type, depth, **options) for depth in (8, 16))
        yield files.png(GREY % 16, 3, 4, before=palette, **options)
        yield files.png(GREY % 4, 0, 2, before=files.png_chunk(b"tRNS", b"\0\1"), **options)
    yield files.png(RGB, 2, before=extras + files.png_chunk(b"pHYs", b"\0\0\x2e\x23" * 2 + b"\1"), cut=200)
    for kind, data in (
        (b"gAMA", b"\0\1\0\0"),
        (b"cHRM", np.multiply([31, 33, 68, 32, 26, 69, 15, 6], 1000).astype(">u4").tobytes()),
        (b"cICP", b"\x0c\x0d\0\1"),
        (b"cICP", b"\x09\x10\0\1"),
    ):
        yield files.png(RGB, 2, before=files.png_chunk(kind, data), level=0)


def deflate_streams():
    """Every kind of block, alone and in a row, and with codes of up to 15 bits."""
    skewed = np.minimum(RNG.geometric(0.45, 6000), 255).astype("u1").tobytes()
    for data in (RGBA.tobytes(), bytes(3000), EVERY_STEP.encode() * 3, skewed):
        yield zlib.compress(data, 0)[2:-4]
        for strategy in (zlib.Z_DEFAULT_STRATEGY, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED):
            writer = zlib.compressobj(wbits=-15, strategy=strategy)
            first = writer.compress(data) + writer.flush(zlib.Z_SYNC_FLUSH)
            yield first + writer.compress(data[:99]) + writer.flush()


def bmps():
    yield from (encode(pixels, "BMP") for pixels in (GREY, RGB, RGBA))
    yield from (
        files.bmp(GREY % 2, bits, palette=PALETTE[:2], header=size) for bits in (1, 4) for size in (12, 64)
    )
    yield from (files.bmp_rle(GREY // 16, bits, PALETTE) for bits in (4, 8))
    yield files.bmp(GREY, 16, compression=3, masks=(0xF800, 0x7E0, 0x1F), top_down=True)
    masks = (0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000)
    yield files.bmp(GREY, 32, header=124, compression=3, masks=masks, profile=PROFILE)


def pnms():
    yield from (files.pnm(kind, GREY % 2) for kind in (1, 4))
    for kind, samples in ((2, GREY), (3, RGB[:4]), (5, GREY), (6, RGB)):
        yield from (files.pnm(kind, samples, maxval) for maxval in (200, 255, 1023))


def tiffs():
    for compression in ("raw", "tiff_lzw", "packbits", "jpeg"):
        yield encode(RGB, "TIFF", compression=compression)
    yield encode(Image.fromarray(GREY).convert("1"), "TIFF", compression="group4")
    yield from (encode(Image.fromarray(RGB).convert(mode), "TIFF") for mode in ("P", "YCbCr", "LA"))
    for layout in ({}, {"tile": 16, "order": ">"}, {"planar": True, "deflate": True}):
        yield files.tiff(RGBA, 2, 16, tags={338: [1], 274: [7], 282: 72.0, 283: 72.0}, **layout)
        yield files.tiff(GREY, 0, 12, **layout)
        yield files.tiff(np.dstack([RGB, RGB]), 1, **layout)
    yield files.tiff(GREY / 255, 1, 32, tags={339: [3]})
    yield files.tiff(RGBA, 5)
    yield from (files.tiff(RGBA, 8, bits, tags={338: [2]}) for bits in (8, 16))
    yield from (files.tiff(GREY, 1, bits, tags={42113: "7"}) for bits in (8, 32))
    fax = Image.fromarray(GREY).convert("1")
    yield encode(fax, "TIFF", compression="group3", save_all=True, append_images=[fax])


def jpegs():
    yield from (files.cjpeg(RGB, *flags) for flags in (["-arithmetic"], ["-restart", "1B", "-sample", "1x2"]))
    for options in ({}, {"progressive": True}, {"subsampling": 0, "optimize": True}, {"subsampling": 1}):
        yield from (encode(pixels, "JPEG", **options) for pixels in (GREY, RGB))
    yield encode(RGB, "JPEG", exif=b"Exif\0\0" + EXIF, icc_profile=PROFILE, dpi=(72, 72))
    yield encode(Image.fromarray(RGB).convert("CMYK"), "JPEG", icc_profile=files.cmyk_profile())


def jpeg_scans():
    """Noise at a high quality spans many pieces, and a flat image puts many blocks in one."""
    yield from jpegs()
    noise = RNG.integers(0, 256, (40, 56, 3), "u1")
    for sampling in ("1x1", "2x1", "1x2", "2x2"):
        for flags in ([], ["-optimize"], ["-restart", "2B"], ["-quality", "100", "-restart", "1"]):
            yield files.cjpeg(noise, "-sample", sampling, *flags)
    yield files.cjpeg(noise[..., 0], "-sample", "2x2", "-restart", "3B")
    yield files.cjpeg(np.full((300, 300), 77, "u1"), "-optimize")


def jpeg_progressions():
    noise = RNG.integers(0, 256, (24, 40, 3), "u1")
    for pixels in (RGB, noise, np.full((99, 150, 3), 77, "u1")):
        yield files.cjpeg(pixels[..., 0], "-progressive", "-quality", "98")
        for flags in (["-sample", "2x2"], ["-sample", "1x1", "-restart", "2B"], ["-sample", "2x1"]):
            yield files.cjpeg(pixels, "-progressive", *flags)
            yield from (files.scripted_jpeg(pixels, script, *flags) for script in files.SCAN_SCRIPTS.values())


def gifs():
    yield from (encode(pixels, "GIF", interlace=False) for pixels in (GREY, RGB, RGBA))
    yield encode(RGBA, "GIF", save_all=True, append_images=[Image.fromarray(RGB)], duration=50, loop=0)
    yield files.gif([*(GREY.ravel() % 4).tolist(), 5], GREY.shape[::-1], 2)


def animated_pngs():
    for samples, colour_type in ((GREY, 0), (RGBA, 6)):
        later = [(samples[1:, 2:], 2, 0, dispose, dispose % 2, (1, 10)) for dispose in range(3)]
        yield files.apng([(samples, 0, 0, 0, 0, (0, 0)), *later], colour_type)
        yield files.apng(later, colour_type, hidden=samples, interlace=True)


def images():
    for source in (jpegs, pngs, animated_pngs, bmps, pnms, tiffs, gifs):
        yield from source()
    frames = {"save_all": True, "append_images": [Image.fromarray(RGB)]}
    for pixels in (GREY, RGB, RGBA):
        yield from (
            encode(pixels, "TGA"),
            encode(pixels, "TGA", compression="tga_rle"),
        )
        yield from (
            encode(pixels, "WEBP", lossless=True),
            encode(pixels, "WEBP", exif=EXIF, icc_profile=PROFILE),
        )
    yield encode(RGBA, "WEBP", **frames)
    yield encode(Image.fromarray(RGB).quantize(9), "TGA")
    yield from (
        heif_files.heif(RGB, kind, exif=EXIF) for kind in ("HEIC", "AVIF") if heif_files.can_write(kind)
    )
    yield from ("photo.jpg", "%PDF-1.4", "<svg/>", '{"image": 1}', "QUJD" * 20, "--a\r\nform-data")


def arrays():
    for kind in ("?", "u1", "<u2", ">u2", "<i2", "<f4", "f8"):
        yield from (npy(each.astype(kind)) for each in (GREY, RGBA, np.asfortranarray(RGB)))


def exifs():
    yield from (EXIF, b"Exif\0\0" + files.exif({274: [70000], 282: [72], 283: [72], 296: [3]}, ">"))


SOURCES = {"path": paths, "json": pipelines, "multipart": forms, "exif": exifs, "image": images}
SOURCES |= {"png": pngs, "bmp": bmps, "pnm": pnms, "tiff": tiffs, "jpeg_scan": jpeg_scans}
SOURCES |= {"npy": arrays, "gif": gifs, "jpeg": jpegs, "jpeg_progressive": jpeg_progressions}
SOURCES |= {"heif": heif_boxes.seeds, "heif_container": heif_boxes.seeds}
SOURCES |= {"formula": formulas, "inflate": deflate_streams}

if __name__ == "__main__":
    for target, source in SOURCES.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(source()):
            (folder / f"seed-{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
