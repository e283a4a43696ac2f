"""The fuzzers can be built, seeded and run. A second finds little; `make fuzz` is the real search."""

import subprocess

from harness import ROOT, built


def test_a_fuzzer_runs_on_its_seeds():
    built("fuzz", "fuzz_bmp")
    assert any((ROOT / "build/fuzz/corpus/bmp").iterdir())
    output = subprocess.check_output(["tests/fuzz/run.sh", "1", "bmp"], cwd=ROOT, text=True)
    assert "bmp: no finding. Done" in output
