"""Writes the kinds of image file that Pillow cannot, straight from the formats' specifications."""

import itertools
import shutil
import struct
import subprocess
import tempfile
import zlib

import numpy as np
import pytest

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def pack_rows(samples, bits, order=">"):
    """One row of bytes for each row of samples; depths under 8, and odd ones, fill from the high bit."""
    rows = samples.reshape(len(samples), -1)
    if bits in (8, 16, 32, 64):
        kind = "f" if rows.dtype.kind == "f" else "u"
        return np.ascontiguousarray(rows.astype(f"{order}{kind}{bits // 8}")).view("u1")
    spread = rows.astype(int)[..., None] >> np.arange(bits)[::-1] & 1
    return np.packbits(spread.reshape(len(rows), -1).astype("u1"), axis=1)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_filter(rows, pixel_bytes, filters):
    padded = np.pad(rows.astype(int), ((1, 0), (pixel_bytes, 0)))
    left, up, corner = padded[1:, :-pixel_bytes], padded[:-1, pixel_bytes:], padded[:-1, :-pixel_bytes]
    neighbours = np.stack([left, up, corner])
    paeth = np.choose(np.abs(left + up - corner - neighbours).argmin(0), neighbours)
    types = np.resize(filters, len(rows))[:, None]
    predicted = np.choose(types, [0 * left, left, up, (left + up) // 2, paeth])
    return np.hstack([types, rows - predicted]).astype("u1").tobytes()


def png_around(stream, size, colour_type, depth=8, interlace=False, before=b"", after=b"", cut=1 << 30):
    """`stream` is the zlib data, which goes into IDAT chunks of `cut` bytes."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour_type, 0, 0, interlace))
    data = b"".join(png_chunk(b"IDAT", stream[at : at + cut]) for at in range(0, len(stream), cut))
    return b"\x89PNG\r\n\x1a\n" + header + before + data + after + png_chunk(b"IEND", b"")


def png(samples, colour_type, depth=8, interlace=False, filters=(4, 3, 2, 1, 0), level=6, **options):
    samples = np.atleast_3d(samples)
    pixel_bytes = max(1, samples.shape[2] * depth // 8)
    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlace else [samples]
    rows = b"".join(png_filter(pack_rows(part, depth), pixel_bytes, filters) for part in passes if part.size)
    return png_around(
        zlib.compress(rows, level), samples.shape[1::-1], colour_type, depth, interlace, **options
    )


def apng(frames, colour_type, hidden=None, plays=0, count=None, before=b"", **options):
    """Each frame is (samples, left, top, dispose, blend, (delay's numerator, denominator))."""

    def stream(samples):
        data = png(samples, colour_type, **options)
        return data[data.index(b"IDAT") + 4 : -16]

    numbers = (struct.pack(">I", number) for number in itertools.count())
    default, controls = frames[0][0] if hidden is None else hidden, []
    for index, (samples, left, top, dispose, blend, delay) in enumerate(frames):
        fields = struct.pack(">4I2H2B", *samples.shape[1::-1], left, top, *delay, dispose, blend)
        controls.append(png_chunk(b"fcTL", next(numbers) + fields))
        if index or hidden is not None:
            data = stream(samples)
            controls += [png_chunk(b"fdAT", next(numbers) + part) for part in (data[:5], data[5:])]
    before += png_chunk(b"acTL", struct.pack(">2I", len(frames) if count is None else count, plays))
    before += controls.pop(0) if hidden is None else b""
    return png(default, colour_type, before=before, after=b"".join(controls), **options)


def bmp_around(data, size, bits, header=40, compression=0, palette=(), masks=(), profile=b""):
    entries = b"".join(bytes([*colour[::-1], 0][: 3 if header == 12 else 4]) for colour in palette)
    if header == 12:
        info = struct.pack("<IHHHH", 12, *size, 1, bits)
    else:
        info = struct.pack(
            "<IiiHHIIiiII", header, *size, 1, bits, compression, len(data), 0, 0, len(palette), 0
        )
        info = (info[:header] + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    if profile:
        where = struct.pack("<III", len(info + entries + data), len(profile), 0)
        info = info[:56] + b"DEBM" + info[60:112] + where
    start = 14 + len(info + entries)
    return (
        struct.pack("<2sIII", b"BM", start + len(data + profile), 0, start) + info + entries + data + profile
    )


def bmp(values, bits, top_down=False, **options):
    """`values` are palette indices, packed 16- or 32-bit pixels, or BGR triples."""
    height, width = values.shape[:2]
    rows = pack_rows(values if top_down else values[::-1], 8 if values.ndim == 3 else bits, "<")
    data = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    return bmp_around(data, (width, -height if top_down else height), bits, **options)


def bmp_rle(indices, bits, palette):
    """Takes five pixels at a time: as a run if they are equal, else as they are."""
    codes = b""
    for row in indices[::-1]:
        for piece in np.split(row, range(5, len(row), 5)):
            if len(set(piece)) == 1:
                codes += bytes([len(piece), piece[0] * (17 if bits == 4 else 1)])
            elif len(piece) < 3:
                codes += b"".join(bytes([1, index << (8 - bits)]) for index in piece)
            else:
                packed = pack_rows(piece[None], bits).tobytes()
                codes += bytes([0, len(piece)]) + packed + bytes(len(packed) % 2)
        codes += b"\0\0"
    size, compression = indices.shape[::-1], 1 if bits == 8 else 2
    return bmp_around(codes[:-1] + b"\1", size, bits, compression=compression, palette=palette)


def pnm(kind, samples, maxval=255):
    header = f"P{kind}\n# a comment\n{samples.shape[1]} {samples.shape[0]}\n"
    header += "" if kind in (1, 4) else f"{maxval}\n"
    if kind <= 3:
        return (header + ("" if kind == 1 else " ").join(map(str, samples.ravel())) + "\n").encode()
    return header.encode() + pack_rows(samples, 1 if kind == 4 else 8 if maxval < 256 else 16).tobytes()


def tiff_directory(tags, at, order):
    """Values are bytes, text, lists of short or long integers, or a float for a rational."""
    entries, heap = b"", b""
    heap_at = at + 6 + 12 * len(tags)
    for tag, value in sorted(tags.items()):
        if isinstance(value, bytes):
            kind, count, data = 7, len(value), value
        elif isinstance(value, str):
            kind, count, data = 2, len(value) + 1, value.encode() + b"\0"
        elif isinstance(value, float):
            kind, count, data = 5, 1, struct.pack(order + "II", round(value * 100), 100)
        else:
            kind, code = (3, "H") if max(value) < 65536 else (4, "I")
            count, data = len(value), struct.pack(f"{order}{len(value)}{code}", *value)
        field = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack(order + "I", heap_at + len(heap))
        entries += struct.pack(order + "HHI", tag, kind, count) + field
        heap += data + bytes(len(data) % 2) if len(data) > 4 else b""
    return struct.pack(order + "H", len(tags)) + entries + bytes(4) + heap


def exif(tags, order="<"):
    """A TIFF header and one directory."""
    return (
        (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8) + tiff_directory(tags, 8, order)
    )


def tiff(samples, photometric, bits=8, planar=False, tile=0, order="<", deflate=False, tags=None):
    """Square tiles, or strips of seven rows, with the directory first."""
    samples = np.atleast_3d(samples)
    height, width, count = samples.shape
    across, down = (tile, tile) if tile else (width, 7)
    if tile:
        samples = np.pad(samples, ((0, -height % tile), (0, -width % tile), (0, 0)))
    pieces = [
        pack_rows(plane[y : y + down, x : x + across], bits, order).tobytes()
        for plane in (np.moveaxis(samples, 2, 0) if planar else [samples])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    pieces = [zlib.compress(piece) if deflate else piece for piece in pieces]
    sizes = [len(piece) for piece in pieces]
    fields = {
        256: [width],
        257: [height],
        258: [bits] * count,
        259: [8 if deflate else 1],
        262: [photometric],
    }
    fields |= {277: [count], 284: [1 + planar]}
    fields |= {322: [tile], 323: [tile], 325: sizes} if tile else {278: [down], 279: sizes}
    fields |= tags or {}
    offsets_tag = 324 if tile else 273
    start = len(exif({**fields, offsets_tag: [1 << 20] * len(pieces)}, order))
    fields[offsets_tag] = [start + sum(sizes[:i]) for i in range(len(pieces))]
    return exif(fields, order).ljust(start, b"\0") + b"".join(pieces)


def tga(pixels, kind, flags):
    """Uncompressed; `pixels` are as the file stores them."""
    height, width, size = np.atleast_3d(pixels).shape
    return struct.pack("<BBB9xHHBB", 0, 0, kind, width, height, 8 * size, flags) + pixels.tobytes()


def cjpeg(pixels, *flags):
    """libjpeg-turbo's own tool, for arithmetic codes, scan scripts and rare samplings."""
    if not shutil.which("cjpeg"):
        pytest.skip("cjpeg is not installed")
    source = pnm(6 if pixels.ndim == 3 else 5, pixels)
    return subprocess.run(["cjpeg", *flags], input=source, capture_output=True, check=True).stdout


# Scans in the manner of each encoder, for `cjpeg -scans`: components, band, bit before and bit after.
SCAN_SCRIPTS = {
    "mozjpeg": "0: 0 0 0 0; 1 2: 0 0 0 0; 0: 1 8 0 2; 1: 1 8 0 0; 2: 1 8 0 0; 0: 9 63 0 2; 0: 1 63 2 1;"
    "0: 1 63 1 0; 1: 9 63 0 0; 2: 9 63 0 0;",
    "jpegli": "0: 0 0 0 0; 1: 0 0 0 0; 2: 0 0 0 0;"
    + "".join(f"{c}: {band};" for band in ("1 2 0 0", "3 63 0 2", "3 63 2 1", "3 63 1 0") for c in range(3)),
    "photoshop": "0 1 2: 0 0 0 0; 0: 1 5 0 0; 1: 1 5 0 0; 2: 1 5 0 0; 1: 6 63 0 0; 2: 6 63 0 0; 0: 6 63 0 0;",
}


def scripted_jpeg(pixels, script, *flags):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(script)
        file.flush()
        return cjpeg(pixels, "-scans", file.name, *flags)


def jpeg_segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def jpeg_scan_starts(data):
    """Where each scan header begins; FF DA cannot occur inside a scan."""
    return [at for at in range(len(data)) if data[at : at + 2] == b"\xff\xda"]


def icc_profile(space, device_class, connection, tags):
    header = bytearray(128)
    header[8:24] = b"\2\x40\0\0" + device_class + space + connection
    header[36:40] = b"acsp"
    header[68:80] = icc_numbers(0.9642, 1, 0.8249)
    table, heap = struct.pack(">I", len(tags)), b""
    for name, data in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(heap), len(data))
        heap += data + bytes(-len(data) % 4)
    header[:4] = struct.pack(">I", len(header + table + heap))
    return bytes(header + table + heap)


def icc_numbers(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def display_p3_profile(padding=0):
    """Its primaries under D50, and sRGB's curve; `padding` makes the profile as large as wanted."""
    curve = b"para\0\0\0\0\0\3\0\0" + icc_numbers(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    points = {
        b"wtpt": (0.9642, 1, 0.8249),
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    tags = {name: b"XYZ \0\0\0\0" + icc_numbers(*point) for name, point in points.items()}
    tags |= dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve)
    return icc_profile(b"RGB ", b"mntr", b"XYZ ", {**tags, b"cprt": b"text\0\0\0\0" + bytes(padding + 1)})


def grey_profile():
    return icc_profile(b"GRAY", b"mntr", b"XYZ ", {b"kTRC": b"curv\0\0\0\0\0\0\0\1\2\x33"})


def cmyk_profile():
    """An invented press: a Lab colour for each of the 16 combinations of full inks."""
    inks = np.array([[corner >> bit & 1 for bit in (3, 2, 1, 0)] for corner in range(16)])
    shifts = [[-50, -25, -35], [-60, 50, -5], [-15, -5, 60], [-125, 0, 0]]
    corners = (np.array([255, 128, 128]) + inks @ shifts).astype("u1").tobytes()
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + icc_numbers(*np.eye(3).ravel()) + 4 * ramp + corners + 3 * ramp
    return icc_profile(b"CMYK", b"prtr", b"Lab ", {b"A2B0": table})


def gif(codes, size, code_size=8):
    """One frame with a grey palette. The codes grow as wide as a decoder's table makes them."""
    clear, bits, taken = 1 << code_size, [], 0
    for code in codes:
        bits.append(f"{code:0{min((clear + 1 + taken).bit_length(), 12)}b}"[::-1])
        taken = 0 if code == clear else taken + 1
    data = np.packbits(np.frombuffer("".join(bits).encode(), "u1") & 1, bitorder="little").tobytes()
    blocks = b"".join(
        bytes([len(data[at : at + 255])]) + data[at : at + 255] for at in range(0, len(data), 255)
    )
    head = (
        b"GIF89a" + struct.pack("<HH3B", *size, 0xF7, 0, 0) + np.arange(256, dtype="u1").repeat(3).tobytes()
    )
    return head + b"," + struct.pack("<4H2B", 0, 0, *size, 0, code_size) + blocks + b"\0;"


def tiff_around(stream, size, tags, strips=1):
    """Every strip is the same `stream`. The page is 8-bit grey unless `tags` say otherwise."""
    fields = {256: [size[0]], 257: [size[1]], 258: [8], 262: [1], 278: [size[1] // strips]}
    fields |= {273: [8] * strips, 279: [len(stream)] * strips, **tags}
    stream += bytes(len(stream) % 2)
    return (
        b"II*\0" + struct.pack("<I", 8 + len(stream)) + stream + tiff_directory(fields, 8 + len(stream), "<")
    )
