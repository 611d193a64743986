"""An end user's own credentials, such as `user.token`. Tools need them, but staff must not be able to read them.

A run's `user` is stored with a blank in their place. The whole user is stored beside it, encrypted, for as long as the
run may still make a call.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from cryptography.fernet import InvalidToken

from tools import credentials, secrets
from tools.base import stored_phrases
from tools.base.phrases import Phrase, edited
from tools.base.values import Json, dump, fingerprint, parse, strings
from tools.keyring import BLANK, MIN_DISTINCTIVE, spellings
from tools.templating import template_source
from workflows.engine.plan import Plan
from workflows.models import Run

_NEVER_SECRET = {"id", "timezone", "language"}

Path = tuple[str | int, ...]


def seal(user: dict[str, Json], plan: Plan) -> tuple[dict[str, Json], str]:
    """Returns the user with credentials blanked (`Run.user`), and the whole user encrypted (`Run.user_tokens`)."""
    if user.keys() <= _NEVER_SECRET:
        return user, ""
    shown = blanked(user, plan)
    return shown, "" if shown == user else secrets.encrypt(dump(user))


def blanked(user: dict[str, Json], plan: Plan) -> dict[str, Json]:
    """The user with each credential replaced by a blank.

    A field is a credential if it is named like one, or if a tool sends it where a credential goes.
    """
    sent = set(_paths_sent_as_credentials(plan))

    def blank(value: Json, path: Path) -> Json:
        if isinstance(value, dict):
            return {name: blank(each, (*path, name)) for name, each in value.items()}
        if isinstance(value, list):
            return [blank(each, (*path, index)) for index, each in enumerate(value)]
        is_sent_as_one = path in sent and isinstance(value, str) and len(value) >= MIN_DISTINCTIVE and "@" not in value
        names = (name.removesuffix("s") if name.endswith(("tokens", "keys")) else name for name in map(str, path))
        return BLANK if is_sent_as_one or any(credentials.is_one(name, value) for name in names) else value

    return {name: value if name in _NEVER_SECRET else blank(value, (name,)) for name, value in user.items()}


def _paths_sent_as_credentials(plan: Plan) -> Iterator[Path]:
    for tool in plan.tools.values():
        for template in _credential_templates(tool.config, "", in_header=False):
            yield from (tuple(path[1:]) for path in template_source.paths(template) if path[0] == "user")
    for inner in plan.workflows.values():
        yield from _paths_sent_as_credentials(inner)


def _credential_templates(value: Json, name: str, *, in_header: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _credential_templates(each, key, in_header=in_header or name == "headers")
    elif isinstance(value, str) and "user" in value:
        pairs = re.findall(r"[?&]([\w.-]+)=([^&#]+)", value) if name == "url" else [(name, value)]
        yield from (text for key, text in pairs if credentials.is_one(key, text, in_header=in_header))


def hidden(user: Json, like: Json) -> Json:
    """The user with blanks wherever a stored one has them."""
    if isinstance(user, dict) and isinstance(like, dict):
        return {name: hidden(value, like.get(name)) for name, value in user.items()}
    if isinstance(user, list) and isinstance(like, list) and len(user) == len(like):
        return list(map(hidden, user, like))
    return BLANK if like == BLANK else user


def encrypt_again() -> None:
    """Moves the sealed users to the current key, so that waiting and failed runs can go on once the old key is gone."""
    for run_id, sealed in list(Run.objects.exclude(user_tokens="").values_list("id", "user_tokens")):
        with suppress(InvalidToken):
            renewed = secrets.encrypt(secrets.decrypt(sealed))
            Run.objects.filter(id=run_id, user_tokens=sealed).update(user_tokens=renewed)


class UserTokens:
    """A run's user with their credentials decrypted, and the means to keep those out of what is stored."""

    def __init__(self, run: Run) -> None:
        # Without the sealed copy, as in a test that is made from a real run, a credential is a missing field.
        self.user: dict[str, Json] = _replaced(run.user, {BLANK: ""})
        if run.user_tokens:
            with suppress(InvalidToken):
                self.user = parse(secrets.decrypt(run.user_tokens))
        self.values = _tokens_in(self.user, run.user) if run.user_tokens else set()
        self._stand_ins = _stand_ins(run.id, self.values)

    def concealed(self, value: Json) -> Json:
        """Replaces each token with its stand-in before a value is stored.

        A node may have copied a token into a call's arguments or its own output.
        """
        return _replaced(value, self._stand_ins)

    def restored(self, value: Json) -> Json:
        return _replaced(value, {stand_in: token for token, stand_in in self._stand_ins.items()})


def _tokens_in(user: Json, shown: Json) -> set[str]:
    """The user's strings that were blanked, except short ones, which occur in ordinary text by chance."""
    return {text for text in set(strings(user)) - set(strings(shown)) if len(text) >= MIN_DISTINCTIVE}


def _stand_ins(run_id: object, tokens: Collection[str]) -> dict[str, str]:
    """Maps each token to the text that stands in for it in storage.

    Nobody who lacks a token can write its stand-in, so no other text is ever turned into the token.

    Each begins with the blank, so one that is copied into another run's arguments is refused, and never sent.
    """
    longest_first = sorted({each for token in tokens for each in spellings(token)}, key=len, reverse=True)
    return {text: f"{BLANK}#{fingerprint(str(run_id), text)[:12]}" for text in longest_first}


def _replaced(value: Json, swaps: dict[str, str]) -> Json:
    """Most values hold no token, and searching their JSON is far quicker than walking through them."""
    if not swaps:
        return value
    whole = stored_phrases.dump({"with its translations": value})
    found = {old: new for old, new in swaps.items() if dump(old)[1:-1] in whole}

    def swap(part: Json) -> Json:
        if isinstance(part, Phrase):
            return edited(part, swap)
        if isinstance(part, str):
            for old, new in found.items():
                part = part.replace(old, new)
        elif isinstance(part, list):
            return [swap(each) for each in part]
        elif isinstance(part, dict):
            return {swap(name): swap(each) for name, each in part.items()}
        return part

    return swap(value) if found else value
