"""The secrets as one call sees them: handed out only for their own origins, and blanked out of what comes back."""

import asyncio
import html
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from tools.base.errors import Unavailable
from tools.base.phrases import Phrase, edited, t
from tools.base.values import Json, as_text, dump

BLANK = "[secret]"

# Shorter secrets occur in ordinary text by chance, so they are blanked only as whole words, and only from the
# calls that sent them.
MIN_DISTINCTIVE = 8


@dataclass
class Keyring:
    values: dict[str, str] = field(default_factory=dict, repr=False)
    origins: dict[str, list[str]] = field(default_factory=dict)
    # The value that a secret had before it moved to a new origin, by the secret's name and the old origin.
    former: dict[tuple[str, str], str] = field(default_factory=dict, repr=False)
    unreadable: set[str] = field(default_factory=set)
    revealed: dict[str, str] = field(default_factory=dict, repr=False)
    derived: set[str] = field(default_factory=set, repr=False)  # credentials made or fetched with a secret
    others: set[str] = field(default_factory=set, repr=False)  # values that are not sent, but are blanked

    def reveal(self, names: Iterable[str], origin: str) -> dict[str, str]:
        for name in names:
            if name in self.unreadable:
                raise Unavailable(
                    t("The secret {name} was stored under another CALLBOARD_SECRET_KEY and cannot be read.", name=name)
                )
            if name not in self.values:
                raise Unavailable(
                    t(
                        "The secret {name} is not set. An admin sets it under Secrets, or with `callboard secret set`.",
                        name=name,
                    )
                )
            if origin not in self.origins[name]:
                raise Unavailable(
                    t(
                        "The secret {name} may not be sent to {origin}. An admin can allow that under Secrets.",
                        name=name,
                        origin=origin,
                    )
                )
            self.revealed[name] = self.former.get((name, origin), self.values[name])
        return dict(self.revealed)

    def reveal_for(self, destinations: Mapping[str, Iterable[str]]) -> dict[str, str]:
        """The secrets that are named, if each may go to all of its origins."""
        for name, origins in destinations.items():
            for origin in sorted(origins):
                self.reveal([name], origin)
        return dict(self.revealed)

    def redact(self, value: Json) -> Json:
        if isinstance(value, Phrase):
            return edited(value, self.redact)
        echoed = self._echoed_in(value)
        return _blanked(value, echoed) if echoed else value

    async def redacted(self, value: Json) -> Json:
        """Like `redact`, for a result that may be large. Finding a secret is quick, but blanking it needs a thread."""
        echoed = self._echoed_in(value)
        return await asyncio.to_thread(_blanked, value, echoed) if echoed else value

    def is_in(self, data: bytes) -> bool:
        """Whether a file holds a secret. A short one is not looked for, as any large file holds it by chance."""
        secrets = (
            text for text in {*self.values.values(), *self.others, *self.derived} if len(text) >= MIN_DISTINCTIVE
        )
        return any(spelling.encode() in data for text in secrets for spelling in spellings(text))

    def _echoed_in(self, value: Json) -> re.Pattern[str] | None:
        """A pattern for the secrets that the value may hold."""
        known = {*self.values.values(), *self.others}
        secrets = {*self.revealed.values(), *(text for text in known if len(text) >= MIN_DISTINCTIVE)}
        if not secrets and not self.derived:
            return None
        whole = dump(value)
        found = {
            spelling: re.escape(spelling) if len(text) >= MIN_DISTINCTIVE else _as_a_word(spelling)
            for text in filter(None, (*secrets, *self.derived))
            for spelling in spellings(text)
            if dump(spelling)[1:-1] in whole
        }
        return re.compile("|".join(found[each] for each in sorted(found, key=len, reverse=True))) if found else None


def _as_a_word(spelling: str) -> str:
    """A pattern for a short secret as a whole word, so that 1001 matches neither A1001 nor 1001.50."""
    begins = r"(?:(?<![A-Za-z0-9])(?<![0-9]\.)|(?<=%[0-9A-F]{2})|(?<=\\[nrt]))"
    return rf"{begins}{re.escape(spelling)}(?![A-Za-z0-9]|\.[0-9])"


def spellings(secret: str) -> set[str]:
    """The secret as it is, and as it is written in a URL, in JSON or in XML."""
    in_json = {json.dumps(secret, ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
    in_urls = {quote(secret), quote(secret, safe=""), quote_plus(secret)}
    in_json |= {each.replace("/", r"\/") for each in in_json}
    in_xml = {html.escape(secret).replace("&#x27;", apostrophe) for apostrophe in ("'", "&#x27;", "&#39;", "&apos;")}
    return {secret, secret.strip() or secret, *in_urls, *in_json, *in_xml, html.escape(secret, quote=False)}


def _blanked(value: Json, secrets: re.Pattern[str]) -> Json:
    match value:
        case str():
            return secrets.sub(BLANK, value)
        case list():
            return [_blanked(each, secrets) for each in value]
        case dict():
            return {_blanked(key, secrets): _blanked(each, secrets) for key, each in value.items()}
    return BLANK if secrets.fullmatch(as_text(value)) else value
