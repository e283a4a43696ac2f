"""Prints saved benchmark results as Markdown, with the tables of docs/speed.md last: report.py bench.json"""

import json
import math
import sys
from pathlib import Path

from results import CPU, FILTERD, PEERS, Results, Run

FIGURES = ["req/s", "p50 ms", "p99 ms", "Errors", "Server cores", "wrk cores"]
STAGES = ["decode", "filter", "encode", "total"]


def rate(run: Run) -> str:
    return f"{run.rate:,.0f}" if run.rate >= 100 else f"{run.rate:.1f}"


def figures(run: Run) -> list[str]:
    cores = [f"{run.server_cores:.1f}", f"{run.wrk_cores:.1f}"]
    return [rate(run), f"{run.p50_ms:.2f}", f"{run.p99_ms:.2f}", str(run.errors), *cores]


def table(title: str, labels: list[str], numbers: list[str], rows: list[list[str]]) -> list[str]:
    """Without the columns that are empty."""
    rule = ["---"] * len(labels) + ["--:"] * len(numbers)
    columns = [column for column in zip(labels + numbers, rule, *rows, strict=True) if any(column[2:])]
    lines = ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]
    return ["", f"### {title}", "", *lines] if rows else []


def run_table(results: Results) -> list[str]:
    rows = []
    for job, runs in results.by_job().items():
        for run in runs:
            ratio, gain = results.ratio(run), results.gain(run)
            verdict = "met" if ratio and ratio >= run.required else "missed"
            comparisons = [
                f"**{ratio:.2f}**" if ratio else "",
                f"{run.required}, {verdict}" if ratio and run.required and run.server == FILTERD else "",
                f"{gain:.2f}" if gain else "",
            ]
            rows.append([job, run.server, *figures(run), f"{run.bytes_out:,}", *comparisons])
    headings = ["Bytes out", "Times the faster peer", "Required on an H100", "Times the baseline"]
    return table("Every run", ["Job", "Server"], [*FIGURES, *headings], rows)


def measured_jobs(results: Results) -> list[tuple[Run, dict[str, Run]]]:
    """For each job, filterd's run, and every run by its server's name."""
    jobs = [{run.server: run for run in runs} for runs in results.by_job().values()]
    return [(runs[FILTERD], runs) for runs in jobs if FILTERD in runs]


def rate_table(results: Results) -> list[str]:
    rows = []
    for own, runs in measured_jobs(results):
        others = [rate(runs[name]) if name in runs else "" for name in (*PEERS, CPU)]
        ratio = results.ratio(own)
        rows.append([own.job, rate(own), f"{own.p50_ms:.1f}", *others, f"**{ratio:.1f}**" if ratio else ""])
    headings = [FILTERD, "p50 ms", *PEERS, "`--backend cpu`", "Times the faster peer"]
    return table("Requests a second", ["Job"], headings, rows)


def cost_table(results: Results) -> list[str]:
    rows = []
    for own, runs in measured_jobs(results):
        timing = json.loads(own.timing_alone or "{}")
        stages = [f"{timing[f'{stage}_ms']:.2f}" if timing else "" for stage in STAGES]
        sizes = [own.bytes_in, own.bytes_out, runs["sharp"].bytes_out if "sharp" in runs else 0]
        kilobytes = [f"{size / 1000:,.0f}" if size else "" for size in sizes]
        rows.append([own.job, *stages, f"{own.server_cores + own.wrk_cores:.1f}", *kilobytes])
    headings = [*map(str.capitalize, STAGES), "Cores", "kB in", "kB out", "sharp's kB out"]
    return table("What each job costs", ["Job"], headings, rows)


def beside_uploads(results: Results, section: str) -> list[tuple[Run, float]]:
    """The section's runs, each with filterd's usual rate on that job."""
    usual = {own.job: own.rate for own, _ in measured_jobs(results)}
    return [(run, usual.get(run.job, math.nan)) for run in results.section(section)]


def stored_table(results: Results) -> list[str]:
    runs = beside_uploads(results, "stored")
    rows = [[run.job, *figures(run), f"{run.rate / usual:.2f}"] for run, usual in runs]
    return table("By GET from a folder", ["Job"], [*FIGURES, "Times the rate by POST"], rows)


def http_table(results: Results) -> list[str]:
    runs = beside_uploads(results, "http")
    rows = [[run.job, *figures(run), f"{usual / run.rate:.0%}"] for run, usual in runs]
    return table("HTTP alone", ["Job"], [*FIGURES, "filterd reaches"], rows)


def latency_table(results: Results) -> list[str]:
    runs = results.section("latency")
    alone = {run.job: run.p50_ms for run in runs if run.connections == 1}
    rows = [
        [run.job, str(run.connections), *figures(run), f"{run.p50_ms / alone[run.job]:.2f}"]
        for run in runs
        if run.job in alone
    ]
    return table("Latency", ["Job", "Clients"], [*FIGURES, "Times one client's p50"], rows)


def stream_table(results: Results) -> list[str]:
    rows = [[run.job, run.server, *figures(run)] for run in results.section("streams")]
    return table("Streams", ["Job", "Server"], FIGURES, rows)


def timing_samples(results: Results) -> list[str]:
    lines = [
        f"    {run.job}, {run.server}, {state}: {timing}"
        for run in results.section("jobs")
        for state, timing in (("alone", run.timing_alone), ("loaded", run.timing_loaded))
        if timing
    ]
    return ["", "### Sample X-Timing headers", "", *lines] if lines else []


def markdown(results: Results) -> str:
    lines = [f"- {name}: {value}" for name, value in results.setup.items()]
    lines += timing_samples(results) + run_table(results) + stream_table(results)
    lines += rate_table(results) + cost_table(results) + http_table(results)
    lines += latency_table(results) + stored_table(results)
    lines += [f"\nFAILED: {run.job} on {run.server}: {run.failure}" for run in results.runs if run.failure]
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown(Results.load(Path(sys.argv[1]))))
