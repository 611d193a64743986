"""What the handoff node and the built-in tool have in common."""

from datetime import timedelta

from tools.base import languages
from tools.base.phrases import t, translated
from workflows.engine.contract import RunContext
from workflows.engine.history import said
from workflows.engine.steps import StepKind

LONGEST_SILENCE = timedelta(hours=24)  # of staff, after which a conversation returns to the assistant
MAX_REASON = 2000

NOBODY_CAME = t("Sorry, nobody from our team is free just now. Please try again later.")


async def say_that_nobody_came(context: RunContext) -> str:
    async def write() -> str:
        return str(translated(NOBODY_CAME, languages.of_user(context.scope["user"])))

    text: str = await context.step("nobody", StepKind.REPLY, write)
    context.say("nobody", text)
    context.remember(said("assistant", text))
    return text
