import pytest

from tests.support.inbox import front_desk, refund_desk
from tests.support.members import new_member


@pytest.fixture(scope="session")
def colleague(server):
    return new_member(server, "agent")


@pytest.fixture
def handed_over(admin):
    run = admin.run(admin.publish(front_desk()), "A person, please.")
    yield run
    admin.http.post(f"/conversations/{run['conversation_id']}/hand-back")


@pytest.fixture
def awaiting_approval(admin, backend):
    run = admin.run(admin.publish(refund_desk(backend)), "X7")
    yield run
    admin.cancel(run)
