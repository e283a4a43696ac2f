"""The filterd-batch command, as installed."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import termios
import time
from hashlib import sha256

import numpy as np
import pytest
from client_support import BUSY, STALL, TOKEN, environment, run
from harness import encode, free_port
from PIL import Image, ImageSequence


def flat(level, kind="PNG"):
    return encode(np.full((8, 8), level, np.uint8), kind)


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def levels(folder):
    """Every file but the ledger, so that a leftover would show."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".filterd-batch"]
    return {str(path.relative_to(folder)): Image.open(path).convert("L").getpixel((0, 0)) for path in files}


@pytest.fixture
def batch(venv, cpu_server, tmp_path):
    def call(*arguments, status=0, **env):
        env = {"FILTERD_URL": cpu_server.url, **env}
        return run(venv / "filterd-batch", *arguments, cwd=tmp_path, env=env, status=status)

    fill(tmp_path / "in", {"a.png": flat(10), "deep/été 2.BMP": flat(20, "BMP")})
    return call


def test_carries_on_past_bad_files_and_lists_them(batch, tmp_path):
    bad = {"cut.png": flat(1)[:45], "empty.jpg": b"", "new\nline.jpg": b"not a picture"}
    fill(tmp_path / "in", {**bad, "notes.txt": b"text", "._a.png": b"resource fork"})
    (tmp_path / "in/gone.png").symlink_to("nowhere")
    done = batch("in", "out", "invert", status=1)
    assert levels(tmp_path / "out") == {"a.png": 245, "deep/été 2.png": 235}
    listed = [line.split(": ")[1] for line in done.stderr.splitlines()]
    assert listed == ["in/cut.png", "in/empty.jpg", "in/gone.png", r"'in/new\nline.jpg'"]
    assert "2 filtered, 0 already done, 4 failed, 1 ignored" in done.stdout and "images/s" in done.stdout


def test_a_rerun_does_only_what_changed(batch, tmp_path):
    batch("in", "out", "invert")
    assert "0 filtered, 2 already done" in batch("in", "out", "invert").stdout
    fill(tmp_path / "in", {"a.png": flat(50)})
    assert "1 filtered, 1 already done" in batch("in", "out", "invert").stdout
    assert levels(tmp_path / "out")["a.png"] == 205
    assert "2 filtered" in batch("in", "out", "invert", "--force").stdout
    batch("in", "out", "brightness:2")
    assert levels(tmp_path / "out") == {"a.png": 100, "deep/été 2.png": 40}


def test_a_changed_logo_redoes_everything(batch, tmp_path):
    for level in (70, 90):
        fill(tmp_path, {"logo.png": flat(level)})
        batch("in", "out", "overlay:logo,margin=0", "--part", "logo=logo.png", "--format", "jpeg")
        assert levels(tmp_path / "out") == {"a.jpg": level, "deep/été 2.jpg": level}


def test_names_that_would_collide_keep_their_suffix(batch, tmp_path):
    fill(tmp_path / "in", {"a.bmp": flat(30, "BMP"), "a.bmp.png": flat(40)})
    batch("in", "out")
    expected = {"a.png.png": 10, "a.bmp.png": 30, "a.bmp.png.png": 40, "deep/été 2.png": 20}
    assert levels(tmp_path / "out") == expected


def test_results_inside_the_source_are_not_taken_as_input(batch):
    batch("in", "in/out")
    assert "0 filtered, 2 already done" in batch("in", "in/out").stdout


def test_other_folders_of_results_are_not_taken_as_input(batch, tmp_path):
    batch("in", "in/thumbs")
    assert "skipped: in/thumbs" in batch("in", "in/large").stderr
    assert "0 filtered, 2 already done" in batch("in", "in/thumbs").stdout
    assert levels(tmp_path / "in/large") == {"a.png": 10, "deep/été 2.png": 20}
    assert "2 filtered" in batch("in/large", "out").stdout


def test_linked_folders_are_followed_but_not_in_circles(batch, tmp_path):
    fill(tmp_path, {"far/b.png": flat(30), "beside.png": flat(40)})
    links = {"in/link": "far", "far/back": "in", "far/self": "far", "in/up": ".", "in/made": "out/deep"}
    for link, goal in links.items():
        (tmp_path / link).symlink_to(tmp_path / goal)
    batch("in", "out")
    assert "0 filtered, 3 already done" in batch("in", "out").stdout
    assert levels(tmp_path / "out") == {"a.png": 10, "deep/été 2.png": 20, "link/b.png": 30}


def test_replaces_only_what_it_wrote_unless_told_to(batch, tmp_path):
    small = tmp_path / "in/small"
    fill(small, {"a.png": flat(77)})
    assert "--overwrite" in batch("in", "in/small", status=1).stderr
    assert levels(small) == {"a.png": 77, "deep/été 2.png": 20}
    fill(small, {"deep/été 2.png": flat(88)})
    assert "2 failed" in batch("in", "in/small", "--force", status=1).stdout
    assert levels(small) == {"a.png": 77, "deep/été 2.png": 88}
    batch("in", "in/small", "--overwrite")
    assert levels(small) == {"a.png": 10, "deep/été 2.png": 20}


def test_a_result_is_done_only_for_the_file_that_made_it(batch, tmp_path):
    files = {"A/1.bmp": flat(1, "BMP"), "B/1.bmp": flat(2, "BMP"), "B/2.bmp": flat(3, "BMP")}
    fill(tmp_path, files)
    tomorrow = time.time() + 86400
    for name in files:
        os.utime(tmp_path / name, (tomorrow, tomorrow))
    batch("A", "out")
    assert "0 filtered, 1 already done" in batch("A", "out").stdout
    batch("B", "out")
    assert levels(tmp_path / "out") == {"1.png": 2, "2.png": 3}
    (tmp_path / "B/2.bmp").replace(tmp_path / "B/1.bmp")
    batch("B", "out")
    assert levels(tmp_path / "out")["1.png"] == 3


def test_a_run_keeps_others_out_until_it_is_killed_and_is_then_resumed(batch, venv, front, tmp_path):
    batch("in", "out")
    front.script = [None, None, STALL]
    command = [venv / "filterd-batch", "in", "out", "invert", "-j", "1", "--url", front.url]
    with subprocess.Popen(command, cwd=tmp_path, env=environment()) as process:
        while front.script and process.poll() is None:
            time.sleep(0.01)
        second = batch("in", "out", status=2)
        process.kill()
    assert second.stderr == "filterd-batch: another run is under way in out\n"
    assert "1 filtered, 1 already done" in batch("in", "out", "invert").stdout
    assert levels(tmp_path / "out") == {"a.png": 245, "deep/été 2.png": 235}


def test_a_result_whose_last_record_was_cut_short_is_redone(batch, tmp_path):
    batch("in", "out")
    ledger = tmp_path / "out/.filterd-batch"
    ledger.write_bytes(ledger.read_bytes()[:-20])
    assert "1 filtered, 1 already done, 0 failed" in batch("in", "out").stdout
    assert "2 already done" in batch("in", "out").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "out", "blurr:2"], "blur"),
        (["in", "in/"], "overwrite"),
        (["missing", "out"], "not a folder"),
        (["in", "out", "--part", "logo=missing.png"], "missing.png"),
        (["in", "out", "--url", f"http://127.0.0.1:{free_port()}"], "no answer"),
    ],
    ids=["steps", "same-folder", "source", "part", "address"],
)
def test_a_mistake_is_said_once_and_writes_nothing(batch, tmp_path, arguments, cause):
    last_line = batch(*arguments, status=2).stderr.splitlines()[-1]
    assert last_line.startswith("filterd-batch: ") and cause in last_line
    assert not (tmp_path / "out").exists()


def test_token(batch, locked_server):
    batch("in", "out", status=2, FILTERD_URL=locked_server.url)
    assert "2 filtered" in batch("in", "out", FILTERD_URL=locked_server.url, FILTERD_TOKEN=TOKEN).stdout


def test_interrupted_on_a_terminal_then_resumed(batch, venv, front, tmp_path):
    fill(tmp_path / "in", {f"{i}.png": flat(i) for i in range(8)})
    front.script = [None, None, None, BUSY, None, BUSY]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    # Tests run as a background job inherit an ignored SIGINT, unlike a command on a terminal.
    command = ["env", "--default-signal=INT", venv / "filterd-batch", "in", "out", "-j1", "--url", front.url]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(), stdout=terminal, stderr=terminal
    ) as process:
        os.close(terminal)
        while len(front.arrivals) < 4 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as output:
        while piece := output.read(4096):
            shown += piece
    assert b"0/10" in shown and b"run it again" in shown and b"Traceback" not in shown
    finished = len(levels(tmp_path / "out"))
    assert 2 <= finished < 10
    assert f"{10 - finished} filtered, {finished} already done" in batch("in", "out").stdout


def test_a_ledger_of_the_first_release_is_honoured(batch, tmp_path):
    """The line is put together as version 1.0.0 wrote it."""
    source, result = tmp_path / "in/a.png", tmp_path / "out/a.png"
    fill(tmp_path / "out", {"a.png": flat(77)})
    settings = b'{"format": "png", "parts": {}, "quality": null, "steps": "invert"}'
    state = {path: f"{path.stat().st_size} {path.stat().st_mtime_ns}" for path in (source, result)}
    origin = f"{sha256(settings).hexdigest()} {source.stat().st_ino} {state[source]} {source.resolve()}"
    entry = {
        "result": "a.png",
        "digests": [sha256(flat(77)).hexdigest()],
        "origin": origin,
        "state": state[result],
    }
    (tmp_path / "out/.filterd-batch").write_text(json.dumps(entry) + "\n")
    assert "1 filtered, 1 already done" in batch("in", "out", "invert").stdout
    assert levels(tmp_path / "out")["a.png"] == 77
    assert "2 filtered" in batch("in", "out", "invert", "--effort", "best").stdout
    assert levels(tmp_path / "out")["a.png"] == 245
    fill(tmp_path / "out", {"a.png": flat(77), ".filterd-batch": json.dumps(entry).encode()})
    assert "removed: out/a.png" in batch("in", "out", "--format", "jpeg").stderr


def test_the_same_format_keeps_the_suffix_where_it_can(batch, tmp_path):
    fill(tmp_path / "in", {"b.JPEG": flat(30, "JPEG")})
    assert not batch("in", "out", "--format", "same", "--progressive").stderr
    assert levels(tmp_path / "out") == {"a.png": 10, "deep/été 2.png": 20, "b.JPEG": 30}
    assert Image.open(tmp_path / "out/b.JPEG").info["progressive"]


def test_palettes(batch, tmp_path):
    fill(tmp_path / "one", {"ramp.png": encode(np.tile(np.arange(256, dtype=np.uint8), (8, 1)))})
    for kind in ("png", "gif"):
        batch("one", kind, "--format", kind, "--colors", "5", "--dither", "no")
        rows = np.array(Image.open(tmp_path / kind / f"ramp.{kind}").convert("L"))
        assert len(np.unique(rows)) == 5 and (rows == rows[0]).all()


def test_the_same_format_keeps_an_animation(batch, tmp_path):
    first, *rest = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    moving = {
        f"{kind}.{kind}": encode(first, kind, save_all=True, append_images=rest) for kind in ("gif", "png")
    }
    fill(tmp_path / "few", moving | {"still.png": flat(9)})
    for flags, png in (([], {"png.png": 1}), (["--frames", "all"], {"png.webp": 2})):
        batch("few", "out", "--format", "same", *flags)
        found = {path.name: Image.open(path).n_frames for path in (tmp_path / "out").glob("[!.]*")}
        assert found == {"gif.gif": 2, "still.png": 1, **png}


def test_bare_rows_become_arrays(batch, tmp_path):
    fill(tmp_path / "in", {"frame.RAW": np.uint16([5, 4000]).tobytes()})
    batch("in", "out", "flip:h", "--suffix", "raw", "--raw", "2x1,gray16", "--depth", "16", "--format", "npy")
    assert [np.load(path).tolist() for path in (tmp_path / "out").glob("[!.]*")] == [[[4000, 5]]]


def test_a_page_of_each_file(batch, tmp_path):
    pages = [Image.new("L", (8, 8), level) for level in (1, 2)]
    fill(tmp_path / "in", {"two.tif": encode(pages[0], "TIFF", save_all=True, append_images=pages[1:])})
    assert "2 failed" in batch("in", "out", "--page", "2", status=1).stdout
    assert levels(tmp_path / "out") == {"two.png": 2}


def deep_pages(*levels):
    pages = [Image.fromarray(np.full((8, 8), level, np.uint16)) for level in levels]
    return encode(pages[0], "TIFF", save_all=True, append_images=pages[1:])


def page_levels(path):
    return [page.getpixel((0, 0)) for page in ImageSequence.Iterator(Image.open(path))]


def test_warnings_are_listed_and_counted_on_every_run(batch, tmp_path):
    fill(tmp_path / "in", {"stack.tif": deep_pages(300, 301)})
    for counts in ("3 filtered, 0 already done", "0 filtered, 3 already done"):
        done = batch("in", "out")
        assert done.stderr == "warning: in/stack.tif: frames_dropped, depth_reduced\n"
        assert f"{counts}, 0 failed, 1 with warnings\n" in done.stdout


def test_the_same_format_keeps_pages_and_depth(batch, tmp_path):
    frames = [Image.new("RGB", (8, 8), colour) for colour in ("red", "blue")]
    files = {
        "stack.tif": deep_pages(1, 2, 300, 4, 65535),
        "deep.png": encode(np.full((8, 8), 4001, np.uint16), "PNG"),
        "moving.webp": encode(frames[0], "WEBP", save_all=True, append_images=frames[1:], duration=50),
    }
    fill(tmp_path / "in", files)
    assert not batch("in", "out", "flip:h", "--format", "same").stderr
    assert page_levels(tmp_path / "out/stack.tif") == [1, 2, 300, 4, 65535]
    assert page_levels(tmp_path / "out/deep.png") == [4001]
    assert page_levels(tmp_path / "out/a.png") == [10]
    assert Image.open(tmp_path / "out/moving.webp").n_frames == 2


@pytest.mark.parametrize(
    ("arguments", "expected", "lost"),
    [
        (["median:9"], [100, 200], "depth_reduced"),
        (["threshold:150"], [0, 255], "depth_reduced"),
        (["--depth", "8"], [100, 200], "depth_reduced"),
        (["trim"], [25700], "frames_dropped"),
        (["--page", "2"], [51400], "frames_dropped"),
    ],
    ids=["step of 8 bits", "mask", "depth", "step for one page", "page"],
)
def test_the_same_format_says_what_a_step_or_a_flag_drops(batch, tmp_path, arguments, expected, lost):
    fill(tmp_path / "one", {"stack.tif": deep_pages(257 * 100, 257 * 200)})
    assert batch("one", "out", *arguments, "--format", "same").stderr == f"warning: one/stack.tif: {lost}\n"
    assert page_levels(tmp_path / "out/stack.tif") == expected


def test_a_rerun_leaves_no_result_under_an_earlier_name(batch, tmp_path):
    batch("in", "out")
    fill(tmp_path / "in", {"a.bmp": flat(30, "BMP")})
    done = batch("in", "out", "invert")
    assert "removed: out/a.png" in done.stderr and "0 failed, 1 removed" in done.stdout
    assert levels(tmp_path / "out") == {"a.png.png": 245, "a.bmp.png": 225, "deep/été 2.png": 235}
    (tmp_path / "in/a.bmp").unlink()
    (tmp_path / "in").rename(tmp_path / "moved")
    batch("moved", "out", "--format", "tiff", "--force")
    assert levels(tmp_path / "out") == {"a.tif": 10, "a.bmp.png": 225, "deep/été 2.tif": 20}


def test_only_its_own_results_of_that_image_are_removed(batch, tmp_path):
    fill(tmp_path, {"other/a.png": flat(50), "out/a.bmp": flat(60, "BMP")})
    batch("other", "out", "--format", "tiff")
    batch("in", "out")
    fill(tmp_path / "out", {"a.png": flat(70)})
    assert "out/a.png is out of date" in batch("in", "out", "--format", "jpeg", status=1).stderr
    kept = {"a.tif": 50, "a.bmp": 60, "a.jpg": 10, "deep/été 2.jpg": 20}
    assert levels(tmp_path / "out") == kept | {"a.png": 70}
    batch("in", "out", "--format", "jpeg", "--overwrite")
    assert levels(tmp_path / "out") == kept


def test_a_file_that_fails_keeps_no_outdated_result(batch, tmp_path):
    fill(tmp_path / "in", {"large.png": encode(np.full((40, 40), 30, np.uint8), "PNG")})
    batch("in", "out")
    assert "removed out/a.png" in batch("in", "out", "crop:20,20,10,10", status=1).stderr
    assert levels(tmp_path / "out") == {"large.png": 30}


def test_half_written_files_go_at_the_next_run(batch, tmp_path):
    partial = f".{'0a' * 16}.partial"
    others = {".mine.partial": b"", "held/.filterd-batch": b"", f"held/{partial}": b""}
    fill(tmp_path / "out", {partial: b"", f"deep/{partial}": b"", **others})
    batch("in", "out")
    left = {str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.partial")}
    assert left == {".mine.partial", f"held/{partial}"}


def test_tensors(batch, tmp_path):
    options = [
        "--format",
        "npy",
        "--layout",
        "chw",
        "--dtype",
        "float16",
        "--mean",
        "8,9,10",
        "--depth",
        "float",
    ]
    batch("in", "out", "calc:(x),(x),(x)/centercrop:2x1", *options)
    tensor = np.load(tmp_path / "out/a.npy")
    assert (tensor.dtype, tensor.tolist()) == (np.float16, [[[2, 2]], [[1, 1]], [[0, 0]]])
