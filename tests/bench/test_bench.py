"""The benchmark's own checks and arithmetic. Nothing here depends on how fast anything is."""

from xml.etree import ElementTree

import pytest
from chart import chart
from harness import encode
from jobs import JOBS, Inputs
from report import markdown
from results import Results, Run


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, photo):
    return Inputs(encode(photo, "JPEG", quality=90), tmp_path_factory.mktemp("inputs"))


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_pixel_check_passes_the_right_answer_only(cpu_server, inputs, job):
    body = inputs.file(job).read_bytes()
    assert inputs.fault(job, cpu_server.send(job.path, body).body, job.within) is None
    assert "pixels differ" in inputs.fault(job, cpu_server.filter("flip:h/" + job.steps, body).body, None)
    assert "shape" in inputs.fault(job, cpu_server.filter("resize:9x9", body).body, None)


def test_pixel_check_holds_filterd_to_the_exact_blur(cpu_server, inputs):
    job = JOBS["small"]
    assert inputs.fault(job, cpu_server.filter("blur:1.8", inputs.file(job).read_bytes()).body, job.within)


def test_ratio_is_to_the_faster_peer_and_is_withheld_when_one_failed(tmp_path):
    answers = {"filterd": 5998, "sharp": 198, "OpenCV": 298}
    runs = [Run("jobs", "photo", server, 4, answers=count, seconds=2) for server, count in answers.items()]
    Results({"CPU": "<4> cores"}, runs).save(tmp_path / "bench.json")
    results = Results.load(tmp_path / "bench.json")
    assert "| photo | filterd | 3,000 |" in markdown(results) and "**20.00**" in markdown(results)
    bars = ElementTree.fromstring(chart(results)).findall("{*}rect")
    assert float(bars[0].get("width")) == 20 * float(bars[2].get("width"))

    results.runs[2].failure = "status 500"
    assert "**" not in markdown(results) and "FAILED: photo on OpenCV: status 500" in markdown(results)
