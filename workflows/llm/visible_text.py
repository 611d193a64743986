"""Separates what a model says from the reasoning that some models put before it in <think> tags."""

from collections.abc import Callable

from tools.values import clean_text

_OPEN, _CLOSE = "<think>", "</think>"


class VisibleText:
    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._shown: list[str] = []
        self._held = ""
        self._thinking = False
        self._thoughts: list[str] = []

    @property
    def reasoning(self) -> str:
        return clean_text("".join(self._thoughts) + (self._held if self._thinking else "")).strip()

    def add(self, piece: str) -> None:
        self._held += piece
        if not self._shown and not self._past_the_reasoning():
            return
        # Half of a surrogate pair waits for its other half. Trailing space waits to see if anything follows.
        ready = self._held.rstrip()
        if "\ud800" <= ready[-1:] <= "\udbff":
            ready = ready[:-1]
        self._show(ready)

    def finish(self) -> str:
        if not self._thinking:
            self._show(self._held.rstrip())
        return "".join(self._shown)

    def _past_the_reasoning(self) -> bool:
        while True:
            if self._thinking:
                thought, closed, after = self._held.partition(_CLOSE)
                if not closed:
                    self._thoughts.append(thought[: -len(_CLOSE)])
                    self._held = thought[-len(_CLOSE) :]
                    return False
                self._thoughts.append(thought)
                self._held, self._thinking = after, False
            self._held = self._held.lstrip()
            if not self._held.startswith(_OPEN):
                return not _OPEN.startswith(self._held)
            self._held, self._thinking = self._held.removeprefix(_OPEN), True

    def _show(self, ready: str) -> None:
        if ready:
            self._held = self._held[len(ready) :]
            self._shown.append(clean_text(ready))
            self._on_text(self._shown[-1])
