"""The files that a run can reach, as kinds of tools and of nodes are given them."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from django.db import transaction
from django.db.models import Q, QuerySet

from tools import documents
from tools.base.errors import ErrorCode, Failure
from tools.base.event_loop import per_loop
from tools.base.parts import FilePart
from tools.base.phrases import plain, t
from tools.base.values import Json, dump, load, shorten
from tools.files import Content, Files, described, sorted_under
from tools.masking import Mask
from workflows.files import records, storage
from workflows.models import Conversation, File, FileUse, Run, Source
from workflows.runtime.store import database

MAX_TEXT = 500_000  # characters
MAX_IDS = 20  # in one call
PARSED_AT_ONCE = 4  # others wait with their bytes unread, so that a burst of uploads cannot fill a worker's memory

Interruptible = Callable[[], AbstractAsyncContextManager[None]]
_places = per_loop(lambda: asyncio.Semaphore(PARSED_AT_ONCE))


class ConversationFiles(Files):
    def __init__(self, run: Run | None, mask: Mask, interruptible: Interruptible = nullcontext) -> None:
        """Without a run, as when a tool is tried in the builder, it reaches no stored file and stores none.

        Parsing an upload happens inside `interruptible`, so that stopping the run need not wait for it.
        """
        self._run, self._mask, self._interruptible = run, mask, interruptible
        self._known: dict[str, File] = {}
        self._unstored: dict[str, Content] = {}
        self._made: dict[str, Json] = {}
        self._making: dict[str, asyncio.Lock] = {}

    async def find(self, ids: Sequence[str]) -> list[FilePart]:
        if len(ids) > MAX_IDS:
            raise Failure(t("A call can take at most {limit} files.", limit=MAX_IDS), code=ErrorCode.INVALID_ARGUMENTS)
        if unknown := [each for each in ids if each not in self._known]:
            self._known |= await database.patiently(lambda: self._within_reach().in_bulk(unknown))
        for each in ids:
            if each not in self._known:
                reason = t("{id!r} is not the id of a file of this conversation.", id=each[:80])
                raise Failure(reason, code=ErrorCode.INVALID_ARGUMENTS)
        return [self._part(self._known[each]) for each in ids]

    def _within_reach(self) -> QuerySet[File]:
        if not (run := self._run):
            return File.objects.none()
        own = Q(conversation=run.conversation_id)
        # These two see the conversation of the run that they copy.
        if run.source == Source.CANDIDATE:
            own |= Q(conversation__runs__comparison__candidate=run)
        elif run.source == Source.NODE_TEST:
            own |= Q(conversation__runs=run.origin["run"])
        return File.objects.filter(id__in=FileUse.objects.filter(own).values("file"))

    def _part(self, file: File) -> FilePart:
        return file.as_part() | {"name": self._mask(file.name)}

    async def _row(self, file_id: str) -> File:
        await self.find([file_id])
        return self._known[file_id]

    async def content(self, file_id: str) -> Content:
        file = await self._row(file_id)
        return Content(
            self._part(file)["name"], file.media_type, await asyncio.to_thread(storage.read, str(file.stored))
        )

    async def with_text(self, part: FilePart) -> dict[str, Json]:
        is_document = documents.is_document(part["name"], part["media_type"])
        fields = described(part) | sorted_under(part, is_document=is_document) | {"text": ""}
        if not is_document:
            return fields
        if content := self._unstored.get(part["id"]):
            made = await _text_of(content)
        else:
            made = await self._made_once(part["id"], records.TEXT, _text_of)
        return fields | dict(await self._mask.in_a_thread(made))

    async def image(self, file_id: str) -> str:
        made = await self._made_once(file_id, records.IMAGE, _image_of)
        if "error" in made:
            raise documents.Unreadable(made["error"])
        return str(made["url"])

    async def _made_once(self, file_id: str, ending: str, make: Callable[[Content], Awaitable[Json]]) -> Json:
        """What `make` gives is stored, so that later turns need not parse the file, and a replay sees the same."""
        name = f"{(await self._row(file_id)).stored}{ending}"
        async with self._making.setdefault(name, asyncio.Lock()):  # parallel nodes ask for the same file
            if name not in self._made:
                with suppress(storage.Missing):
                    self._made[name] = await asyncio.to_thread(lambda: load(storage.read(name)))
            if name not in self._made:
                # A tool's response is read as part of its call, and a write's call is never interrupted.
                is_of_a_tool = not self._known[file_id].uploader
                try:
                    async with nullcontext() if is_of_a_tool else self._interruptible(), _places():
                        made = await make(await self.content(file_id))
                except storage.Missing as error:  # it must not fail every later message of the conversation
                    return {"error": plain(str(error))}
                await asyncio.to_thread(storage.save, name, dump(made).encode())
                self._made[name] = made
        return self._made[name]

    async def keep(self, content: Content) -> FilePart:
        file = records.new(content.name, content.data[: records.HEAD], len(content.data), content.media_type)
        file.name = self._mask(file.name)
        if not self._run:
            self._unstored[file.id] = Content(file.name, file.media_type, content.data)
            return file.as_part()
        await database.patiently(_save, file, self._run.conversation)
        await asyncio.to_thread(storage.save, str(file.stored), content.data)
        self._known[file.id] = file
        return file.as_part()

    async def offer(self, ids: Collection[str]) -> None:
        if self._run:
            own = FileUse.objects.filter(conversation=self._run.conversation_id, file__in=ids, is_shown=False)
            await database.patiently(own.update, is_shown=True)


@transaction.atomic
def _save(file: File, conversation: Conversation) -> None:
    file.user_id = conversation.user_id
    file.save()
    FileUse.objects.get_or_create(file=file, conversation=conversation, is_shown=False)


async def _text_of(content: Content) -> Json:
    try:
        document = await documents.read(content.name, content.media_type, content.data)
    except documents.Unreadable as error:
        return {"error": plain(str(error))}
    warning = {"warning": plain(document.warning)} if document.warning else {}
    return {"text": shorten("\n\n".join(filter(None, document.pages)), MAX_TEXT), **warning}


async def _image_of(content: Content) -> Json:
    try:
        return {"url": await documents.scaled_image(content.data)}
    except documents.Unreadable as error:
        return {"error": plain(str(error))}
