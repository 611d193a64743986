"""An importer's address may hold variables. It works with their present values, and its tools get them back."""

from dataclasses import replace

from tools import variables
from tools.base.errors import Refusal
from tools.base.phrases import t
from tools.importing.sources import Candidate
from tools.models import Variable


def filled_in(typed: str) -> str:
    values = Variable.values_of(names := variables.names_in(typed))
    if problem := variables.missing(names, values):
        raise Refusal(t("Not sent: {problem}.", problem=problem))
    try:
        return variables.filled_in(typed, values)
    except ValueError as error:
        raise Refusal(t("Not sent: {problem}.", problem=variables.unusable(names, error))) from None


def as_typed(address: str, typed: dict[str, str]) -> str:
    """`typed` has, for each address that the importer worked with, what was typed for it."""
    for real, written in typed.items():
        if real and variables.names_in(written) and f"{address}/".startswith((f"{real}/", f"{real}?")):
            return written + address.removeprefix(real)
    return address


def put_back(candidates: list[Candidate], typed: dict[str, str]) -> list[Candidate]:
    def with_variables(candidate: Candidate) -> Candidate:
        if not (tool := candidate.tool):
            return candidate
        config = tool["config"]
        addresses = {name: as_typed(config[name], typed) for name in ("url", "token_url") if config.get(name)}
        return replace(candidate, tool=tool | {"config": config | addresses})

    return list(map(with_variables, candidates))
