"""Builds HEIF containers box by box, around pictures that libheif has coded."""

import struct
from dataclasses import dataclass, field, replace

import heif_files
import numpy as np

ALPHA_URN = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I4s", len(body) + 8, kind) + body


def full_box(kind, *parts, version=0, flags=0):
    return box(kind, bytes([version, 0, 0, flags]), *parts)


def first_box(data, kind):
    at = data.index(kind) - 4
    return data[at : at + struct.unpack_from(">I", data, at)[0]]


def size(width, height):
    return full_box(b"ispe", struct.pack(">II", width, height))


def codes(primaries=1, transfer=13, matrix=6, full_range=True):
    return box(b"colr", b"nclx", struct.pack(">3HB", primaries, transfer, matrix, full_range << 7))


def turn(quarters):
    return box(b"irot", bytes([quarters]))


def mirror(left_to_right):
    return box(b"imir", bytes([left_to_right]))


def crop(left, top, width, height, whole):
    offsets = (2 * left + width - whole[0], 2, 2 * top + height - whole[1], 2)
    return box(b"clap", struct.pack(">8i", width, 1, height, 1, *offsets))


def auxiliary(urn=ALPHA_URN):
    return full_box(b"auxC", urn, b"\0")


@dataclass
class Item:
    kind: bytes
    data: bytes
    properties: list
    references: dict = field(default_factory=dict)  # to items counted from 1


def coded(planes, kind, *properties, declared=None, references=None, **options):
    """An item of one plane, or of Y, Cb and Cr. `options` go to heif_files.heif."""
    file = heif_files.heif(planes, kind, **options)
    item_kind, config = (b"hvc1", b"hvcC") if kind == "HEIC" else (b"av01", b"av1C")
    stated = size(*(declared or planes[0].shape[::-1]))
    properties = [first_box(file, config), stated, *properties]
    return Item(item_kind, first_box(file, b"mdat")[8:], properties, references or {})


def grid(columns, rows, whole, tiles, *properties):
    data = struct.pack(">4B2H", 0, 0, rows - 1, columns - 1, *whole)
    return Item(b"grid", data, [size(*whole), *properties], {b"dimg": tiles})


def associations(items, properties):
    for number, item in enumerate(items, 1):
        yield struct.pack(">HB", number, len(item.properties))
        for held in item.properties:
            essential = held[4:8] in (b"hvcC", b"av1C", b"irot", b"imir", b"clap", b"must")
            yield bytes([properties.index(held) + 1 | essential << 7])


def container(*items, extents=1):
    """The first item is the primary one. Each item's data is listed as this many extents."""
    brand = b"avif" if any(item.kind == b"av01" for item in items) else b"heic"
    head = box(b"ftyp", brand, bytes(4), b"mif1", brand)
    properties = list(dict.fromkeys(held for item in items for held in item.properties))
    entries, references, places, at = [], [], [], len(head) + 8
    for number, item in enumerate(items, 1):
        entries.append(full_box(b"infe", struct.pack(">HH4sB", number, 0, item.kind, 0), version=2))
        for kind, targets in item.references.items():
            references.append(box(kind, struct.pack(f">{len(targets) + 2}H", number, len(targets), *targets)))
        cuts = sorted({len(item.data) * part // extents for part in range(extents + 1)})
        places.append(struct.pack(">3H", number, 0, len(cuts) - 1))
        places += [struct.pack(">II", at + cuts[i], cuts[i + 1] - cuts[i]) for i in range(len(cuts) - 1)]
        at += len(item.data)
    links = full_box(b"ipma", struct.pack(">I", len(items)), *associations(items, properties))
    meta = full_box(
        b"meta",
        full_box(b"hdlr", bytes(4), b"pict", bytes(13)),
        full_box(b"pitm", b"\0\1"),
        full_box(b"iloc", struct.pack(">2BH", 0x44, 0, len(items)), *places),
        full_box(b"iinf", struct.pack(">H", len(items)), *entries),
        full_box(b"iref", *references),
        box(b"iprp", box(b"ipco", *properties), links),
    )
    return head + box(b"mdat", *(item.data for item in items)) + meta


def edits(length, repeats):
    """An edit list, which says whether the track's first `length` ticks repeat."""
    return box(b"edts", full_box(b"elst", struct.pack(">4I", 1, length, 0, 1 << 16), flags=repeats))


def track(number, items, start, properties, ticks, duration, *others):
    """Each sample is a chunk of its own, from `start` in the file. A second has 600 ticks."""
    count, sizes = len(items), [len(item.data) for item in items]
    width, height = struct.unpack(">2I", items[0].properties[1][-8:])
    entry = box(b"av01", struct.pack(">6xH16x2H50x", 1, width, height), items[0].properties[0], *properties)
    table = box(
        b"stbl",
        full_box(b"stsd", struct.pack(">I", 1), entry),
        full_box(b"stts", struct.pack(">I", count), *(struct.pack(">2I", 1, each) for each in ticks)),
        full_box(b"stsc", struct.pack(">4I", 1, 1, 1, 1)),
        full_box(b"stsz", struct.pack(f">{count + 2}I", 0, count, *sizes)),
        full_box(b"stco", struct.pack(f">{count + 1}I", count, *np.cumsum([start, *sizes[:-1]]))),
    )
    header = full_box(b"tkhd", struct.pack(">8xI4xI52x2I", number, duration, width << 16, height << 16))
    timing = full_box(b"mdhd", struct.pack(">8x2I4x", 600, sum(ticks)))
    media = box(b"mdia", timing, full_box(b"hdlr", bytes(4), b"pict", bytes(13)), box(b"minf", table))
    return box(b"trak", header, *others, media)


def sequence(items, *properties, alpha=(), alpha_urn=ALPHA_URN, ticks=None, duration=0, edit_list=b""):
    """An AVIF with tracks, and no still image."""
    head = box(b"ftyp", b"avis", bytes(4), b"avis", b"msf1", b"iso8")
    ticks, start = ticks or [60] * len(items), len(head) + 8
    tracks = [track(1, items, start, [codes(), *properties], ticks, duration, edit_list)]
    if alpha:
        start += sum(len(item.data) for item in items)
        owner = box(b"tref", box(b"auxl", struct.pack(">I", 1)))
        tracks.append(track(2, alpha, start, [full_box(b"auxi", alpha_urn, b"\0")], ticks, duration, owner))
    return head + box(b"mdat", *(item.data for item in (*items, *alpha))) + box(b"moov", *tracks)


def units(item):
    """An HEVC item's units, each with its length."""
    rest = item.data
    while rest:
        end = 4 + struct.unpack_from(">I", rest)[0]
        yield rest[:end]
        rest = rest[end:]


def seeds():
    """Small files of every structure, for the fuzzer."""
    ramp = np.add.outer(np.arange(64), np.arange(64))
    colour, view = [ramp, ramp[::2, ::2], ramp[::-2, ::2]], [crop(1, 2, 40, 30, (64, 64)), turn(1), mirror(1)]
    for kind in filter(heif_files.can_write, heif_files.COMPRESSIONS):
        tile, alpha = coded(colour, kind), coded([ramp], kind, auxiliary(), references={b"auxl": [1]})
        yield heif_files.heif(np.dstack([ramp] * 4).astype("u1"), kind, orientation=6, exif=b"II*\0\0\0\0\0")
        yield container(coded(colour, kind, codes(9, 16, 9, False), *view), alpha, extents=2)
        yield container(coded(colour, kind, codes(9, 18, 9), bits=heif_files.DEEP_BITS[kind]))
        yield container(grid(2, 1, (100, 64), [2, 2], codes(12)), tile)
        yield container(grid(2, 1, (100, 64), [2, 2]), tile, replace(alpha, references={b"auxl": [2]}))
        yield container(Item(b"iden", b"", [size(64, 64), *view], {b"dimg": [2]}), tile)
        if kind == "AVIF":
            yield sequence([tile] * 3, *view, alpha=[alpha] * 3, duration=400, edit_list=edits(180, True))
        else:
            yield container(
                coded([np.tile(ramp, (2, 3))], kind, settings={"x265:slices": "2", "preset": "medium"})
            )
