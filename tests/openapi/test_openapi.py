"""The description is current, valid, and true of real answers."""

import io
import json
import re
import subprocess
import tarfile
from urllib.parse import quote, urlencode

import pytest
from harness import ROOT, Server, encode, form
from PIL import Image

jsonschema = pytest.importorskip("jsonschema")
COMMITTED = ROOT / "api/openapi.json"


@pytest.fixture(scope="module")
def document(cpu_server):
    return cpu_server.get("/openapi.json").json()


@pytest.fixture(scope="module")
def png(photo):
    return encode(photo[:40, :56])


def follow(document, node):
    if "$ref" not in node:
        return node
    section, name = node["$ref"].split("/")[2:]
    return document["components"][section][name]


def closed(node):
    """Forbids members that a schema does not list, so that an undescribed one fails."""
    if not isinstance(node, dict):
        return node
    strict = {"additionalProperties": False} if "properties" in node else {}
    return strict | {key: closed(value) for key, value in node.items()}


def validator(document, schema):
    schemas = closed(document["components"]["schemas"])
    return jsonschema.Draft202012Validator({**schema, "components": {"schemas": schemas}})


def check_reply(document, path, method, reply, status):
    assert reply.status == status, reply.body[:400]
    response = follow(document, document["paths"][path][method]["responses"][str(status)])
    media_type = reply.headers.get_content_type()
    schema = response["content"][media_type]["schema"]
    if media_type.endswith("json"):
        validator(document, schema).validate(reply.json())
    for name, header in response.get("headers", {}).items():
        assert reply.headers[name], name
        for content in follow(document, header).get("content", {}).values():
            validator(document, content["schema"]).validate(json.loads(reply.headers[name]))


def test_the_committed_copy_is_current(cpu_server):
    generated = subprocess.run(
        [ROOT / "build/print_openapi"], cwd=ROOT, capture_output=True, check=True
    ).stdout
    is_current = generated == COMMITTED.read_bytes() == cpu_server.get("/openapi.json").body
    assert is_current, "api/openapi.json is stale: run `make openapi`"


def test_a_standard_validator_accepts_it_and_rejects_a_broken_copy(tmp_path):
    def validate(path):
        command = [ROOT / "tests/openapi/node_modules/.bin/validate-api", path]
        return subprocess.run(command, capture_output=True, text=True)

    verdict = validate(COMMITTED)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
    broken = tmp_path / "broken.json"
    broken.write_text(COMMITTED.read_text().replace('"in": "query"', '"in": "elsewhere"'))
    assert validate(broken).returncode


def test_schemas_are_sound_and_operation_ids_distinct(document):
    for schema in document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
        for member in schema.get("properties", {}).values():
            for value in member.get("examples", []) + ([member["default"]] if "default" in member else []):
                validator(document, member).validate(value)
    ids = re.findall(r'"operationId": "(\w+)"', json.dumps(document))
    assert len(ids) == len(set(ids)) == 42


def test_every_operation_answers_as_described(document, png, tmp_path):
    (tmp_path / "a.png").write_bytes(png)
    # A generated client escapes the slashes of a path parameter.
    values = {"steps": quote("blur:1/threshold:100", safe=""), "preset": "card", "file": "shop%2Fa.png"}
    with Server("--source", f"shop={tmp_path}", "--preset", "card=gray", backend="auto") as server:
        for path, item in document["paths"].items():
            for method in {"get", "post", "put"} & item.keys():
                query = ["a.png"] * ("multi" in path) + ["src=shop/a.png"] * ("parameters" in item[method])
                url = f"{path.format(**values)}?{'&'.join(query)}"
                reply = server.send(url, None if method == "get" else png, method=method.upper())
                check_reply(document, path, method, reply, 200)
        check_reply(document, "/v1/filter", "get", server.get("/v1/filter?src=shop/none.png"), 404)


@pytest.mark.parametrize("query", ["format=jpeg&quality=1", "format=webp", "format=png&depth=8"])
def test_output_formats(cpu_server, document, png, query):
    check_reply(document, "/v1/filter", "post", cpu_server.send(f"/v1/filter?{query}", png), 200)


@pytest.mark.parametrize("route", ["filter", "stats", "blobs", "hog"])
def test_warnings_and_what_a_step_found(cpu_server, document, photo, route):
    frames = [Image.fromarray(photo[:32, x : x + 32]) for x in (0, 32)]
    gif = encode(frames[0], "GIF", save_all=True, append_images=frames[1:])
    reply = cpu_server.send(f"/v1/{route}/threshold:otsu", gif)
    about = json.loads(reply.headers["X-Image"])
    assert about["warnings"] and about["found"]
    check_reply(document, f"/v1/{route}/{{steps}}", "post", reply, 200)


def test_the_ways_to_name_results(cpu_server, document, png):
    results = document["components"]["parameters"]["Results"]
    validator(document, results["schema"]).validate(results["example"])
    reply = cpu_server.send(f"/v1/multi?{urlencode(results['example'])}", png)
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        manifest = json.load(archive.extractfile("manifest.json"))
    validator(document, {"$ref": "#/components/schemas/Manifest"}).validate(manifest)
    assert [output["name"] for output in manifest["outputs"]] == list(results["example"])

    upload = follow(document, document["paths"]["/v1/multi"]["post"]["requestBody"])
    field = validator(document, upload["content"]["multipart/form-data"]["schema"]["properties"]["outputs"])
    for outputs, status in [
        ([{"name": "a.jpg", "steps": "fit:9x9", "quality": 70}], 200),
        ([{"name": "a.blobs.json", "steps": [{"op": "invert"}], "limit": 1}], 200),
        ([{"name": "a.jpg", "quality": 101}], 400),
        ([{"name": "a.jpg", "colour": 1}], 400),
        ([{"name": "../a.jpg"}], 400),
        ([{"name": f"{n}.png"} for n in range(33)], 400),
    ]:
        reply = cpu_server.send("/v1/multi", *form(image=png, outputs=json.dumps(outputs)))
        check_reply(document, "/v1/multi", "post", reply, status)
        assert field.is_valid(outputs) == (status == 200), outputs


def test_refusals(document, png):
    with Server("--token", "sesame", "--max-megapixels", "1") as server:
        for steps, body, token, status in [
            ("blurr", png, "sesame", 400),
            ("blur:1", b"", "sesame", 400),
            ("blur:1", png, "wrong", 401),
            ("resize:2000x2000", png, "sesame", 413),
            ("blur:1", bytes(range(200, 256)) * 9, "sesame", 415),
            ("blur:1", png[:-200], "sesame", 422),
        ]:
            reply = server.filter(steps, body, {"Authorization": f"Bearer {token}"})
            check_reply(document, "/v1/filter/{steps}", "post", reply, status)


def typical_steps(document):
    for name, target in document["components"]["schemas"]["Step"]["discriminator"]["mapping"].items():
        members = follow(document, {"$ref": target})["properties"]
        examples = {key: member["examples"][0] for key, member in members.items() if "examples" in member}
        if name == "overlay":
            del examples["scale"]  # It stands in place of width.
        yield {"op": name, **examples}, members


def variations(step, members):
    """The step, and the step with one thing changed: just inside and outside each range, missing, unknown."""
    yield step
    yield {**step, "unheard_of": 1}
    for key, member in members.items():
        if key == "op" or member.get("description") == "One side, in place of WxH.":
            continue
        yield {other: value for other, value in step.items() if other != key}
        yield from ({**step, key: choice} for choice in member.get("enum", []))
        yield {**step, key: True}
        if "minimum" in member:
            yield from ({**step, key: value} for value in (member["minimum"] - 1, member["maximum"] + 1))


def test_the_step_schemas_and_the_parser_agree(cpu_server, document, png):
    listed = [op["name"] for op in cpu_server.get("/v1/ops").json()["ops"]]
    assert [typical["op"] for typical, _ in typical_steps(document)] == listed
    pipeline = validator(document, {"$ref": "#/components/schemas/Pipeline"})
    for typical, members in typical_steps(document):
        named = [key for key, member in members.items() if "minLength" in member and "pattern" not in member]
        parts = {typical[key]: png for key in named if typical.get(key, "image") != "image"}
        assert pipeline.is_valid([typical]), typical
        for step in variations(typical, members):
            path = "/v1/filter?depth=16" if typical["op"] == "threshold" else "/v1/filter"  # Levels pass 255.
            reply = cpu_server.send(path, *form(image=png, pipeline=json.dumps([step]), **parts))
            assert (reply.status != 400) == pipeline.is_valid([step]), (step, reply.body[:300])
