"""The bearer token and CORS."""

import pytest
from harness import Server
from wire import PNG, connect, head, is_inverted, read_reply

APP = "https://app.example"
BEARER = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def guarded():
    origins = "http://localhost:3000, https://App.example/"
    with Server("--cors-origin", origins, env={"FILTERD_TOKEN": "sesame\n"}) as server:
        yield server


@pytest.mark.parametrize(
    "offered",
    ["", "Bearer", "Bearer sesam", "Bearer sesame2", "sesame", "Bearer " + "s" * 3000],
    ids=lambda offered: offered[:20],
)
@pytest.mark.parametrize("route", ["filter/blurr", "stats", "blobs", "hog"])
def test_wrong_token(guarded, route, offered):
    reply = guarded.send("/v1/" + route, PNG, {"Authorization": offered} if offered else {})
    assert reply.problem(401) and reply.headers["WWW-Authenticate"].startswith("Bearer")


def test_token_is_checked_before_the_body(guarded):
    with connect(guarded, head()) as link:
        read_reply(link).problem(401)


@pytest.mark.parametrize("offered", ["Bearer sesame", "bearer  sesame"])
def test_right_token(guarded, offered):
    assert is_inverted(guarded.filter("invert", PNG, {"Authorization": offered}))
    assert "sesame" not in guarded.log()


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/metrics", "/v1/ops", "/openapi.json", "/"])
def test_other_routes_need_no_token(guarded, path):
    assert guarded.get(path).status == 200


def test_preflight(guarded):
    asked = {
        "Origin": APP,
        "Access-Control-Request-Method": "PUT",
        "Access-Control-Request-Headers": "authorization",
    }
    reply = guarded.send("/v1/filter/blurr", None, asked, "OPTIONS")
    assert reply.status == 204 and reply.headers["Access-Control-Allow-Origin"] == APP
    assert "PUT" in reply.headers["Access-Control-Allow-Methods"]
    assert "authorization" in reply.headers["Access-Control-Allow-Headers"]


@pytest.mark.parametrize("credentials", [BEARER, {}], ids=["answer", "refusal"])
def test_allowed_origin_can_read(guarded, credentials):
    headers = guarded.filter("invert", PNG, {"Origin": APP, **credentials}).headers
    assert headers["Access-Control-Allow-Origin"] == headers["Timing-Allow-Origin"] == APP
    assert {"X-Timing", "X-Request-Id", "Retry-After"} <= set(
        headers["Access-Control-Expose-Headers"].split(", ")
    )
    assert headers["Vary"] == "Origin"


@pytest.mark.parametrize("origin", [APP + ".test", "https://app", "http://app.example", "null"])
def test_other_origins_cannot(guarded, origin):
    assert "Access-Control-Allow-Origin" not in guarded.filter("", PNG, {"Origin": origin, **BEARER}).headers


def test_cors_is_off_by_default_and_a_star_allows_all(cpu_server):
    assert "Access-Control-Allow-Origin" not in cpu_server.get("/v1/ops", {"Origin": APP}).headers
    with Server("--cors-origin", "*") as server:
        assert server.get("/v1/ops", {"Origin": APP}).headers["Access-Control-Allow-Origin"] == "*"
