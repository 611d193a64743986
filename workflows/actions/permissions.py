"""The named permissions, and which role has which. Code that guards an action asks for a permission, never a role."""

from enum import Enum, auto


class Permission(Enum):
    SIGN_IN = auto()  # see one's own login, and change one's own password
    RUN = auto()  # start runs of live workflows, and follow, answer and cancel one's own
    VIEW_WORKFLOWS = auto()  # drafts, releases, test sets, the tools' names and parameters, and the dashboard
    VIEW_RUNS = auto()  # any run, with its trace and its review
    BUILD = auto()  # edit drafts and test sets, and review runs
    TEST = auto()  # run drafts and test sets, and answer and cancel one's own tests
    PUBLISH = auto()  # decide which release serves users
    DECIDE = auto()  # work in the Inbox: give staff's approvals, settle unknown outcomes, and answer hand-overs
    MANAGE_RUNS = auto()  # cancel, resume or run again any run, and see and lift marks
    MANAGE_TOOLS = auto()  # edit, try and switch off tools and models, and see where they send their calls
    MANAGE_SECRETS = auto()
    MANAGE_ACCESS = auto()  # people, invitations and API keys
    MANAGE_DATA = auto()  # retention, and exporting, erasing or deleting real users' conversations
    VIEW_AUDIT_LOG = auto()
    VIEW_METRICS = auto()


EVERYTHING = frozenset(Permission)

_VIEWER = frozenset({Permission.SIGN_IN, Permission.VIEW_WORKFLOWS, Permission.VIEW_RUNS})

OF_PEOPLE = {
    "agent": frozenset({Permission.SIGN_IN, Permission.DECIDE}),
    "viewer": _VIEWER,
    "builder": _VIEWER | {Permission.BUILD, Permission.TEST, Permission.PUBLISH},
    "admin": EVERYTHING,
}
OF_KEYS = {
    "runner": frozenset({Permission.RUN}),
    "monitor": frozenset({Permission.VIEW_METRICS}),
    "admin": EVERYTHING,
}
OF_VISITORS = frozenset({Permission.RUN})
