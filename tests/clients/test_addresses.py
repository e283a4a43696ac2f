"""Both clients make the same addresses of stored pictures, and the server takes them."""

import json
import runpy
from types import SimpleNamespace

import pytest
from client_support import TOKEN, run
from harness import ROOT, Server
from origins import ODD_KEY, fill
from wire import PNG, is_inverted

filterd = SimpleNamespace(**runpy.run_path(ROOT / "clients/python/filterd/links.py"))
BASE = "https://img.example/filterd/"
SIGNABLE_KEY = "R&D + é=#'(1),.png,"
CASES = [
    ("shop/a.png", {"steps": "invert"}),
    (
        "shop/a b+c#é.png",
        {"steps": "flip:h/invert/flip:dir=h", "options": {"format": "webp", "lossless": True}},
    ),
    ("shop/" + ODD_KEY, {"steps": "invert", "options": {"depth": 8}}),
    ("shop/" + SIGNABLE_KEY, {"preset": "w8", "options": {"v": 2}}),
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = dict.fromkeys(["a.png", "a b+c#é.png", ODD_KEY, SIGNABLE_KEY], PNG)
    source = f"--source=shop={fill(tmp_path_factory.mktemp('shop'), files)}"
    with Server(source, "--token", TOKEN, "--preset", "w8=invert") as running:
        yield running


def by_python(file, how, **more):
    return filterd.image_address(
        BASE, file, how.get("steps", ""), preset=how.get("preset", ""), **how.get("options", {}), **more
    )


def by_javascript(node, node_project, expression, status=0):
    program = f"""
        import {{ imageAddress, srcset }} from "filterd/address";
        import {{ signLink }} from "filterd/sign";
        const base = "{BASE}", sign = (address) => signLink(address, "{TOKEN}", {{ seconds: Infinity }});
        console.log({expression});
    """
    return run(node, "--input-type=module", "--eval", program, cwd=node_project, status=status).stdout.strip()


@pytest.mark.parametrize(("file", "how"), CASES)
def test_address(shop, node, node_project, file, how):
    plain, signed = by_python(file, how), by_python(file, how, token=TOKEN)
    assert is_inverted(shop.get(plain.replace(BASE, "/"), {"Authorization": f"Bearer {TOKEN}"}))
    for address, control in [(signed, "public"), (by_python(file, how, token=TOKEN, seconds=60), "private")]:
        reply = shop.get(address.replace(BASE, "/"))
        assert is_inverted(reply) and control in reply.headers["Cache-Control"]
    calls = [
        f"imageAddress(base, {json.dumps(file)}, {{ ...{json.dumps(how)}, {more} }})" for more in ("", "sign")
    ]
    assert by_javascript(node, node_project, ", ".join(calls)) == f"{plain} {signed}"


def test_srcset(node, node_project):
    by_steps = ", ".join(f"{BASE}v1/filter/fit:{n}x?src=shop/a%20b&format=auto {n}w" for n in (8, 16))
    by_preset = f"{BASE}v1/preset/w8/shop/a%2C 8w"
    assert filterd.srcset(BASE, "shop/a b", [8, 16], "fit:{width}x", format="auto") == by_steps
    assert filterd.srcset(BASE, "shop/a,", [8], preset="w{width}") == by_preset
    calls = """srcset(base, "shop/a b", [8, 16], { steps: "fit:{width}x", options: { format: "auto" } }),
               srcset(base, "shop/a,", [8], { preset: "w{width}" })"""
    assert by_javascript(node, node_project, calls) == f"{by_steps} {by_preset}"


@pytest.mark.parametrize(
    ("file", "how"),
    [
        ("shop/../vault/a.png", {"preset": "w8"}),
        ("shop/a.png", {"preset": "w8", "steps": "invert"}),
        ("shop/100%.png", {"preset": "w8"}),
    ],
)
def test_what_no_signed_address_can_say(node, node_project, file, how):
    with pytest.raises(ValueError, match=r"cannot|not both"):
        by_python(file, how, token=TOKEN)
    by_javascript(
        node,
        node_project,
        f"imageAddress(base, {json.dumps(file)}, {{ ...{json.dumps(how)}, sign }})",
        status=1,
    )
