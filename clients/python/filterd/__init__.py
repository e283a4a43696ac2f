"""Client for the filterd image service.

>>> with Client("http://127.0.0.1:8080") as client:
...     client.filter("photo.jpg", "blur:2/sobel").save("edges.png")
"""

from .client import Client, Steps
from .errors import (
    BadRequest,
    Busy,
    ConnectionFailed,
    FilterdError,
    Refused,
    ServerFault,
    TooLarge,
    Unauthorized,
    Unprocessable,
    UnsupportedFormat,
)
from .results import Blob, Blobs, Hog, Result, Stats, StepTiming, Timing
from .sources import Source

__all__ = [
    "BadRequest",
    "Blob",
    "Blobs",
    "Busy",
    "Client",
    "ConnectionFailed",
    "FilterdError",
    "Hog",
    "Refused",
    "Result",
    "ServerFault",
    "Source",
    "Stats",
    "StepTiming",
    "Steps",
    "Timing",
    "TooLarge",
    "Unauthorized",
    "Unprocessable",
    "UnsupportedFormat",
]
