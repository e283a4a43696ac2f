"""Every code block of every Markdown file runs as it is written, and every link and path leads somewhere."""

import json
import re
from fnmatch import fnmatch
from os.path import dirname, normpath

import pytest
from client_support import TOKEN, run
from harness import ROOT
from manual import BLOCKS, FILES, PAGES, aimed_at, blocks, check_images, prose, run_shell

SPAN = re.compile(r"`([^`\n]+)`")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
PATH_FROM_THE_ROOT = re.compile(
    r"(?<![\w/.-])(?:\.ci|api|clients|docker|docs|kernels|server|tests)/[\w/.*-]*"
)
SOURCE_FILE = re.compile(r"[\w/.*-]*[\w*]\.(?:c|h|cu|cuh|py|sh|lua|ts|yaml|cfg|conf|md)")


@pytest.mark.parametrize("page", PAGES)
def test_no_code_escapes_these_tests(page):
    """A `text` block is for what nobody would type."""
    languages = {block.language for block in BLOCKS if block.page == page}
    assert languages <= {"sh", "html", "python", "js", "json", "text"}
    assert not re.findall(r"\n\n(?: {4}|\t).*|.*(?:```|~~~).*", prose(page)), "fence it, from the margin"


@pytest.mark.parametrize("block", blocks("sh"), ids=str)
def test_shell(block, request, pictures, server_for):
    programs = request.getfixturevalue("venv") if re.search("pip |filterd-batch", block.code) else None
    done = run_shell(block.code, pictures, server_for(block.code), programs)
    assert done.status == 0, done.stdout[-3000:] + done.stderr[-3000:]
    check_images(pictures)
    if done.only_checked:
        pytest.skip("only checked: " + "; ".join(done.only_checked))


@pytest.mark.parametrize("block", blocks("html"), ids=str)
def test_html(block, shell, pictures):
    """The block before it starts the server."""
    [address] = re.findall(r'src="(.*?)"', block.code)
    shell(f"{BLOCKS[BLOCKS.index(block) - 1].code}curl -o shown.jpg '{address}'")
    assert (pictures / "shown.jpg").exists()


@pytest.mark.parametrize("block", blocks("python"), ids=str)
def test_python(block, venv, server_for, pictures):
    code = aimed_at(server_for(block.code).port, block.code)
    run(venv / "python", "-c", code, cwd=pictures, env={"FILTERD_TOKEN": TOKEN})
    check_images(pictures)


@pytest.mark.parametrize("block", blocks("js"), ids=str)
def test_javascript(block, node, node_project, server_for, pictures):
    (node_project / "example.js").write_text(aimed_at(server_for(block.code).port, block.code))
    run(node, node_project / "example.js", cwd=pictures, env={"FILTERD_TOKEN": TOKEN})
    check_images(pictures)


@pytest.mark.parametrize("block", blocks("json"), ids=str)
def test_json(block):
    assert json.loads(block.code)


def test_make_knows_the_commands_within_sentences(shell):
    spans = {span for page in PAGES for span in SPAN.findall(prose(page))}
    commands = sorted(span for span in spans if span.startswith("make "))
    assert "make uninstall" in commands
    shell("\n".join(commands))


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("convert photo.jpg photo.png", "does not know convert"),
        ("export NAME=$(hostname)", "does not know hostname"),
        ("curl -T photo.jpg localhost:8080/v1/filter/blurr:2", "400"),
        ("filterd --prot 80 &", "--prot"),
        ("make no-such-target", "No rule"),
        ("make test TEST=tests/http", "no makefile reads TEST"),
        ("make soak ARGS='--rounds 5'", "no flag --rounds"),
        ("docker build -f docker/Dockerfile --target tpu .", "no stage tpu"),
        ("kubectl apply -f kubernetes", "no file kubernetes"),
    ],
)
def test_a_broken_example_would_be_noticed(code, complaint, pictures, cpu_server):
    done = run_shell(code, pictures, cpu_server)
    assert done.status != 0 and complaint in done.stderr


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each link's file, from the root, and its anchor."""
    found = LINK.findall(prose(page))
    return [(normpath(f"./{dirname(page)}/{file}") if file else page, anchor) for file, anchor in found]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    assert not [
        (file, anchor)
        for file, anchor in links(page)
        if not (ROOT / file).exists() or (anchor and anchor not in anchors(file))
    ]


def test_the_readme_lists_every_page():
    assert {file for file, _ in links("README.md")} >= set(PAGES) - {"README.md"}


@pytest.mark.parametrize("page", PAGES)
def test_named_paths_exist(page):
    spans = SPAN.findall(prose(page))
    code = " ".join(spans + [block.code for block in blocks("sh") if block.page == page])
    assert not [path for path in PATH_FROM_THE_ROOT.findall(code) if not any(ROOT.glob(path))]
    names = filter(SOURCE_FILE.fullmatch, spans)
    assert not [name for name in names if not any(fnmatch(f"/{file}", f"*/{name}") for file in FILES)]


def test_the_readmes_figures_are_those_of_the_speed_page():
    def rows(page):
        lines = (line for line in PAGES[page].splitlines() if line.startswith("|"))
        return [set(re.findall(r"(?<=[ *])[\d,.]+(?=\** \|)", line)) for line in lines]

    headlines = [row for row in rows("README.md") if row]
    assert headlines and all(any(row <= other for other in rows("docs/speed.md")) for row in headlines)
