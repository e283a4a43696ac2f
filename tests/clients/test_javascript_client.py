import shutil
from pathlib import Path

import pytest
from client_support import BAD_GATEWAY, BUSY, TOKEN, run
from harness import ROOT


def test_against_the_server(node, node_project, cpu_server, locked_server):
    shutil.copy(Path(__file__).with_name("client.test.mjs"), node_project)
    env = {"OPEN_URL": cpu_server.url, "LOCKED_URL": locked_server.url, "TOKEN": TOKEN}
    run(node, "client.test.mjs", cwd=node_project, env=env)


@pytest.mark.parametrize(
    ("script", "retries", "signal", "outcome", "requests"),
    [
        ([BUSY], 5, "undefined", "image/png", 2),
        ([BUSY] * 3, 1, "undefined", "FilterdError busy", 2),
        ([BAD_GATEWAY], 5, "undefined", "FilterdError http_error", 1),
        ([(503, {"Retry-After": "3600"}, b"")], 5, "AbortSignal.timeout(2000)", "TimeoutError", 1),
    ],
    ids=["waits", "gives-up", "proxy-error", "cancelled-while-waiting"],
)
def test_a_busy_server(node, node_project, front, script, retries, signal, outcome, requests):
    front.script = list(script)
    program = f"""
        import {{ Filterd }} from "filterd";
        await new Filterd("{front.url}", {{ retries: {retries} }})
          .filter(Buffer.from("P2 1 1 255 7 "), "invert", {{ signal: {signal} }})
          .then((result) => console.log(result.blob.type), (error) => console.log(error.name, error.code));
    """
    assert run(node, "--input-type=module", "--eval", program, cwd=node_project).stdout.startswith(outcome)
    assert len(front.arrivals) == requests
    assert front.arrivals[-1] - front.arrivals[0] >= 0.99 * (requests - 1)


def test_types_reach_the_user(node_project):
    (node_project / "use.ts").write_text(
        'import { Filterd } from "filterd";\n'
        'const ms: number = (await new Filterd().filter(new Blob(), "sobel")).timing.total_ms;\n'
        'await new Filterd().filter(new Blob(), "sobel", { format: "bmp" });\n'
    )
    tsc = ROOT / "clients/node_modules/.bin/tsc"
    options = ("--strict", "--noEmit", "--module", "nodenext", "--skipDefaultLibCheck")
    (complaint,) = run(tsc, *options, "use.ts", cwd=node_project, status=2).stdout.splitlines()
    assert complaint.startswith("use.ts(3,") and "bmp" in complaint
