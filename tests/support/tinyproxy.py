"""A real proxy on loopback. It passes requests on only to 127.0.0.1, where the tests' own servers are."""

import shutil
import socket
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from tests.support.processes import eventually, free_port

USER, PASSWORD = "callboard", "hunter2-of.the_proxy"
# Another spelling of 127.0.0.1, which the proxy reads with no DNS. Callboard's resolver is faked, and does not know it.
BEHIND = "0x7f000001"


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def tinyproxy(folder):
    if not (program := shutil.which("tinyproxy")):
        pytest.skip("It needs tinyproxy on PATH.")
    port, log = free_port(), folder / "log"
    (folder / "allowed").write_text(f"^{BEHIND}$\n")
    (folder / "conf").write_text(
        f'Port {port}\nListen 127.0.0.1\nTimeout 60\nLogFile "{log}"\nLogLevel Connect\nBasicAuth {USER} {PASSWORD}\n'
        f'Filter "{folder / "allowed"}"\nFilterDefaultDeny Yes\n'
    )
    with subprocess.Popen([program, "-d", "-c", folder / "conf"]) as process:
        try:
            eventually(lambda: _listens(port))
            yield SimpleNamespace(url=f"http://{USER}:{quote(PASSWORD)}@127.0.0.1:{port}", port=port, log=log.read_text)
        finally:
            process.kill()
