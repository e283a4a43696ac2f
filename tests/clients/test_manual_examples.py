"""Runs the examples in the manual as they are written, but for the server's port."""

import re
import shlex

import pytest
from client_support import run
from harness import ROOT
from PIL import Image

# Stand-ins for the commands that would fetch, build or start what this test already has.
PRELUDE = """
set -euo pipefail
curl() { command curl --fail-with-body "$@"; }
git() { [ "$1" = clone ] && ln -s . filterd; }
sudo() { [ "$1" = make ] && "$@"; }
make() {
    for word; do
        [[ $word == *=* || $word == -* ]] || grep -qxF "$word" <<<"$TARGETS" ||
            { echo "no target $word"; exit 1; }
    done
}
"""


PAGES = {"sh": ["README.md", "docs/recipes.md"], "python": ["docs/clients.md"], "js": ["docs/clients.md"]}


def blocks(language):
    for page in PAGES[language]:
        text = (ROOT / page).read_text() if (ROOT / page).exists() else ""
        for match in re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S):
            line = text.count("\n", 0, match.start()) + 1
            yield pytest.param(match[1], id=f"{page}:{line}")


@pytest.mark.parametrize("language", PAGES)
def test_no_page_goes_unread(language):
    assert {block.id.split(":")[0] for block in blocks(language)} == set(PAGES[language])


def aimed_at(server, code):
    return re.sub(r"(localhost|127\.0\.0\.1):8080", f"127.0.0.1:{server.port}", code)


@pytest.fixture(scope="module")
def make_targets():
    database = run("make", "--print-data-base", "--question", "clean", cwd=ROOT, status=1).stdout
    return "\n".join(re.findall(r"(?<!# Not a target:\n)^([\w-]+):(?!=)", database, re.M))


@pytest.fixture
def shell(cpu_server, pictures, make_targets):
    def call(code, status=0):
        script = f"TARGETS={shlex.quote(make_targets)}{PRELUDE}{aimed_at(cpu_server, code)}"
        run("bash", "-c", script, cwd=pictures, env={"FILTERD_TOKEN": "unused"}, status=status)
        check_images(pictures)

    return call


def check_images(folder):
    """Each file that is named as an image is a whole one, of that format."""
    for suffix, kind in {"png": "PNG", "jpg": "JPEG", "webp": "WEBP"}.items():
        for path in folder.rglob(f"*.{suffix}"):
            with Image.open(path) as image:
                image.load()
                assert image.format == kind, path.name


@pytest.mark.parametrize("code", list(blocks("sh")))
def test_shell(shell, code):
    shell(code)


def test_a_broken_example_would_be_noticed(shell):
    shell("make no-such-target", status=1)
    shell("curl --data-binary @photo.jpg localhost:8080/v1/filter/blurr:2", status=22)


@pytest.mark.parametrize("code", list(blocks("python")))
def test_python(venv, cpu_server, pictures, code):
    run(venv / "python", "-c", aimed_at(cpu_server, code), cwd=pictures)
    check_images(pictures)


@pytest.mark.parametrize("code", list(blocks("js")))
def test_javascript(node, node_project, cpu_server, pictures, code):
    (node_project / "example.js").write_text(aimed_at(cpu_server, code))
    run(node, node_project / "example.js", cwd=pictures)
    check_images(pictures)
