"""Client for the filterd image service.

>>> with Client("http://127.0.0.1:8080") as client:
...     client.filter("photo.jpg", "blur:2/sobel").save("edges.png")
"""

from .async_client import AsyncClient
from .call import Outputs, Steps
from .client import Client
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
from .links import base64url, image_address, sign_link, srcset
from .results import Blob, Blobs, Hog, Info, Result, SourceInfo, Stats, StepTiming, Timing
from .sources import Source

__all__ = [
    "AsyncClient",
    "BadRequest",
    "Blob",
    "Blobs",
    "Busy",
    "Client",
    "ConnectionFailed",
    "FilterdError",
    "Hog",
    "Info",
    "Outputs",
    "Refused",
    "Result",
    "ServerFault",
    "Source",
    "SourceInfo",
    "Stats",
    "StepTiming",
    "Steps",
    "Timing",
    "TooLarge",
    "Unauthorized",
    "Unprocessable",
    "UnsupportedFormat",
    "base64url",
    "image_address",
    "sign_link",
    "srcset",
]
