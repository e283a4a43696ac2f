"""filterd behind nginx, with the configuration as shipped."""

import contextlib
import urllib.error
import urllib.request

import pytest
from client_support import listening
from harness import ROOT, Reply, Server, find_server_program, free_port


def fetch(url, body=None, headers=None):
    request = urllib.request.Request(url, body, headers or {})
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return Reply(reply.status, reply.headers, reply.read())


@contextlib.contextmanager
def proxied(folder, *flags):
    """The proxy's address, and a server of its own behind it."""
    program = find_server_program("nginx") or pytest.skip("no nginx")
    with Server(*flags) as server:
        port = free_port()
        shipped = (ROOT / "clients/webapp/nginx.conf").read_text()
        ported = shipped.replace(":8080;", f":{server.port};").replace(":8000;", f":{port};")
        ported = ported.replace("/var/log/nginx", str(folder)).replace("/var/cache", str(folder))
        folders = "".join(
            f"{use}_temp_path {folder / use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {folders}\n{ported} }}")
        with listening(port, program, "-e", "stderr", "-c", folder / "nginx.conf") as url:
            yield f"{url}/filterd", server
