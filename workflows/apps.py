from importlib import import_module

from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "workflows"

    def ready(self) -> None:
        import_module("workflows.nodes")
        import_module("workflows.runtime.store.handovers")  # listens for runs that hand over
        import_module("workflows.monitoring.recording")  # listens for runs that end
        import_module("workflows.evaluation.unanswered")  # likewise
        import_module("workflows.notifications.outbox")  # the same, and for those that ask staff
        import_module("workflows.inbox.watching")  # all of these, to tell the open Inboxes
