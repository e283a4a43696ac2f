"""Addresses for a browser, which has no token: signed links, and those of stored pictures."""

import base64
import hmac
import math
import re
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote_to_bytes

_ROUTE = re.compile(r"/v1/(filter|preset|multi|stats|blobs|hog|info)(?=[/?]|$)")
_AMBIGUOUS = re.compile(r"[+#]|%(26|3d|3f|25|00|(?![0-9a-f]{2}))", re.IGNORECASE)
_NEEDS_BASE64 = re.compile(r"[&=?%]")
_LEGIBLE = "/:,=&()!*;@$"


def sign_link(address: str, token: str, *, seconds: float = 300) -> str:
    """`address`, good for just its steps and options, for `seconds` from now.

    What comes before /v1/, such as the host and a proxy's prefix, is kept but not signed.
    A stored picture's link may last for math.inf seconds.
    """
    route = _ROUTE.search(address)
    if not token:
        raise ValueError("signing a link needs one of the server's tokens")
    if not route:
        raise ValueError(f"the address has no image route, such as /v1/filter: {address}")
    if _AMBIGUOUS.search(address, route.start()):
        raise ValueError(f"a signed link cannot hold +, # or an escaped &, =, ?, % or NUL: {address}")
    expires = "never" if seconds == math.inf else int(time.time() + seconds)
    link = f"{address}{'&' if '?' in address else '?'}expires={expires}"
    signature = hmac.digest(token.strip().encode(), unquote_to_bytes(link[route.start() :]), "sha256")
    return f"{link}&signature={signature.hex()}"


def base64url(text: str) -> str:
    """For `text:words64=`, which carries any words through an address or a signed link."""
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def image_address(
    base: str,
    file: str,
    steps: str = "",
    *,
    preset: str = "",
    token: str | None = None,
    seconds: float = math.inf,
    **options: str | float | bool | None,
) -> str:
    """The address of the stored picture `file`, which is SOURCE/KEY, after `steps` or a `preset`.

    `base` is where browsers reach filterd. With a `token` the address is signed, by default for good.
    """
    if preset and steps:
        raise ValueError("give steps or a preset, not both")
    path = f"preset/{preset}/{file}" if preset else f"filter/{steps}".removesuffix("/")
    if {".", ".."} & set(path.split("/")):  # A browser would resolve these, and so ask for something else.
        raise ValueError(f'an address cannot have a part "." or "..": {path}')
    source = f"src64={base64url(file)}" if _NEEDS_BASE64.search(file) else f"src={quote(file, _LEGIBLE)}"
    query = [] if preset else [source]
    for name, value in options.items():
        if value is not None:
            query.append(
                f"{name}={quote(('no', 'yes')[value] if isinstance(value, bool) else str(value), '')}"
            )
    address = f"{base.rstrip('/')}/v1/{quote(path, _LEGIBLE)}{'?' if query else ''}{'&'.join(query)}"
    return address if token is None else sign_link(address, token, seconds=seconds)


def srcset(
    base: str, file: str, widths: Iterable[int], steps: str = "", *, preset: str = "", **rest: Any
) -> str:
    """An <img>'s srcset, from the arguments of image_address().

    Each width takes the place of {width} in the steps or in the preset's name.
    """
    if "{width}" not in steps + preset:
        raise ValueError('the steps or the preset must hold {width}, as in "fit:{width}x"')
    candidates = []
    for width in widths:
        sized, named = (text.replace("{width}", str(width)) for text in (steps, preset))
        address = image_address(base, file, sized, preset=named, **rest)
        candidates.append(f"{re.sub(',$', '%2C', address)} {width}w")  # A final comma would end the address.
    return ", ".join(candidates)
