"""Starting a run for a request: who may, on which release, and only once."""

import asyncio
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Unpack
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from tools.base.errors import Forbidden, NotFound, Refusal
from tools.base.parts import FilePart
from tools.base.phrases import t
from tools.base.values import clean_text, fingerprint
from tools.users import VISITOR_PREFIX
from workflows.actions import files, masking, new_runs, quotas, releases, rollout
from workflows.actions.permissions import Permission
from workflows.actions.principals import Principal
from workflows.actions.runs import RunRequest
from workflows.engine.file_settings import MAX_FILES
from workflows.engine.history import files_of
from workflows.engine.plan import Plan, inputs_misfit
from workflows.models import POLICIES, Conversation, Policy, Run, Source, Workflow
from workflows.runtime.store import backlog, database, lifecycle, plans, statements, user_tokens

IDEMPOTENCY_LIFETIME = timedelta(hours=24)
KEY_REUSED = t("This Idempotency-Key was already used for a different request. Send each new request under a new key.")


async def start(
    principal: Principal,
    slug: str,
    request: RunRequest,
    idempotency_key: str = "",
    source: Source | None = None,
    **more: Unpack[new_runs.Fields],
) -> Run:
    """Saves and queues a run. `source` and `more` are for a way in whose runs are not plain messages."""
    source = source or _source_of(principal, request)
    principal.require(Permission.TEST if POLICIES[source].is_test else Permission.RUN)
    if request.user_id.startswith(VISITOR_PREFIX) and not principal.visitor:
        raise Refusal(
            t(
                "user.id cannot begin with {prefix!r}: such ids belong to anonymous visitors.",
                prefix=VISITOR_PREFIX,
            )
        )
    idempotency = fingerprint(principal.name, idempotency_key) if idempotency_key else None
    new = _NewRun(principal, slug, request, source, idempotency, more)
    saved = await database.run(new.save, is_counted=False)
    if isinstance(saved, quotas.Allowance):
        await asyncio.to_thread(saved.spend)  # not on the database's thread, which would stall with Redis
        saved = await database.run(new.save, is_counted=True)
    assert isinstance(saved, Run)
    return saved


def _source_of(principal: Principal, request: RunRequest) -> Source:
    """A person who is signed in to the builder only ever talks to the draft."""
    if principal.person_id:
        return Source.SHADOW_TEST if request.shadow else Source.TEST
    return Source.SHADOW if request.shadow else Source.LIVE


@dataclass(frozen=True)
class _NewRun:
    principal: Principal
    slug: str
    request: RunRequest
    source: Source
    idempotency: str | None
    more: new_runs.Fields

    @property
    def policy(self) -> Policy:
        return POLICIES[self.source]

    def save(self, *, is_counted: bool) -> Run | quotas.Allowance:
        """Saves the run.

        If the message must first be counted against a rate limit, this saves nothing and returns the allowance.
        """
        if not self.principal.reaches(self.slug):
            raise Forbidden(t("This key is limited to other workflows than {slug}.", slug=clean_text(self.slug)))
        if earlier := self._already_started():
            return earlier
        try:
            return self._save(is_counted=is_counted)
        except IntegrityError:  # the same request, arriving twice at once
            if earlier := self._already_started():
                return earlier
            if self.request.conversation_key:  # another message began its conversation at the same moment
                return self._save(is_counted=is_counted)
            raise

    def _already_started(self) -> Run | None:
        run = statements.run_started_under(self.idempotency) if self.idempotency else None
        if run and run.created_at < timezone.now() - IDEMPOTENCY_LIFETIME:
            Run.objects.filter(id=run.id).update(idempotency=None)
            return None
        if run and not self._is_the_request_of(run):
            raise Refusal(KEY_REUSED)
        return run

    def _is_the_request_of(self, run: Run) -> bool:
        """Whether this request repeats the one that started `run`.

        The user's token may have been renewed between two attempts, so it is compared only if the user has no id.
        """
        request, plan = self.request, plans.of_release(run.release_id)
        if (plan.graph.slug, run.message) != (self.slug, plan.mask(request.message)):
            return False
        of_inputs = set(plan.files_among(run.inputs))
        if {part["id"] for part in run.files or []} | of_inputs != {*request.files, *of_inputs}:
            return False
        if self.principal.visitor:  # the rest comes from their sign-in and their browser, and may change on a reconnect
            return True
        if run.tokens_digest and run.tokens_digest != self._digest_of_the_user():
            return False
        user = user_tokens.hidden(request.user, like=run.user)
        is_its_conversation = request.conversation_id == (run.conversation_id if run.number > 1 else None)
        if request.conversation_key:
            is_its_conversation = request.conversation_key == run.conversation.conversation_key
        history = masking.history(plan.mask, self.more.get("history"))
        asked = fingerprint(plan.mask(request.inputs), user, self.policy.sends_writes, history)
        return is_its_conversation and asked == fingerprint(run.inputs, run.user, run.policy.sends_writes, run.history)

    def _digest_of_the_user(self) -> str:
        return salted_hmac("callboard.user", fingerprint(self.request.user), algorithm="sha256").hexdigest()

    @transaction.atomic
    def _save(self, *, is_counted: bool) -> Run | quotas.Allowance:
        workflow = releases.workflow_to_run(self.principal, self.slug)
        if self.request.conversation_key:
            named = Conversation.objects.filter(key_digest=self._key_digest(workflow)).values_list("id", flat=True)
            request = self.request.model_copy(update={"conversation_id": named.first()})
            return replace(self, request=request)._save_in(workflow, is_counted=is_counted)
        return self._save_in(workflow, is_counted=is_counted)

    def _key_digest(self, workflow: Workflow) -> str:
        """Each API key has its own names for each workflow and user, so a name never opens another's conversation."""
        return fingerprint(self.principal.name, workflow.id, self.request.user_id, self.request.conversation_key)

    def _save_in(self, workflow: Workflow, *, is_counted: bool) -> Run | quotas.Allowance:
        principal, request = self.principal, self.request
        release_id = self._release_id(workflow)
        plan = plans.of_release(release_id)
        if reason := inputs_misfit(plan.graph, request.inputs):
            raise Refusal(reason)
        fields = self.more | {"message": request.message, "inputs": request.inputs, "idempotency": self.idempotency}
        fields["address"] = quotas.address_of(principal)
        if self.policy.is_metered:
            live = plans.of_release(workflow.live_id or release_id).graph
            allowance = quotas.allowance(principal, workflow.id, live, request.user_id, request.conversation_id)
            if allowance.rates and not is_counted:
                return allowance
            fields["budget"], fields["spender"] = allowance.budget, allowance.spender
        fields["user"], fields["user_tokens"] = user_tokens.seal(request.user, plan)
        if self.idempotency and fields["user_tokens"] and not request.user_id:
            fields["tokens_digest"] = self._digest_of_the_user()
        conversation = self._conversation(workflow)
        fields["files"] = self._take_files(workflow, plan) or None
        run = new_runs.create(self.source, release_id, conversation, backlog_of=workflow.id, **fields)
        if self.policy.is_metered and not conversation.with_staff and not backlog.is_long():
            rollout.copy_to_the_shadow(workflow, run)
        return run

    def _take_files(self, workflow: Workflow, plan: Plan) -> list[FilePart]:
        """The files that come with the message. A chat sends its inputs every time, so theirs come only once."""
        principal, request = self.principal, self.request
        if earlier := [part["id"] for part in files_of(self.more.get("history"))]:
            files.take(principal, request.user_id, None, earlier, None)
        of_inputs = plan.files_among(request.inputs)
        if not request.files and not of_inputs:
            return []
        # The live release's settings hold at once, in older conversations too.
        live = plans.of_release(workflow.live_id) if workflow.live_id and not self.policy.is_test else plan
        if request.files and principal.visitor and not live.graph.files.allowed:
            raise Forbidden(files.NOT_ALLOWED)
        had = files.already_in(request.conversation_id, of_inputs)
        ids = list(dict.fromkeys([*request.files, *(each for each in of_inputs if each not in had)]))
        if len(ids) > MAX_FILES:
            raise Refusal(files.TOO_MANY)
        return files.take(principal, request.user_id, request.conversation_id, ids, live.graph.files)

    def _release_id(self, workflow: Workflow) -> UUID:
        principal, request = self.principal, self.request
        if request.conversation_id:
            own = {"user_id": request.user_id, "tester": principal.person_id}
            allowed = principal.conversations().filter(id=request.conversation_id, release__workflow=workflow, **own)
            if not (found := allowed.values_list("release", "release__withdrawn").first()):
                raise NotFound(
                    t(
                        "This user has no conversation {conversation_id} with {slug}.",
                        conversation_id=request.conversation_id,
                        slug=self.slug,
                    )
                )
            release_id, is_withdrawn = found
            if not is_withdrawn and not self.policy.is_test:
                return release_id
        if self.policy.is_test:  # a test follows the draft as it is edited
            return releases.testable_draft_id(principal, self.slug)
        return rollout.canary_for(workflow, request.user_id, request.inputs) or releases.live_id_of(workflow)

    def _conversation(self, workflow: Workflow) -> Conversation:
        if self.request.conversation_id:
            return lifecycle.locked_conversation(self.request.conversation_id)
        new = Conversation(user_id=self.request.user_id, key=self.principal.key, tester=self.principal.person_id)
        if self.request.conversation_key:
            new.conversation_key, new.key_digest = self.request.conversation_key, self._key_digest(workflow)
        return new
