"""A run for tests that take a worker's part themselves."""

from contextlib import contextmanager

from tests.support.bundles import node, workflow
from workflows.models import Run


@contextmanager
def as_if_running(admin):
    """A run with no steps whose row says that it is running, though no worker plays it."""
    ended = admin.run(admin.publish(workflow(node("done", "end", output=1))))
    row = Run.objects.filter(id=ended["id"])
    row.update(status="running")
    try:
        yield row.select_related("conversation").get()
    finally:
        row.update(status="succeeded", due_at=None)
