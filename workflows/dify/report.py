"""What an import could not carry over as it was."""

from dataclasses import dataclass
from typing import Literal

# "supply" blocks publishing, "secret" is about a key, and "changed" behaves otherwise than it did in Dify.
Topic = Literal["supply", "secret", "changed"]
TOPICS: tuple[Topic, ...] = ("supply", "secret", "changed")


@dataclass
class Remark:
    topic: Topic
    text: str
    nodes: list[str]  # their titles


class Report:
    """Says each thing once, with all the nodes that it is true of."""

    def __init__(self) -> None:
        self._remarks: dict[str, Remark] = {}

    def add(self, topic: Topic, text: str, node: str = "") -> None:
        remark = self._remarks.setdefault(text, Remark(topic, text, []))
        if node and node not in remark.nodes:
            remark.nodes.append(node)

    def remarks(self) -> list[Remark]:
        return sorted(self._remarks.values(), key=lambda remark: TOPICS.index(remark.topic))
