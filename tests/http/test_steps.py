"""How steps and query arguments may be written, and what is said when they are wrong."""

import json
import subprocess

import pytest
from harness import encode, form

STEPS = [{"op": "blur", "sigma": 1.5}, {"op": "resize", "size": "20x10"}, {"op": "gray"}]
PATH = "blur:1.5/resize:20x10/gray"
KERNEL = "conv:0,1,2,3,4,5,6,7,8"


@pytest.fixture(scope="module")
def png(photo):
    return encode(photo[100:130, 200:240])


def send_json(server, png, pipeline, path=""):
    text = pipeline if isinstance(pipeline, str | bytes) else json.dumps(pipeline)
    return server.send(f"/v1/filter/{path}", *form(image=png, pipeline=text))


def check_same(reply, wanted):
    assert reply.status == wanted.status == 200, reply.body[:400]
    assert reply.body == wanted.body


def check_refusal(reply, step, words):
    problem = reply.problem(400)
    assert problem.get("step") == step
    for word in words:
        assert word in problem["detail"]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("BLUR:Sigma=1.5/Resize:20X10/GREY/", PATH),
        ("blur%3A1.5%2Fresize%3asize%3D20x10/gray", PATH),
        ("blur:%2015e-1/resize:height=10,width=20/gray", PATH),
        ("sharpen:amount=2,1", "sharpen:1,2"),
        ("crop:h=4,w=3,y=2,x=1", "crop:1,2,3,4"),
        ("box:3.0", "box:3"),
        ("sobel:X", "sobel:dir=x"),
        ("pad:50x50,centre,colour=%23F80", "pad:50x50,color=ff8800ff"),
        ("conv:offset=0,kernel=0,1,2,3,4,5,6,7,8,divisor=36", KERNEL),
        ("/".join(["invert"] * 32), ""),
        ("?FORMAT=jpg&&quality=85", "?format=jpeg"),
    ],
)
def test_spellings_of_a_path(cpu_server, png, written, plain):
    check_same(cpu_server.filter(written, png), cpu_server.filter(plain, png))


@pytest.mark.parametrize(
    ("path", "step", "words"),
    [
        ("gray/blurr:2", 2, ['"blurr"', "did you mean blur?"]),
        ("soble", 1, ["did you mean sobel?"]),
        ("greyscale", 1, ["did you mean gray?"]),
        ("blur=2", 1, ["did you mean blur?", "colon"]),
        ("xyzzy", 1, ['"xyzzy"', "/v1/ops"]),
        ("gray//invert", 2, ["doubled slash"]),
        ("blur:-1", 1, ["blur:", "sigma", '"-1"', "0.1 to 200"]),
        *(
            (f"blur:{bad}", 1, ["blur:", f'"{bad}"'])
            for bad in ("nan", "inf", "0x2", "2x", "1e999", "", "1.2.3")
        ),
        ("blur:1,5", 1, ['"5"', "too many", "sigma"]),
        ("blur:2,sigma=3", 1, ["sigma is given twice"]),
        ("blur:sigam=2", 1, ['"sigam"', "did you mean sigma?"]),
        ("invert:1", 1, ["invert:", "takes none"]),
        ("box:4", 1, ["odd", "3 to 255"]),
        ("threshold:otzu", 1, ["or otsu", "did you mean otsu?"]),
        ("crop:1,2,3", 1, ["h is missing", "as in crop:"]),
        ("crop:1,2,3.5,4", 1, ["whole number", '"3.5"']),
        ("resize:640", 1, ["640x or x480"]),
        *((f"resize:{bad}", 1, [f'"{bad}"']) for bad in ("x", "0x5", "5x5x5", "99999x")),
        ("resize:5x,height=5", 1, ["size is given twice"]),
        ("flatten:white", 1, ["hex digits"]),
        ("conv:1,2,3,4", 1, ["conv:", "4"]),
        (f"{KERNEL},divisor=2,9", 1, ['"9" needs a name']),
        ("conv:" + ",".join("1" * 226), 1, ["at most 225"]),
        ("/".join(f"overlay:p{part}" for part in range(17)), 17, ["at most 16"]),
        ("/".join(["invert"] * 33), 33, ["at most 32"]),
        ("blur:%0a%ff" + "9" * 3000, 1, ["0.1 to 200"]),
        ("?fromat=png", None, ['"fromat"', "did you mean format?"]),
        ("?format=bmp", None, ["png, jpeg, webp", '"bmp"']),
        ("?format=jpeg&format=webp", None, ["format twice"]),
        ("?format=jpeg&quality=0", None, ["1 to 100"]),
        ("?quality=50", None, ["format=jpeg"]),
        ("?depth", None, ["depth must be 8"]),
        ("?limit=5", None, ["/v1/blobs"]),
        ("?blur=2", None, ["steps go in the path"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_paths(cpu_server, png, path, step, words):
    check_refusal(cpu_server.filter(path, png), step, words)


@pytest.mark.parametrize(
    ("route", "word"),
    [
        ("stats?format=png", "/v1/filter"),
        ("hog?limit=1", "takes page, depth, range, raw and axes"),
        ("blobs?limit=100001", "0 to 100000"),
    ],
)
def test_bad_analysis_queries(cpu_server, png, route, word):
    check_refusal(cpu_server.send(f"/v1/{route}", png), None, [word])


@pytest.mark.parametrize("name", ["part.png", "gray.png", "Shot 12:30.PNG", "scan_0001"])
def test_the_file_name_that_curl_appends_is_explained(cpu_server, png, tmp_path, name):
    (tmp_path / name).write_bytes(png)
    command = ["curl", "-sS", "--noproxy", "*", "-T", tmp_path / name, f"{cpu_server.url}/v1/filter/blur:2/"]
    problem = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert problem["step"] == 2 and "curl -T" in problem["detail"] and name[:4] in problem["detail"]


@pytest.mark.parametrize(
    ("pipeline", "plain"),
    [
        (STEPS, PATH),
        (json.dumps(STEPS, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"), PATH),
        (
            [{"Sigma": "1.5", "OP": "Blur"}, {"op": "resize", "width": 20.0, "height": "10"}, {"op": "grey"}],
            PATH,
        ),
        ({"op": "resize", "width": 20, "height": None}, "resize:20x"),
        ([{"op": "conv", "kernel": list(range(9))}], KERNEL),
        ([{"op": "conv", "kernel": [[0, 1, 2], [3, 4, 5], [6, 7, 8]], "divisor": None}], KERNEL),
        ([{"op": "conv", "kernel": "0, 1, 2, 3, 4, 5, 6, 7, 8"}], KERNEL),
        ([], ""),
    ],
)
def test_spellings_of_json(cpu_server, png, pipeline, plain):
    check_same(send_json(cpu_server, png, pipeline), cpu_server.filter(plain, png))


@pytest.mark.parametrize(
    ("pipeline", "step", "words"),
    [
        ([{"op": "gray"}, {"op": "blurr"}], 2, ["did you mean blur?"]),
        ([{"op": "blur", "sigma": 0.01}], 1, ['"0.01"', "0.1 to 200"]),
        ([{"op": "blur", "sigma": "1,5"}], 1, ['"1,5"']),
        ([{"op": "blur", "sigma": [2] * 500}], 1, ["sigma must be"]),
        ([{"op": "blur", "sigma": 2, "SIGMA": 3}], 1, ["given twice"]),
        ([{"op": "blur", "sigma": 2, "radius": None}], 1, ['"radius"']),
        ([{"op": "flatten", "color": 112233}], 1, ["must be a string"]),
        ([{"op": "conv", "kernel": [[1, 2], [3, 4, 5, 6], [7, 8, 9]]}], 1, ["row 1 holds 2"]),
        ([{"op": "conv", "kernel": ["0,5", 1, 1, 1, 1, 1, 1, 1]}], 1, ['"0,5"']),
        ({"steps": STEPS}, 1, ['no "op"']),
        (["blur:2"], 1, ["not an object"]),
        ('[{"op": "gray"},\n]', None, ["line 2", "trailing commas"]),
        ("[{\u201cop\u201d: 1}]", None, ["straight double quotes"]),
        ('{"op": "gray"}\n{"op": "invert"}', None, ["one list"]),
        ('[{"op": "gray", "op": "invert"}]', None, ["duplicate", "keep one"]),
        ("steps.json", None, ["pipeline=<steps.json"]),
        (json.dumps(STEPS).encode("utf-16"), None, ["UTF-16"]),
        ("[" * 5000, None, ["depth"]),
        ("[" + " " * 300000 + "]", None, ["limit is 262144"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_json(cpu_server, png, pipeline, step, words):
    check_refusal(send_json(cpu_server, png, pipeline), step, words)


def test_steps_in_both_places_are_refused(cpu_server, png):
    check_refusal(send_json(cpu_server, png, STEPS, path="invert"), None, ["one or the other"])


def test_the_catalogue(cpu_server):
    ops = {op["name"]: op for op in cpu_server.get("/v1/ops").json()["ops"]}
    sigma = ops["blur"]["params"][0]
    assert (sigma["name"], sigma["type"], sigma["min"], sigma["max"]) == ("sigma", "real", 0.1, 200)
    assert ops["invert"]["params"] == []
    assert ops["flatten"]["params"][0].keys() == {"name", "type", "required", "default", "help"}
    assert all(op["summary"] and all(param["help"] for param in op["params"]) for op in ops.values())
