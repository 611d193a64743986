"""What the provider's claims say about an account."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from callboard.accounts.sso.config import Config
from tools.base.errors import Refusal
from tools.base.phrases import t

LONGEST_SUBJECT = 255  # by OpenID Connect Core, section 2


@dataclass(frozen=True)
class Account:
    issuer: str
    subject: str
    email: str  # only a name to show, as a provider may let people choose it, or give it to someone else later
    is_email_doubted: bool
    groups: frozenset[str]


def lacks_something(config: Config, claims: Mapping[str, Any]) -> bool:
    return "email" not in claims or any(_find(claims, name) is None for name in config.groups_claims)


def of_claims(config: Config, claims: Mapping[str, Any]) -> Account:
    subject = claims["sub"]
    if not isinstance(subject, str) or not 0 < len(subject) <= LONGEST_SUBJECT or not subject.isprintable():
        raise Refusal(t("The provider's answer was refused: {cause}", cause="sub"))
    groups: set[str] = set()
    for name in config.groups_claims:
        found = _find(claims, name)
        if found is None and _find(claims, f"_claim_names.{name}"):  # as Entra ID does for more than 200 groups
            raise Refusal(
                t("You are in too many groups for the provider to list. Ask its admin to send only Callboard's groups.")
            )
        groups.update(each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str))
    email = claims.get("email") or claims.get("preferred_username")
    is_doubted = claims.get("email_verified") in (False, "false")
    return Account(config.issuer, subject, email if isinstance(email, str) else "", is_doubted, frozenset(groups))


def _find(claims: Mapping[str, Any], name: str) -> Any:
    """A claim's own name may hold dots, as a URL does. Otherwise they lead into objects."""
    if name in claims:
        return claims[name]
    found: Any = claims
    for part in name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    return found
