from harness import Server  # type: ignore[import]

from . import gallery, page

with Server() as server:
    ops = server.get("/v1/ops").json()["ops"]
    page.PATH.write_text(page.render(ops))
    gallery.make(server.url, page.pictured(ops), page.PATH.parent / "gallery")
