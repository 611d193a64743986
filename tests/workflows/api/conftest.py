from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from tests.support.sockets import Visitor, forget_rates


@pytest.fixture
def visit(server):
    def open_socket(slug, origin=server.url, **hello):
        address = f"ws://127.0.0.1:{server.port}/ws/chat/{slug}"
        return Visitor(sockets.enter_context(connect(address, origin=origin, proxy=None)), **hello)

    with ExitStack() as sockets:
        yield open_socket
    forget_rates()
