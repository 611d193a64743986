"""A workflow's tokens for the day, counted in SQL with the model call that spent them. The day is UTC's."""

from django.db.models import F
from django.utils import timezone

from tools.values import Json, dump
from workflows.engine.contract import Exchange
from workflows.llm.prompt import tokens_of
from workflows.models import DailyTokens

SPENT = "This workflow has used up its token budget for today."
CHARACTERS_A_TOKEN = 4


def is_spent(slug: str, budget: int) -> bool:
    return DailyTokens.objects.filter(slug=slug, day=timezone.now().date(), tokens__gte=budget).exists()


def charge(slug: str, exchange: Exchange, result: Json) -> None:
    """A provider that reports no usage, or a reply that was stopped halfway, is charged by an estimate."""
    reply, fault = (result or {}).get("reply"), (result or {}).get("fault")
    if fault and ("(HTTP " in fault["message"] or not exchange.raw):
        return
    written = len(dump([reply["text"], reply["calls"], reply["reasoning"]])) if reply else 0
    guess = (len(dump(exchange.request)) + written) // CHARACTERS_A_TOKEN + (0 if reply else exchange.raw.count("\n"))
    today = DailyTokens.objects.get_or_create(slug=slug, day=timezone.now().date())[0]
    DailyTokens.objects.filter(id=today.id).update(tokens=F("tokens") + ((reply and tokens_of(reply)) or guess))
