"""The requests that the page shows, and that the gallery sends."""

from dataclasses import dataclass
from typing import Any

Op = dict[str, Any]
HOST = "localhost:8080"
PARTS = ["logo", "golden", "flat", "region", "basis"]


@dataclass(frozen=True)
class Example:
    name: str
    steps: str
    source: str
    output: str = "out.png"

    def curl(self) -> str:
        upload = f"--data-binary @{self.source}"
        for part in PARTS:
            if f":{part}" in self.steps:
                upload = f"-F image=@{self.source} -F {part}=@{part}.png"
        query = "?format=jpeg" if self.output.endswith(".jpg") else ""
        return f"curl {upload} -o {self.output} '{HOST}/v1/filter/{self.steps}{query}'"


JOBS = [
    Example(
        "shop", "fit:1200x1200/sharpen:0.8/flatten/overlay:logo,at=se,opacity=0.6", "product.png", "shop.jpg"
    ),
    Example("camera", "median:3/tophat:101/threshold:otsu/close:5", "part.bmp", "mask.png"),
    Example("scan", "gray/adaptive:51,15/redact:380,805,1000,60", "scan.jpg", "clean.png"),
]

# Where a step's example arguments or the usual photograph would show little.
STEPS = {
    "pad": "pad:260x180,color=357",
    "border": "border:6,6,30,color=357",
    "text": "text:(Hello),size=48,color=fff,at=s,margin=8",
    "overlay": "overlay:logo,width=110,margin=6",
    "flatten": "flatten:357",
    "redact": "redact:60,20,110,70,blur",
    "sharpen": "sharpen:1.5,2",
    "fillholes": "threshold:130/fillholes",
    "divide": "divide:flat",
    "distance": "distance/window:0,25",
    "float": "float/calc:(log(1+x))/window:2,6",
    "project": "project:basis/window:0,600",
}
SOURCES = {
    "absdiff": "scratched.png",
    "subtract": "scratched.png",
    "divide": "shaded.png",
    "align": "moved.png",
    "distance": "cells.png",
    "split": "cells.png",
    "demosaic": "mosaic.png",
    "deskew": "askew.png",
    "trim": "cutout.png",
    "fillholes": "part.bmp",
    "flatten": "cutout.png",
    "srgb": "swapped.png",
    "normalize": "faded.png",
    "equalize": "faded.png",
    "clahe": "faded.png",
}


def example(op: Op) -> Example:
    name = op["name"]
    arguments = ",".join(param["example"] for param in op["params"] if param["required"])
    steps = STEPS.get(name, f"{name}:{arguments}" if arguments else name)
    return Example(name, steps, SOURCES.get(name, "photo.png"))
