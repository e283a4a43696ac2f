"""A GIF's LZW codes, as Pillow writes them and worked by hand."""

import image_files as files
import numpy as np
import pytest
from harness import encode


@pytest.mark.parametrize("width", [1, 7, 900])
@pytest.mark.parametrize("run", [1, 5, 40, 30000])
def test_runs_of_every_length_cross_rows_and_tables(cpu_server, rng, width, run):
    grey = np.resize(rng.integers(0, 256, 60000 // run, "u1").repeat(run), (60000 // width, width))
    assert np.array_equal(cpu_server.filter("", encode(grey, "GIF")).pixels(), grey)


def test_a_code_may_name_the_string_that_it_adds(cpu_server):
    """With two bits, 4 clears and 5 ends. Then 6 is 1 1, 7 is 1 1 2, and 8 is 2 1."""
    reply = cpu_server.filter("", files.gif([4, 1, 6, 2, 7, 8, 5], (9, 1), 2))
    assert reply.pixels().tolist() == [[1, 1, 1, 2, 1, 1, 2, 2, 1]]


@pytest.mark.parametrize("codes", [[4, 6, 1, 1, 5], [4, 1, 7, 1, 5], [4, 1, 5, 1, 1], [4, 1]], ids=str)
def test_codes_that_name_nothing_or_end_early_are_refused(cpu_server, codes):
    assert "GIF" in cpu_server.filter("", files.gif(codes, (9, 1), 2)).problem(422)["detail"]
