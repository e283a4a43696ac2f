"""The source keeps the two rules under "Layout" in docs/architecture.md."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath

from harness import ROOT

# A header and its source count as one file.
SOURCE_SUFFIX = {".c": ".c", ".h": ".c", ".cu": ".cu", ".cuh": ".cu"}
INCLUDE = re.compile(r'^#include "(.*?)"', re.MULTILINE)


def documented_layers():
    """Each folder or file in the table, with the number of its row."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Layout")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE)
    return {place: row for row, cell in enumerate(cells) for place in re.findall(r"`(.*?)`", cell)}


def sources():
    paths = (path for top in ("server", "api", "kernels") for path in sorted((ROOT / top).rglob("*")))
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths if path.suffix in SOURCE_SUFFIX}


def source_includes():
    return {file: INCLUDE.findall(text) for file, text in sources().items()}


def upward(includes, layers):
    def row(file):
        places = [place for place in layers if file.startswith(place)]
        assert places, f"{file} lies in no folder of the table"
        return layers[max(places, key=len)]

    return [
        f"{file} includes {name}" for file in includes for name in includes[file] if row(name) < row(file)
    ]


def circles(includes):
    """A circle of any length is a need of each other."""
    needs = defaultdict(set)
    for file, names in includes.items():
        own, *others = (
            str(path.with_suffix(SOURCE_SUFFIX[path.suffix])) for path in map(PurePath, (file, *names))
        )
        needs[own] |= set(others) - {own}
    found = []
    while True:
        try:
            TopologicalSorter({own: sorted(others) for own, others in needs.items()}).prepare()
            return found
        except CycleError as error:
            circle = error.args[1][::-1]
            found.append(" -> ".join(circle))
            needs[circle[0]].remove(circle[1])


def late(texts):
    """A header that comes after a source's own definitions needs them, though it includes nothing."""
    bodies = {file: text.partition("\n}")[2] for file, text in texts.items() if file.endswith((".c", ".cu"))}
    return [f"{file} includes {name} late" for file, body in bodies.items() for name in INCLUDE.findall(body)]


def test_includes_never_run_up():
    includes = source_includes()
    assert includes.get("server/main.c")
    assert upward(includes, documented_layers()) == []


def test_no_two_files_need_each_other():
    assert circles(source_includes()) == []
    assert late(sources()) == []


def test_each_rule_catches_its_fault():
    includes = {"api/a.c": ["api/a.h", "kernels/core/b.h"], "kernels/core/b.c": ["api/a.h"]}
    assert upward(includes, documented_layers()) == ["kernels/core/b.c includes api/a.h"]
    assert circles(includes) == ["api/a.c -> kernels/core/b.c -> api/a.c"]
    assert late({"a.c": '#include "a.h"\nvoid f()\n{\n}\n#include "b.h"\n'}) == ["a.c includes b.h late"]
