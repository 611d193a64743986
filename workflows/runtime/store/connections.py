"""The stored side of OAuth connections: whose they are, and their encrypted records."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta

from cryptography.fernet import InvalidToken
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from tools import secrets, users
from tools.base.values import Json, fingerprint
from tools.connections.service import Service, Standing
from workflows.models import Conversation, OAuthRecord, Release, Run
from workflows.runtime.store import database


@dataclass(frozen=True)
class Holder:
    """Whose connection it is. A user belongs to one workflow, as two workflows may know different people by one id."""

    workflow_id: int | None = None
    user_id: str = ""
    tester: int | None = None  # a person of the builder, whose tests use their own account whichever user they play

    @property
    def digest(self) -> str:
        return fingerprint(asdict(self))

    def records(self) -> QuerySet[OAuthRecord]:
        return OAuthRecord.objects.filter(**asdict(self))


EVERYONE = Holder()


def has_a_holder(run: Run) -> bool:
    """Whether there is a signed-in user. A test case may name one, but its conversation has none."""
    return users.belongs_to("signed_in", {"id": run.conversation.user_id})


def holder_in(run: Run) -> Holder | None:
    """Whose own account the run's calls use."""
    if not has_a_holder(run):
        return None
    if tester := run.conversation.tester:
        return Holder(tester=tester)
    return Holder(Release.objects.values_list("workflow", flat=True).get(id=run.release_id), run.conversation.user_id)


def holder_of(record: OAuthRecord) -> Holder:
    return Holder(record.workflow_id, record.user_id, record.tester)


def connections() -> QuerySet[OAuthRecord]:
    """The records that hold somebody's tokens."""
    return OAuthRecord.objects.filter(scopes__isnull=False)


def of_user(user_id: str, slug: str = "") -> QuerySet[OAuthRecord]:
    """All their records, in one workflow or in every one."""
    theirs = OAuthRecord.objects.filter(user_id=user_id, workflow__isnull=False)
    return theirs.filter(workflow__slug=slug) if slug else theirs


def read(key: str) -> str | None:
    return _opened(_current(key))


def _current(key: str) -> OAuthRecord | None:
    return OAuthRecord.objects.filter(key=key).only("ciphertext", "expires_at").first()


def _opened(record: OAuthRecord | None) -> str | None:
    """A value that no key can read counts as missing, so its holder is asked to connect again."""
    if record and not (record.expires_at and record.expires_at <= timezone.now()):
        with suppress(InvalidToken):
            return secrets.decrypt(record.ciphertext)
    return None


class Records:
    """What `tools.connections.service.Records` describes, in SQL."""

    def __init__(self, holder: Holder, service: Service) -> None:
        self.holder = holder.digest
        self._holder, self._service = holder, service

    async def get(self, key: str) -> str | None:
        return await database.run(read, key)

    async def replace(
        self, key: str, expected: str | None, value: str | None, seconds: int | None, standing: Standing | None
    ) -> bool:
        return await database.run(self.replace_now, key, expected, value, seconds, standing)

    def replace_now(
        self, key: str, expected: str | None, value: str | None, seconds: int | None, standing: Standing | None = None
    ) -> bool:
        """Of two workers that read the same value, the condition on its ciphertext lets only one write."""
        record = _current(key)
        if _opened(record) != expected:
            return False
        unchanged = OAuthRecord.objects.filter(key=key, ciphertext=record.ciphertext if record else "")
        if value is None:
            return unchanged.delete()[0] > 0
        until = standing and standing.good_until
        fields: dict[str, Json] = {
            "ciphertext": secrets.encrypt(value),
            "expires_at": timezone.now() + timedelta(seconds=seconds) if seconds else None,
            "service": self._service.model_dump(exclude_defaults=True),
            "scopes": standing.scopes if standing else None,
            "good_until": datetime.fromtimestamp(min(until, _YEAR_9000), UTC) if until else None,
        }
        if record:
            return unchanged.update(**fields) > 0
        with suppress(IntegrityError), transaction.atomic():
            OAuthRecord.objects.create(key=key, service_key=self._service.key, **asdict(self._holder), **fields)
            return True
        return False


_YEAR_9000 = datetime(9000, 1, 1, tzinfo=UTC).timestamp()  # a provider may say that a token lasts beyond any date


def take_out(records: QuerySet[OAuthRecord]) -> list[dict[str, Json]]:
    """Deletes the records. Returns what a worker needs to ask the providers to revoke the tokens among them."""
    held = [
        {"service": each.service, "holder": asdict(holder_of(each)), "value": value}
        for each in records.filter(scopes__isnull=False)
        if (value := _opened(each))
    ]
    records.delete()
    return held


def forget_expired() -> None:
    OAuthRecord.objects.filter(expires_at__lte=timezone.now()).delete()


def forget_older_than(cutoff: datetime) -> None:
    """Deletes the old connections of users who have no conversation with the workflow any more."""
    theirs = Conversation.objects.filter(user_id=OuterRef("user_id"), release__workflow=OuterRef("workflow"))
    OAuthRecord.objects.filter(~Exists(theirs), ~Q(workflow=None), connected_at__lt=cutoff).delete()


def encrypt_again() -> None:
    """Moves the records to the current key. One that a worker writes meanwhile is under that key already."""
    stored: Iterable[tuple[str, str]] = list(OAuthRecord.objects.values_list("key", "ciphertext"))
    for key, sealed in stored:
        with suppress(InvalidToken):
            renewed = secrets.encrypt(secrets.decrypt(sealed))
            OAuthRecord.objects.filter(key=key, ciphertext=sealed).update(ciphertext=renewed)
