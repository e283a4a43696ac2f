"""Prints saved benchmark results as Markdown: report.py bench.json"""

import sys
from pathlib import Path

from results import FILTERD, Results, Run

FIGURES = ["req/s", "p50 ms", "p99 ms", "Errors", "Server cores", "wrk cores"]


def figures(run: Run) -> list[str]:
    rate = f"{run.rate:,.0f}" if run.rate >= 100 else f"{run.rate:.1f}"
    cores = [f"{run.server_cores:.1f}", f"{run.wrk_cores:.1f}"]
    return [rate, f"{run.p50_ms:.2f}", f"{run.p99_ms:.2f}", str(run.errors), *cores]


def table(title: str, labels: list[str], numbers: list[str], rows: list[list[str]]) -> list[str]:
    rule = ["---"] * len(labels) + ["--:"] * len(numbers)
    lines = ["| " + " | ".join(row) + " |" for row in (labels + numbers, rule, *rows)]
    return ["", f"### {title}", "", *lines] if rows else []


def job_table(results: Results) -> list[str]:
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
    return table("Throughput", ["Job", "Server"], [*FIGURES, *headings], rows)


def stored_table(results: Results) -> list[str]:
    posted = {run.job: run.rate for run in results.section("jobs") if run.server == FILTERD}
    rows = [
        [run.job, *figures(run), f"{run.rate / posted[run.job]:.2f}" if run.job in posted else ""]
        for run in results.section("stored")
    ]
    return table("By GET from a folder", ["Job"], [*FIGURES, "Times the rate by POST"], rows)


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
    lines += timing_samples(results) + job_table(results) + stored_table(results)
    lines += latency_table(results) + stream_table(results)
    lines += [f"\nFAILED: {run.job} on {run.server}: {run.failure}" for run in results.runs if run.failure]
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown(Results.load(Path(sys.argv[1]))))
