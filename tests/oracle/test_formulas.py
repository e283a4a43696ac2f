"""calc against numpy, on seeded random formulas and on worked ones."""

import json
from urllib.parse import quote

import numpy as np
import pytest
from harness import form, npy


def through_doubles(function):
    """The nearest float32, which numpy's own float32 functions do not always give."""
    return lambda *numbers: function(*map(np.float64, numbers)).astype("f4")


COMPARISONS = {"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal}
COMPARISONS |= {">": np.greater, ">=": np.greater_equal}
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, **COMPARISONS}
PRECEDENCE = {"==": 1, "!=": 1, "<": 2, "<=": 2, ">": 2, ">=": 2, "+": 3, "-": 3, "*": 4, "/": 4}
EXACT = {
    "abs": (1, np.abs),
    "sqrt": (1, np.sqrt),
    "floor": (1, np.floor),
    "round": (1, np.rint),
    "min": (2, np.minimum),
    "max": (2, np.maximum),
    "clamp": (3, lambda x, low, high: np.minimum(np.maximum(x, low), high)),
    "if": (3, lambda condition, then, otherwise: np.where(condition != 0, then, otherwise)),
}
ROUNDED = {name: (1, through_doubles(getattr(np, name))) for name in ("exp", "log", "sin", "cos")}
ROUNDED |= {"pow": (2, through_doubles(np.power)), "hypot": (2, through_doubles(np.hypot))}
ROUNDED |= {"atan2": (2, through_doubles(np.arctan2))}


def send(server, formulas, image, query="depth=float", **parts):
    body, headers = form(image=npy(image), **{name: npy(part) for name, part in parts.items()})
    return server.send(f"/v1/filter/calc:{quote(formulas)}?format=npy&{query}", body, headers)


def stored(numbers):
    return np.where(np.isfinite(numbers), numbers, 0)


def random_formula(rng, operands, functions, depth):
    """Its text, with no more parentheses than precedence needs; its value; and how tightly it binds."""
    draw = rng.random()
    if not depth or draw < 0.08:
        name = rng.choice([*operands, f"{rng.integers(0, 40) / 8:g}", f"{rng.integers(1, 300)}e-2"])
        return name, operands[name] if name in operands else np.float32(name), 5
    if draw < 0.15:
        text, value, binding = random_formula(rng, operands, functions, depth - 1)
        return f"-{text}" if binding == 5 else f"-({text})", -value, 5
    if draw < 0.45:
        name = rng.choice(list(functions))
        count, function = functions[name]
        arguments = [random_formula(rng, operands, functions, depth - 1) for _ in range(count)]
        texts, values, _ = zip(*arguments, strict=True)
        return f"{name}({','.join(texts)})", function(*values), 5
    sign = rng.choice([*"+-*/" * 4, *COMPARISONS])
    (left, a, left_binding), (right, b, right_binding) = (
        random_formula(rng, operands, functions, depth - 1) for _ in range(2)
    )
    left = left if left_binding >= PRECEDENCE[sign] else f"({left})"
    right = right if right_binding > PRECEDENCE[sign] else f"({right})"
    return left + sign + right, OPERATORS[sign](a, b).astype("f4"), PRECEDENCE[sign]


@pytest.mark.parametrize(
    ("functions", "least_equal"), [(EXACT, 1), (EXACT | ROUNDED, 0.995)], ids=["exact", "all"]
)
def test_random_formulas(server, rng, functions, least_equal):
    """A rounded function may be one bit off, once in thousands of times."""
    x, other = rng.normal(0, 4, (2, 6, 150, 3)).astype("f4")
    grey = rng.integers(1, 6, (6, 150, 1)).astype("u1")
    row, col, _ = np.indices(x.shape, "f4")
    operands = {
        "x": x,
        "x.g": x[..., 1:2],
        "other": other,
        "other.2": other[..., 2:],
        "grey": grey.astype("f4"),
    }
    operands |= {"col": col + 1, "row": row + 1, "width": np.float32(150), "height": np.float32(6)}
    varied = 0
    for _ in range(150):
        with np.errstate(all="ignore"):
            text, value, _ = random_formula(rng, operands, functions, rng.integers(1, 7))
        text = text.replace("col", "(col+1)").replace("row", "(row+1)")
        parts = {name: part for name, part in {"other": other, "grey": grey}.items() if name in text}
        got = np.atleast_3d(send(server, f"({text})", x, **parts).array())
        assert np.mean(got == stored(value)) >= least_equal, text
        varied += len(np.unique(got)) > 2
    assert varied > 50


@pytest.mark.parametrize("name", ROUNDED)
def test_functions_are_right_to_the_last_bit_or_next(server, rng, name):
    special = np.float32(
        [0, -0.0, 1, -1, 2, -2, 0.5, 3, -3, 1e-45, 1e-38, 3e38, -3e38, 88.7, 89, -104, np.pi]
    )
    anything = rng.integers(0, 0x7F000000, (2, 9000)).astype("u4").view("f4") * rng.choice(
        np.float32([-1, 1]), 9000
    )
    x, y = np.hstack(
        [np.reshape(np.meshgrid(special, special), (2, -1)), anything, rng.normal(0, 9, (2, 9000))]
    )
    x, y = np.float32([x]), np.float32([y])
    count, function = ROUNDED[name]
    with np.errstate(all="ignore"):
        want = stored(function(*(x, y)[:count]))
    got = send(server, f"({name}(x,y))", x, y=y) if count == 2 else send(server, f"({name}(x))", x)
    np.testing.assert_array_max_ulp(got.array(), want, 1)
    assert np.mean(got.array() == want) > 0.999


@pytest.mark.parametrize(
    ("formulas", "pixel", "want"),
    [
        ("(x/2)", [5], [2]),
        ("(x/2)", [7], [4]),
        ("(x*2-100)", [10, 100, 200], [0, 100, 255]),
        ("(x*2)", [10, 77], [20, 77]),
        ("(x+1)", [1, 2, 3, 77], [2, 3, 4, 77]),
        ("(x.r+x.b)", [1, 2, 3, 77], [4, 77]),
        ("(x.r+x.g+x.b+x.1)", [10, 7], [37, 7]),
        ("(x.b),(x.a)", [1, 2, 3, 77], [3, 77]),
        ("(x),(x*2),(9)", [10, 77], [10, 20, 9]),
        ("(x),(x),(x),(x/7)", [1, 2, 3, 77], [1, 2, 3, 11]),
        ("(1/(x-5))", [5], [0]),
        ("(if(x,7,log(-1)))", [5], [7]),
        ("(2+3*4-8/2/2-(1<2==1))", [0], [11]),
    ],
)
def test_channels_and_rounding(server, formulas, pixel, want):
    assert send(server, formulas, np.uint8([[pixel]]), "").array().ravel().tolist() == want


def test_a_float_image_has_no_alpha(server):
    assert send(server, "(x*2)", np.uint8([[[1, 2, 3, 200]]])).array().tolist() == [[[2, 4, 6, 400]]]
    assert send(server, "(x.a)", np.uint8([[[1, 2, 3, 200]]])).array().tolist() == [[200]]


def test_images_of_any_depth_mix(server):
    steps = "as:deep/float/calc:(x/8)/as:real/from:deep/window:0,65535/calc:(deep/1000%2Breal/1000%2Bx)"
    assert server.filter(steps + "?depth=16&format=npy", npy(np.uint16([[25700]]))).array() == [[129]]


@pytest.mark.parametrize(("formulas", "channels"), [("(x.a)", 3), ("(x.1)", 1), ("(x.3)", 3), ("(x),(9)", 3)])
def test_a_channel_that_the_image_lacks(server, formulas, channels):
    assert "channel" in send(server, formulas, np.zeros((2, 2, channels), "u1"), "").problem(422)["detail"]


def test_a_part_of_another_size(server):
    reply = send(server, "(x-p)", np.zeros((2, 3), "u1"), p=np.zeros((3, 2), "u1"))
    assert "p is 2x3" in reply.problem(422)["detail"]


@pytest.mark.parametrize(
    ("formulas", "words"),
    [
        ("(x+)", "position 4"),
        ("(x),(x^2)", "formula 2, at position 3: there is no '^'"),
        ("(x 1)", "%2B"),
        ("(1e 3)", "%2B"),
        ("(tan(x))", "no function tan"),
        ("(min(x))", "min takes 2"),
        ("(x.q)", "a channel"),
        ("(1e39)", "float32"),
        ("(1),(2),(3),(4),(5)", "at most 4"),
        ("(x*y)", "'y'"),
    ],
)
def test_mistakes(server, formulas, words):
    assert words in send(server, formulas, np.zeros((2, 2), "u1")).problem(400)["detail"]


def test_both_sides_of_each_limit(server):
    one = np.uint8([[1]])
    assert send(server, "(" + "x+" * 256 + "x)", one).array() == 257
    assert "256 operations" in send(server, "(" + "x+" * 257 + "x)", one).problem(400)["detail"]
    assert send(server, "(" + "abs(" * 32 + "x" + ")" * 33, one).array() == 1
    assert "32 levels" in send(server, "(" + "abs(" * 33 + "x" + ")" * 34, one).problem(400)["detail"]
    parts = dict.fromkeys("abcdefgh", one)
    assert send(server, "(a+b+c+d+e+f+g+h)", one, **parts).array() == 8
    assert "8 images" in send(server, "(a+b+c+d+e+f+g+h+x)", one, **parts).problem(400)["detail"]


def test_the_deepest_stack(server):
    formula = "x"
    for _ in range(8):
        formula = f"({formula}+{formula})"
    assert send(server, formula, np.float32([[1, -2]])).array().tolist() == [[256, -512]]


@pytest.mark.parametrize("formulas", [["max(x.r, 5)", "x.g + 1", "(x.b)"], "max(x.r, 5), x.g + 1, x.b"])
def test_json_needs_no_parentheses(server, formulas):
    pipeline = json.dumps([{"op": "calc", "formulas": formulas}]).encode()
    body, headers = form(image=npy(np.uint8([[[1, 2, 3]]])), pipeline=pipeline)
    assert server.send("/v1/filter?format=npy", body, headers).array().tolist() == [[[5, 3, 3]]]
