import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from client_support import run
from harness import encode
from PIL import ImageCms


def on_grey(rgba):
    return 128 + (rgba[..., :3] - 128.0) * rgba[..., 3:] / 255


@pytest.mark.slow
@pytest.mark.parametrize("browser, program", [("chromium", "chromium"), ("firefox", "firefox-esr")])
def test_a_browser_shows_what_filterd_reads(browser, program, node, cpu_server, photo, tmp_path):
    face, profile = photo[60:161, 160:291], ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    samples = [
        ("?", face),
        ("?subsampling=420&effort=best&", face),
        ("gray?quality=100&", face),
        ("round:max?quality=30&", encode(face, icc_profile=profile, dpi=(300, 300))),
        ("gray/round:max?", face),
        ("resize:4200x9?", face),  # Two tiles.
        ("resize:1x1?", face),
    ]
    files = [tmp_path / f"{index}.avif" for index in range(len(samples))]
    for file, (steps, source) in zip(files, samples, strict=True):
        file.write_bytes(cpu_server.filter(f"{steps}format=avif", source).body)
    path = shutil.which(program) or pytest.skip(f"no {program}")
    shown = json.loads(run(node, Path(__file__).with_name("show_pictures.mjs"), browser, path, *files).stdout)
    for file, pixels in zip(files, shown, strict=True):
        read = np.array(cpu_server.filter("", file.read_bytes()).image().convert("RGBA"))
        assert np.abs(on_grey(np.reshape(pixels, read.shape)) - on_grey(read)).mean() < 1, file.name
