"""The benchmark's own checks and arithmetic. Nothing here depends on how fast anything is."""

import io
import math
import os
import subprocess
import sys
from xml.etree import ElementTree

import board
import numpy as np
import pytest
from chart import chart
from equal_look import sizes_at_scores
from harness import BUILD, ROOT, Server, encode
from heif_files import can_write
from image_files import display_p3_profile
from inputs import Inputs
from jobs import JOBS
from look import Judge
from PIL import Image
from report import markdown
from results import PEERS, Results, Run


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, photo):
    named = {"photo": encode(photo, "JPEG", quality=90)}
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "upload").write_bytes(encode(photo, "PNG", icc_profile=display_p3_profile()))
    return Inputs(named, folder, str(BUILD / "filterd"), [folder / "upload"])


@pytest.mark.parametrize(
    "job",
    [job for job in JOBS.values() if job.route == "filter" and job.name != "golden"],
    ids=lambda job: job.name,
)
def test_pixel_check_passes_the_right_answer_only(cpu_server, inputs, job):
    if job.name == "heic" and not can_write("HEIC"):
        pytest.skip("libheif has no HEIC encoder")
    [file] = inputs.files(job)
    body = file.read_bytes()
    assert inputs.fault(job, file, cpu_server.send(job.path, body).body, job.within) is None
    assert "pixels differ" in inputs.fault(
        job, file, cpu_server.filter("flip:h/" + job.steps, body).body, None
    )
    assert "expected" in inputs.fault(job, file, cpu_server.filter("resize:9x9", body).body, None)


def test_pixel_check_wants_the_board_aligned(inputs, tmp_path):
    job = JOBS["golden"]
    [file] = inputs.files(job)
    with Server(board.asset_flag(tmp_path)) as server:
        right, askew = (
            server.filter(steps, file.read_bytes()).body for steps in (job.steps, job.steps.partition("/")[2])
        )
    assert inputs.fault(job, file, right, 0) is None
    assert "pixels differ" in inputs.fault(job, file, askew, None)


@pytest.mark.parametrize(("name", "kind"), [("set", "jpeg"), ("set-webp", "webp")])
def test_pixel_check_reads_every_image_of_a_set(cpu_server, inputs, name, kind):
    job = JOBS[name]
    [file] = inputs.files(job)
    body = file.read_bytes()
    steps = ["resize:1920x", "resize:1280x", "resize:640x", "resize:320x", "resize:320x/flip:h"]
    *first, last, flipped = (cpu_server.filter(f"{each}?format={kind}", body).body for each in steps)
    assert inputs.fault(job, file, bytes(512).join([b"", *first, last]), None) is None
    assert "pixels differ" in inputs.fault(job, file, b"".join([*first, flipped]), None)
    assert "3 images" in inputs.fault(job, file, b"".join(first), None)


def test_pixel_check_holds_filterd_to_the_exact_blur(cpu_server, inputs):
    job = JOBS["small"]
    [file] = inputs.files(job)
    assert inputs.fault(job, file, cpu_server.filter("blur:1.8", file.read_bytes()).body, job.within)


def test_a_score_falls_with_the_quality(photo):
    def rgba(pixels):
        return np.array(Image.fromarray(pixels).convert("RGBA"))

    judge = Judge(rgba(photo))
    files = [encode(photo, "JPEG", quality=quality) for quality in (95, 75, 20)]
    scores = [judge.score(rgba(np.array(Image.open(io.BytesIO(file))))) for file in files]
    assert judge.score(rgba(photo)) > 99 > scores[0] > 80 > scores[1] > 55 > scores[2]


def test_sizes_are_interpolated_to_the_scores():
    assert sizes_at_scores(lambda quality: (quality + 5, 2 ** (quality // 5))) == pytest.approx(
        [2**13, 2**15]
    )
    assert sizes_at_scores(lambda quality: (0.75 * quality, 1000)) == pytest.approx([1000, math.inf])


def test_ratio_is_to_the_faster_peer_and_is_withheld_when_one_failed(tmp_path):
    answers = {"filterd": 5998, "sharp": 198, "OpenCV": 298, "baseline": 1998}
    runs = [
        Run("jobs", "photo", server, 4, server in PEERS, 21, answers=count, seconds=2)
        for server, count in answers.items()
    ]
    Results({"CPU": "<4> cores"}, runs).save(tmp_path / "bench.json")
    results = Results.load(tmp_path / "bench.json")
    assert "| photo | filterd | 3,000 |" in markdown(results)
    assert "**20.00** | 21, missed | 3.00 |" in markdown(results)
    assert "| photo | 3,000 | 0.0 | 100 | 150 | **20.0** |" in markdown(results)
    bars = ElementTree.fromstring(chart(results)).findall("{*}rect")
    assert float(bars[0].get("width")) == 20 * float(bars[2].get("width"))

    results.runs[2].failure = "status 500"
    assert "**" not in markdown(results) and "FAILED: photo on OpenCV: status 500" in markdown(results)


@pytest.mark.parametrize(
    ("command", "row"),
    [
        ("bench.py --photo {0} --json {0}.json --jobs photo --servers none --seconds 1", "### HTTP alone"),
        ("round_trip.py --photo {0} --runs 1", "| uint16 |"),
        ("encode_cost.py {1}/filterd {0}", "| `avif` |"),
        ("decode_cost.py {1}/decode_cost TGA", "| TGA |"),
        ("equal_look.py --format jpeg {0}", "| `jpeg` |"),
        ("equal_size.py {0}", "| 90 |"),
    ],
)
def test_a_short_run_prints_its_table(command, row, photo, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(encode(photo[:256, :256], "JPEG"))
    words = [word.format(tmp_path / "photo.jpg", BUILD) for word in command.split()]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    output = subprocess.check_output(
        [sys.executable, *words], cwd=ROOT / "tests/bench", env=environment, text=True
    )
    assert row in output
