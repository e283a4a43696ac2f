"""The text of docs/operations.md: template.md filled in from /v1/ops."""

from itertools import groupby
from pathlib import Path
from string import Template
from typing import Any

from .examples import JOBS, Example, Op, example

HERE = Path(__file__).resolve().parent
PATH = HERE.parent / "operations.md"
VALUES = {
    "int": "whole number, {min} to {max}",
    "odd": "odd number, {min} to {max}",
    "real": "{min} to {max}",
    "size": "`WxH`, sides {min} to {max}",
    "color": "3, 4, 6 or 8 hex digits",
    "list": "numbers, each {min} to {max}",
    "part": "a form part's name",
    "name": "a new name",
    "text": "text",
    "formulas": "one to four [formulas](formulas.md)",
    "choice": "",
}
DEPTHS = {
    8: "",
    16: " Also at [16 bits](depth.md).",
    32: " Also at [16 bits](depth.md) and on [floats](formulas.md#floats).",
}


def pictured(ops: list[Op]) -> list[Example]:
    return [example(op) for op in ops]


def param_row(param: dict[str, Any]) -> str:
    choices = ", ".join(f"`{choice}`" for choice in param.get("choices", []))
    values = ", or ".join(filter(None, [VALUES[param["type"]].format(**param), choices]))
    default = f"`{param['default']}`" if "default" in param else "required" if param["required"] else ""
    return f"| `{param['name']}` | {values} | {default} | {param['help']} |"


def op_section(op: Op) -> str:
    shown = example(op)
    before = Path(shown.source).stem
    pictures = f"![Before](gallery/before-{before}.webp) ![After](gallery/{shown.name}.webp) `{shown.steps}`"
    header = ["| Argument | Values | Default | Meaning |", "|---|---|---|---|"]
    table = "\n".join([*header, *map(param_row, op["params"])]) if op["params"] else ""
    summary = op["summary"].replace("*", r"\*") + DEPTHS[max(op["depths"])]
    return "\n\n".join(filter(None, [f"### {op['name']}", summary, table, pictures]))


def job_section(job: Example) -> str:
    pictures = f"![Before](gallery/before-{Path(job.source).stem}.webp) ![After](gallery/{job.name}.webp)"
    return f"```sh\n{job.curl()}\n```\n\n{pictures}"


def render(ops: list[Op]) -> str:
    index, sections = [], []
    for family, group in groupby(ops, lambda op: str(op["family"]).capitalize()):
        members = list(group)
        index.append(f"| {family} | {', '.join('[{name}](#{name})'.format(**op) for op in members)} |")
        sections += [f"## {family} steps", *map(op_section, members)]
    jobs = {job.name: job_section(job) for job in JOBS}
    template = Template((HERE / "template.md").read_text())
    return template.substitute(jobs, index="\n".join(index), sections="\n\n".join(sections))
