"""The CALLBOARD_SSO_ variables. The settings import this module, so it may not import a model."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

PREFIX = "CALLBOARD_SSO_"
EVERYONE = "*"
RANKED_ROLES = ("viewer", "agent", "builder", "admin")  # someone whose groups give several gets the last of them
MOST_HOURS = 24 * 14  # how long a session that began with a password lasts

_NAMES = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "GROUPS", "GROUPS_CLAIM", "SCOPES", "NAME", "HOURS")


@dataclass(frozen=True)
class Access:
    role: str
    slugs: frozenset[str] | None = None  # the only workflows that it applies to, or None for all of them


@dataclass(frozen=True)
class Config:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    groups: tuple[tuple[str, Access], ...]
    groups_claims: tuple[str, ...]
    scopes: str
    name: str
    hours: int

    def access_for(self, groups: Collection[str]) -> Access | None:
        """The highest role of these groups. A lower role's workflows are left out, or they would get it too."""
        given = [access for group, access in self.groups if group == EVERYONE or group in groups]
        if not given:
            return None
        role = max((each.role for each in given), key=RANKED_ROLES.index)
        limits = [each.slugs for each in given if each.role == role]
        return Access(role, None if None in limits else frozenset().union(*filter(None, limits)))


def is_protected(url: str) -> bool:
    """Whether nobody on the network can read or change what goes to this address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_loopback = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(parts.hostname) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback))


def read(environment: Mapping[str, str]) -> Config | None:
    given = {
        name.removeprefix(PREFIX): value.strip()
        for name, value in environment.items()
        if name.startswith(PREFIX) and value.strip()
    }
    if not given:
        return None
    if unknown := sorted(given.keys() - _NAMES):
        raise ImproperlyConfigured(f"There is no {PREFIX}{unknown[0]}. The name must end in: {', '.join(_NAMES)}.")
    if missing := [PREFIX + name for name in ("ISSUER", "CLIENT_ID", "GROUPS") if name not in given]:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    if not is_protected(issuer := given["ISSUER"]) or "/.well-known/" in issuer:
        raise ImproperlyConfigured(f"{PREFIX}ISSUER must begin with https://, and end before /.well-known/.")
    hours = given.get("HOURS", "12")
    if not hours.isdecimal() or not 1 <= int(hours) <= MOST_HOURS:
        raise ImproperlyConfigured(f"{PREFIX}HOURS must be a whole number from 1 to {MOST_HOURS}.")
    return Config(
        issuer=issuer,
        client_id=given["CLIENT_ID"],
        client_secret=given.get("CLIENT_SECRET", ""),
        groups=tuple(_entry(each) for each in re.split("[;\n]", given["GROUPS"]) if each.strip()),
        groups_claims=tuple(given.get("GROUPS_CLAIM", "groups").split()),
        scopes=" ".join(dict.fromkeys(["openid", *given.get("SCOPES", "email profile").replace(",", " ").split()])),
        name=given.get("NAME", ""),
        hours=int(hours),
    )


def _entry(text: str) -> tuple[str, Access]:
    group, _, access = text.rpartition("=")  # a directory's group, such as cn=support,dc=example, has = in its name
    role, is_limited, listed = (each.strip() for each in access.partition(":"))
    slugs = frozenset(listed.replace(",", " ").split())
    # With a comma in place of a semicolon, `a=viewer, b=admin` would pass for one oddly named group.
    lacks_a_semicolon = re.search(rf"=\s*({'|'.join(RANKED_ROLES)})(:|,[^=]*$)", group)
    if not group.strip() or role not in RANKED_ROLES or (is_limited and not slugs) or lacks_a_semicolon:
        raise ImproperlyConfigured(
            f"{PREFIX}GROUPS has {text.strip()!r}. Write GROUP=ROLE or GROUP=ROLE:SLUG,SLUG, with ; between entries. "
            f"The roles are {', '.join(RANKED_ROLES)}."
        )
    if slugs and role == "admin":
        raise ImproperlyConfigured(f"{PREFIX}GROUPS has {text.strip()!r}, but an admin cannot be limited to workflows.")
    return group.strip(), Access(role, slugs or None)
