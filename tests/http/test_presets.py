"""Presets, and the sources that they open to everybody."""

import signal
from urllib.parse import quote

import numpy as np
import pytest
from harness import Server, encode, form
from origins import BEARER, ODD_KEY, TOKEN, fill, refusal_to_start, signed
from wire import PNG, is_inverted, until

LOGO = np.full((4, 4, 3), 9, "u1")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = fill(tmp_path_factory.mktemp("shop"), {"a.png": PNG, ODD_KEY: PNG, "logo.png": encode(LOGO)})
    flags = ["--token", TOKEN, "--public", "shop,cards:card", "--asset", f"logo={folder}/logo.png"]
    flags += [f"--source={name}={folder}" for name in ("shop", "cards", "vault")]
    presets = ["card=cover:6x4,at=n?format=jpeg&quality=70", "negative=inv%65rt", "mark=overlay:logo,at=nw"]
    with Server(*flags, env={"FILTERD_PRESET": "\n".join(presets)}) as running:
        yield running


def test_preset_is_its_steps_and_options_whatever_the_query(shop):
    wanted = shop.filter("cover:6x4,at=n?format=jpeg&quality=70", PNG, BEARER).body
    for query in ("", "?v=2", "?format=png&src=vault/none.png&signature=0"):
        assert shop.get("/v1/preset/card/shop/a.png" + query).body == wanted
    for path in ("/v1/preset/card", "/v1/preset/card/?format=png&src=shop/logo.png"):
        assert shop.send(path, PNG, BEARER).body == wanted
    assert is_inverted(shop.get("/v1/preset/negative/shop/" + quote(ODD_KEY)))


@pytest.mark.parametrize(
    ("path", "open_status", "token_status"),
    [
        ("card/shop/a.png", 200, 200),
        ("card/cards/a.png", 200, 200),
        ("negative/cards/a.png", 401, 200),
        ("none/cards/a.png", 401, 404),
        ("card/vault/a.png", 401, 200),
        ("card/vault/none.png", 401, 404),
        ("card/none/a.png", 401, 404),
        ("card/SHOP/a.png", 401, 404),
        ("card//shop/a.png", 401, 400),
        ("none/shop/a.png", 404, 404),
        ("card/shop/none.png", 404, 404),
        ("card/shop", 400, 400),
        ("card/shop/..%2Fvault/a.png", 400, 400),
        ("card/shop/a.png%00", 400, 400),
        ("card/shop/a.png?x=%00", 200, 200),
        ("card", 405, 405),
    ],
)
def test_who_may_read_what(shop, path, open_status, token_status):
    assert [shop.get("/v1/preset/" + path, headers).status for headers in ({}, BEARER)] == [
        open_status,
        token_status,
    ]


def test_public_source_opens_nothing_but_its_presets(shop, cpu_server):
    for path in ("/v1/filter?src=shop/a.png", "/v1/info?src=shop/a.png"):
        shop.get(path).problem(401)
    for path in ("/v1/preset/card", "/v1/preset/card?src=shop/a.png"):
        shop.send(path, PNG).problem(401)
    shop.send("/v1/preset/card/shop/a.png", PNG).problem(400)
    assert shop.get("/v1/ops").body == cpu_server.get("/v1/ops").body


def test_signed_preset(shop):
    assert is_inverted(shop.get(signed("/v1/preset/negative/vault/a.png", "never")))
    assert is_inverted(shop.send(signed("/v1/preset/negative", 1 << 40), PNG))
    for path in ("/v1/preset/negative", "/v1/preset/negative?src=shop/a.png"):
        shop.send(signed(path, "never"), PNG).problem(401)


def test_form_cannot_change_a_preset(shop):
    body, headers = form(image=PNG, logo=encode(255 - LOGO))
    assert (shop.send("/v1/preset/mark", body, headers | BEARER).pixels()[:4, :4] == LOGO).all()
    for field in ("pipeline", "outputs"):
        body, headers = form(image=PNG, **{field: "[]"})
        assert field in shop.send("/v1/preset/mark", body, headers | BEARER).problem(401)["detail"]


def test_words_may_hold_what_an_address_could_not(cpu_server):
    with Server("--preset", "ask=text:(1+1=2, 100%?),size=5?format=jpeg") as server:
        wanted = cpu_server.filter(f"text:({quote('1+1=2, 100%?')}),size=5?format=jpeg", PNG)
        assert wanted.status == 200 and server.send("/v1/preset/ask", PNG).body == wanted.body


def test_file_is_read_again_and_a_bad_one_changes_nothing(tmp_path):
    file = tmp_path / "presets"
    file.write_bytes(b"\xef\xbb\xbf# Cards\r\n\r\n a = invert \r\nb=gray")

    def reload(text, logged):
        file.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        until(lambda: logged in server.log())

    with Server("--preset-file", file, "--preset", "c=invert") as server:
        reload("a=gray\nb=blurr", "keeping the old presets")
        assert is_inverted(server.send("/v1/preset/a", PNG))
        reload("b=invert", "reloaded the presets")
        server.send("/v1/preset/a", PNG).problem(404)
        assert is_inverted(server.send("/v1/preset/b", PNG)) and is_inverted(server.send("/v1/preset/c", PNG))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--preset", "card=blurr:2"], '"card"'),
        (["--preset", "card=?format=png&quality=9"], '"card"'),
        (["--preset", "card=gray?src=shop/a.png"], '"card"'),
        (["--preset", "card=as:a/as:a"], '"card"'),
        (["--preset", "card=text:a,font=NoSuchFace"], "NoSuchFace"),
        (["--preset", "card"], "NAME=STEPS"),
        (["--preset-file", "/no/such/file"], "/no/such/file"),
        (["--preset-file", __file__], "NAME=STEPS"),
        (["--source", "shop=.", "--public", "shop"], "--token"),
        (["--source", "shop=.", "--public", "shoe", "--token", TOKEN], "shoe"),
        (["--source", "shop=.", "--public", "shop:card", "--token", TOKEN], "card"),
        (["--source", "shop=.", "--public", "shop:", "--token", TOKEN], "SOURCE:PRESET"),
    ],
)
def test_start_is_refused(flags, words):
    assert words in refusal_to_start(*flags)
