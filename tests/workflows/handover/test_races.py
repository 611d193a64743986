"""Staff's first reply comes at a seeded moment of a run that streams and writes. RACES says how often."""

import os
import random
import time
from collections import Counter
from uuid import UUID

from django.utils import timezone
from websockets.sync.client import connect

from tests.support.backend import Backend, Pause, as_json, calls, chunk, says, streamed
from tests.support.bundles import assistant, refund
from tests.support.conversations import said_in
from tests.support.sockets import Visitor, forget_rates
from workflows.actions import handing_over
from workflows.actions.principals import OPERATOR
from workflows.models import Message, Step
from workflows.runtime.store import wakeups

RACES = int(os.environ.get("RACES", "8"))
ROUNDS, WORDS = 3, 4
LONGEST_STEP = 0.03  # seconds


class Gap(Pause):
    def __init__(self, chance):
        self._seconds = chance.uniform(0, LONGEST_STEP)

    def hold(self):
        time.sleep(self._seconds)


class Cue(Pause):
    """Lets the test know that the run has got this far, without holding it up."""

    def hold(self):
        self._reached.set()


class Racer(Backend):
    """A model that streams a few words before each of its writes, and notes when each message begins."""

    def prepare(self, chance):
        """Returns the cue for staff, at one of the run's words or writes."""
        self.chance, self.began, self.shop_requests = chance, {}, []
        self.cue, self.cue_at = Cue(), (chance.randint(0, ROUNDS), chance.randint(0, WORDS))
        return self.cue

    def respond(self, request):
        if request.path == "/refund":
            self.shop_requests.append(request)
            Gap(self.chance).hold()
            return as_json({})
        number = sum(message["role"] == "tool" for message in request.json["messages"])
        self.began[f"M{number}"] = timezone.now()
        parts = [[Gap(self.chance), chunk(content=f"M{number} ")] for _ in range(WORDS)] + [[]]
        if number == self.cue_at[0]:
            parts[self.cue_at[1]].append(self.cue)
        ending = says() if number == ROUNDS else calls(("refund", {"order": f"X{number}", "amount": 1}))
        return streamed(*(part for each in parts for part in each), *ending.parts)


def test_after_staffs_first_reply_the_assistant_begins_no_message_and_no_write(admin, server, monkeypatch):
    send, endings = wakeups.send_on_commit, Counter()
    with Racer() as racer:
        slug = admin.publish(assistant(racer, refund(racer, confirm=False), public=True))
        for seed in range(RACES):
            chance, lost = random.Random(seed), wakeups.STOP if seed % 2 else None
            monkeypatch.setattr(wakeups, "send_on_commit", lambda to, about, lost=lost: to == lost or send(to, about))
            forget_rates()
            with connect(f"{server.url.replace('http', 'ws')}/ws/chat/{slug}", proxy=None) as socket:
                endings[race(admin, racer, Visitor(socket), chance, seed)] += 1
    print("Races by the run's status and its writes:", sorted(endings.items()))


def race(admin, racer, visitor, chance, seed):
    cue, delay = racer.prepare(chance), chance.uniform(0, LONGEST_STEP)
    accepted = visitor.send()
    run = {"id": accepted["run"]["id"], "conversation_id": accepted["conversation_id"]}
    cue.reached()
    time.sleep(delay)
    handing_over.say(OPERATOR, UUID(run["conversation_id"]), "Staff here.")
    run = admin.at_rest(run)

    replied_at = Message.objects.filter(conversation=run["conversation_id"], author="staff").last().created_at
    writes = [step for step in Step.objects.filter(run=run["id"], kind="tool") if step.was_sent]
    assert all(step.started_at < replied_at for step in writes), seed
    assert len(racer.shop_requests) == len(writes) == len(run["writes"]), seed
    *before, last = said_in(admin, run)
    kept = [text for author, text in before if author == "assistant"]
    assert (last, run["answer"]) == (("staff", "Staff here."), "\n\n".join(kept)), seed
    assert all(racer.began[text.split()[0]] < replied_at for text in kept), seed

    def has_heard(words):
        return any(words in str(each) for each in visitor.heard)

    while not has_heard("Staff here.") or not (has_heard("run.finished") or accepted["run"]["status"] == "succeeded"):
        visitor.hear()
    staffs = next(number for number, each in enumerate(visitor.heard) if "Staff here." in str(each))
    assert not [each for each in visitor.heard[staffs:] if each.get("event", {}).get("type") == "text.delta"], seed
    return run["status"], len(writes)
