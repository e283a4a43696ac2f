"""docs/operations.md says what the service does."""

import importlib
import re

import pytest
from harness import ROOT


@pytest.fixture
def reference(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return lambda name: importlib.import_module("reference." + name)


def test_the_page_is_current(cpu_server, reference):
    page = reference("page")
    assert page.PATH.read_text() == page.render(cpu_server.get("/v1/ops").json()["ops"]), "run `make docs`"


def test_every_example_runs_and_has_its_picture(cpu_server, reference, tmp_path):
    page, made = reference("page"), tmp_path / "gallery"
    reference("gallery").make(cpu_server.url, page.pictured(cpu_server.get("/v1/ops").json()["ops"]), made)
    linked = set(re.findall(r"\(gallery/(.+?)\)", page.PATH.read_text()))
    for folder in (made, ROOT / "docs/gallery"):
        assert {path.name for path in folder.iterdir()} == linked, "run `make docs`"
