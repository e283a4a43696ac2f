"""ETag, 304, Cache-Control and Content-Disposition on answers made from a stored file."""

import os
import signal
import time
from urllib.parse import quote

import pytest
from harness import Server, encode
from origins import BEARER, TOKEN, fill, signed
from wire import ONE_WORKER, PIXELS, PNG, metrics, occupy_worker, until

ADDRESS = "/v1/filter/invert?src=shop/a.png"


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path, {"a.png": PNG})


def serve(folder, *flags):
    return Server("--source", f"shop={folder}", *flags)


def tag_of(server, address=ADDRESS, headers=None):
    reply = server.get(address, headers)
    assert reply.status == 200 and reply.headers["ETag"].startswith('W/"')
    return reply.headers["ETag"]


def test_matching_tag_gets_a_304_with_the_same_headers(folder):
    with serve(folder, "--cors-origin", "*") as server:
        address = "/v1/multi?a.png&src=shop/a.png"
        first = server.get(address).headers
        tag = first["ETag"]
        assert (
            first.get_all("Vary") == ["Accept, Origin"] and first["Cache-Control"] == "public, max-age=86400"
        )
        for offered in (tag, tag[2:], f'"a,b", {tag} , "c"', "*"):
            reply = server.get(address, {"If-None-Match": offered})
            assert (reply.status, reply.body) == (304, b"")
            assert all(reply.headers[name] == first[name] for name in ("ETag", "Vary", "Cache-Control"))
        for offered in ('"other"', tag[:-2] + '"', ""):
            assert server.get(address, {"If-None-Match": offered}).status == 200
        server.get("/v1/filter?src=shop/none.png", {"If-None-Match": "*"}).problem(404)
        posted = server.filter("", PNG, {"If-None-Match": "*"})
        assert posted.status == 200 and "ETag" not in posted.headers


def test_304_needs_no_worker_and_reads_no_bytes(folder):
    with serve(folder, *ONE_WORKER, "--queue", "0") as server:
        tag = tag_of(server)
        with occupy_worker(server):
            assert server.get(ADDRESS, {"If-None-Match": tag}).status == 304
            server.get(ADDRESS).problem(503)
        assert metrics(server)['filterd_fetched_bytes_total{source="shop"}'] == len(PNG)


def test_tag_changes_with_all_that_decides_the_answer(folder):
    with serve(folder) as server:
        os.link(folder / "a.png", folder / "b.png")
        addresses = [ADDRESS, ADDRESS.replace("a.png", "b.png"), ADDRESS.replace("invert", "gray")]
        addresses += [
            ADDRESS.replace("filter", "stats"),
            ADDRESS + "&format=jpeg",
            ADDRESS + "&format=jpeg&quality=9",
        ]
        tags = [tag_of(server, address) for address in addresses]
        for accept in ("*/*", "multipart/form-data"):
            tags.append(tag_of(server, "/v1/multi?a.png&src=shop/a.png", {"Accept": accept}))
        touched = (folder / "a.png").stat().st_mtime_ns + 1000
        for data in (PNG, PNG + b"\0"):
            (folder / "a.png").write_bytes(data)
            os.utime(folder / "a.png", ns=(touched, touched))
            tags.append(tag_of(server))
        assert len(set(tags)) == len(tags)


def test_tag_is_the_same_on_a_replica_and_under_any_link(folder, tmp_path_factory):
    copy = fill(tmp_path_factory.mktemp("copy"), {"a.png": PNG})
    os.utime(copy / "a.png", ns=(0, (folder / "a.png").stat().st_mtime_ns))
    with serve(folder) as one, serve(copy, "--token", TOKEN) as other:
        assert tag_of(one) == tag_of(other, headers=BEARER) == tag_of(other, signed(ADDRESS, 1 << 40))


def test_tag_follows_an_asset_and_a_preset_through_a_reload(folder):
    fill(folder, {"logo.png": PNG, "presets": b"card=invert"})
    with serve(folder, "--asset", f"logo={folder}/logo.png", "--preset-file", folder / "presets") as server:
        addresses = ["/v1/filter/overlay:logo?src=shop/a.png", "/v1/preset/card/shop/a.png", ADDRESS]
        before = [tag_of(server, address) for address in addresses]
        fill(folder, {"logo.png": encode(255 - PIXELS), "presets": b"card=gray"})
        server.process.send_signal(signal.SIGHUP)
        until(lambda: "reloaded the asset" in server.log())
        assert [tag_of(server, address) == tag for address, tag in zip(addresses, before, strict=True)] == [
            False,
            False,
            True,
        ]


def test_only_what_anyone_may_read_is_public(folder):
    flags = [
        "--token",
        TOKEN,
        "--max-age",
        "600",
        "--preset",
        "a=invert",
        "--preset",
        "b=gray",
        "--public",
        "shop:a",
    ]
    with serve(folder, *flags) as server:
        for address, headers, control in [
            ("/v1/preset/a/shop/a.png", {}, "public, max-age=600"),
            ("/v1/preset/a/shop/a.png", BEARER, "public, max-age=600"),
            ("/v1/preset/b/shop/a.png", BEARER, "private, max-age=600"),
            (signed("/v1/preset/b/shop/a.png", "never"), {}, "public, max-age=600"),
            (ADDRESS, BEARER, "private, max-age=600"),
            (signed(ADDRESS, "never"), {}, "public, max-age=600"),
            (signed(ADDRESS, 1 << 40), {}, "private, max-age=600"),
            (signed(ADDRESS, 1 << 70), {}, "private, max-age=600"),
        ]:
            reply = server.get(address, headers)
            again = server.get(address, {**headers, "If-None-Match": reply.headers["ETag"]})
            assert (
                again.status == 304
                and reply.headers["Cache-Control"] == again.headers["Cache-Control"] == control
            )
        control = server.get(signed(ADDRESS, int(time.time()) + 100)).headers["Cache-Control"]
        assert 40 < int(control.removeprefix("private, max-age=")) <= 100
        refused = server.get(ADDRESS, {"If-None-Match": tag_of(server, headers=BEARER)})
        assert refused.problem(401) and refused.headers["Cache-Control"] == "no-store"


def test_name_to_save_under(folder):
    cases = [
        ("v1.2/red.shoe.png", "filter?format=jpeg&", 'filename="red.shoe.jpg"'),
        ("v1.2/bare", "filter?", 'filename="bare.png"'),
        ("a b.png", "stats?", 'filename="a b.json"'),
        ("a.png", "multi?b.png&", 'filename="a.tar"'),
        ('é";%.png', "filter?", "filename=\"_____.png\"; filename*=UTF-8''%C3%A9%22%3B%25.png"),
    ]
    with serve(fill(folder, {key: PNG for key, _, _ in cases})) as server:
        for key, route, name in cases:
            assert (
                server.get(f"/v1/{route}src=shop/{quote(key)}").headers["Content-Disposition"]
                == "inline; " + name
            )
