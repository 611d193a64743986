"""The keys in an export. They become secrets, and are kept out of the bundle and the report."""

import re

from tools import credentials
from tools.base.values import Json, as_text, map_strings
from tools.keyring import BLANK
from workflows.dify import naming
from workflows.dify.export import Variable

MOST_IN_A_TEXT = 100  # each is looked for in the whole text, and one with more is left out
SHORTEST = 8  # a shorter value is too likely to be an ordinary word as well

# A name and the text that is given to it, in code, in JSON or in a URL.
_ASSIGNED = re.compile(
    r"""(?<![\w-])([\w-]{1,60})(["']?\]?\s{0,9}[:=]\s{0,9}[bf]?["'`]|=)((?:Bearer )?[^\s"'`&{}(),]+)"""
)
_WELL_KNOWN = re.compile(r"\b(?:sk|app|dataset)-[\w-]{20,}|(?<=Bearer )[\w.~+/=-]{16,}", re.ASCII)


def is_secret(variable: Variable) -> bool:
    """Authors often keep a key in a plain variable."""
    value = variable.value
    is_long_text = isinstance(value, str) and len(value) >= SHORTEST and "://" not in value
    return variable.value_type == "secret" or (is_long_text and credentials.is_one(variable.name, value))


def typed_into(text: str) -> list[str]:
    """What looks like a key in code or other free text."""
    assigned = (
        value.removeprefix("Bearer ")
        for name, sign, value in _ASSIGNED.findall(text)
        if credentials.is_one(name, value) and (sign != "=" or credentials.TOKEN_LIKE.search(value))
    )
    found = (*assigned, *_WELL_KNOWN.findall(text), *credentials.webhook_tokens(text))
    return sorted({each for each in found if len(each) >= SHORTEST}, key=lambda each: (-len(each), each))


def blanked(written: Json) -> Json:
    def blank(text: str) -> str:
        if len(found := typed_into(text)) > MOST_IN_A_TEXT:
            return BLANK
        for key in found:
            text = text.replace(key, BLANK)
        return text

    if isinstance(written, dict):
        return {name: BLANK if credentials.is_one(name, each) else blanked(each) for name, each in written.items()}
    if isinstance(written, list):
        return [*map(blanked, written)]
    return blank(written) if isinstance(written, str) else written


class Keys:
    def __init__(self, slug: str) -> None:
        self._prefix = slug  # two apps often call their keys the same
        self.values: dict[str, str] = {}  # by the secret's name. Empty where the export was made without them.
        self.places: dict[str, str] = {}  # for each secret, where in the export it is

    def add(self, name: str, value: Json, place: str) -> str:
        """Returns the secret's name."""
        value = as_text(value or "")
        if known := next((each for each, held in self.values.items() if value and held == value), None):
            return known
        stem = re.sub("[^A-Z0-9]+", "_", f"{self._prefix}_{name}".upper())[:120].strip("_")
        stem = f"_{stem}" if stem[0].isdigit() else stem
        secret = naming.unused(stem, self.values)
        self.values[secret], self.places[secret] = value, place
        return secret

    def taken_out_of(self, request: dict[str, Json], place: str) -> dict[str, Json]:
        """An HTTP tool's config, with references in place of the keys that were typed into it."""
        config, found = credentials.take_out(request, self.values)
        names = {name: self.add(name, value, place) for name, value in found.items()}
        renamed: dict[str, Json] = map_strings(
            config, lambda text: re.sub(r"(?<=\{\{ secrets\.)\w+", lambda old: names.get(old[0], old[0]), text)
        )
        if len(in_the_body := typed_into(renamed.get("text", ""))) > MOST_IN_A_TEXT:
            raise ValueError
        for key in in_the_body:
            renamed["text"] = renamed["text"].replace(key, reference_to(self.add("key", key, place)))
        return renamed

    def replaced_in(self, written: Json, *, by_references: bool = False) -> Json:
        """Authors paste a key into notes and prompts too."""
        names = {value: name for name, value in self.values.items() if len(value) >= SHORTEST}
        names = {value: name for value, name in names.items() if len(value) >= 16 or re.search(r"\d", value)}
        pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)")
        return map_strings(
            written, lambda text: pattern.sub(lambda key: reference_to(names[key[0]]) if by_references else BLANK, text)
        )


def reference_to(secret: str) -> str:
    return f"{{{{ secrets.{secret} }}}}"
