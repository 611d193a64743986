"""A conversation's working history, kept in Redis and rebuilt from SQL when it is missing or stale.

It is a hash with a field for each run's number, which holds that run's messages and the variables that it set.
"""

from collections import defaultdict
from contextlib import suppress
from operator import itemgetter

from redis import RedisError

from tools.base.values import Json, dump, load
from workflows.engine.history import Turn, turns_of
from workflows.models import Conversation, Run
from workflows.runtime.store import database, messages, redis

KEEP_SECONDS = 300  # counted from the latest turn; a message after that has the session rebuilt
NO_RUN = 0  # the field of the messages that belong to no run

# A turn is added only to a session that holds every earlier change.
_ADD_TURN = """
if tonumber(redis.call('HGET', KEYS[1], 'revision') or 0) == ARGV[1] - 1 then
  redis.call('HSET', KEYS[1], 'revision', ARGV[1], ARGV[2], ARGV[3])
  redis.call('EXPIRE', KEYS[1], ARGV[4])
end
"""


def _key(conversation: Conversation) -> str:
    return f"callboard:session:{conversation.id}"


def forget(*conversations: Conversation) -> None:
    if conversations:
        redis.blocking_client().delete(*map(_key, conversations))


async def before(run: Run) -> tuple[list[Turn], dict[str, Json]]:
    """The turns before the run's own, and the variables that their runs set."""
    if run.number == 1:
        return [], {}
    session: dict[str, str] = {}
    with suppress(RedisError):
        session = await redis.client().hgetall(_key(run.conversation))  # type: ignore[assignment]
    if session.pop("revision", "0") != str(run.conversation.revision):
        session = await _rebuild(run.conversation)
    earlier = [load(session[number]) for number in sorted(session, key=int) if int(number) < run.number]
    placed = sorted((each for field in earlier for each in field["messages"]), key=itemgetter(0, 1))
    variables = {name: value for field in earlier for name, value in (field["variables"] or {}).items()}
    return turns_of([message for turn, _, message in placed if turn < run.number]), variables


async def _rebuild(conversation: Conversation) -> dict[str, str]:
    session = await database.patiently(_read, conversation)
    with suppress(RedisError):
        async with redis.client().pipeline() as commands:
            key = _key(conversation)
            commands.delete(key)
            commands.hset(key, mapping={**session, "revision": conversation.revision})  # type: ignore[dict-item]
            commands.expire(key, KEEP_SECONDS)
            await commands.execute()
    return session


def _read(conversation: Conversation) -> dict[str, str]:
    fields: defaultdict[int, dict[str, Json]] = defaultdict(lambda: {"messages": [], "variables": None})
    for message, (number, *place) in messages.for_models(
        conversation.messages.all(), "run__number", "turn", "revision"
    ):
        fields[number or NO_RUN]["messages"].append([*place, message])
    for number, variables in conversation.runs.filter(variables__isnull=False).values_list("number", "variables"):
        fields[number]["variables"] = variables
    return {str(number): dump(field) for number, field in fields.items()}


def adding_turn(run: Run, turn: Turn) -> list[redis.Command]:
    if "place" in run.transcript:  # some of it stands in later turns, so the next run rebuilds the session
        return []
    conversation = run.conversation
    placed = [[run.number, 0, message] for message in turn if message["seen_by"] != "user"]
    field = dump({"messages": placed, "variables": run.variables})
    return [("EVAL", _ADD_TURN, 1, _key(conversation), conversation.revision, run.number, field, KEEP_SECONDS)]
