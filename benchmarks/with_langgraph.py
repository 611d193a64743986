"""The same jobs on LangGraph with its SQLite checkpointer, at their defaults. Needs the `bench` extra."""

import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypedDict
from uuid import uuid4

import httpx2
import langsmith
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph

from benchmarks.jobs import DESCRIPTION
from benchmarks.product import sqlite_bytes
from benchmarks.provider import QUESTION, Provider
from tests.support.bundles import LOOK_UP


class State(TypedDict, total=False):
    message: str
    result: Any


class LangGraph:
    def __init__(self, provider: Provider, folder: Path) -> None:
        langsmith.configure(enabled=False)  # whatever the environment says, no trace leaves the machine
        self._database = sqlite3.connect(folder / "langgraph.sqlite3", check_same_thread=False)
        self._saver = SqliteSaver(self._database)
        self._shop = httpx2.Client(base_url=provider.url, trust_env=False)

        @tool(description=DESCRIPTION)
        def find_order(order: str) -> str:
            return self._shop.post("/find_order", json={"order": order}).text

        direct = httpx2.Client(trust_env=False)
        model = ChatOpenAI(model="m", base_url=f"{provider.url}/v1", api_key="none", http_client=direct)
        self._agent = create_agent(model, [find_order], checkpointer=self._saver)

    def answer(self, message: str) -> Iterator[str]:
        asked = {"messages": [{"role": "user", "content": message}]}
        for piece, origin in self._agent.stream(asked, _new_thread(), stream_mode="messages"):
            if origin["langgraph_node"] == "model" and piece.content:
                yield piece.content

    def chain_of_conditions(self, length: int) -> Callable[[], object]:
        return self._chain(length, lambda state: {"result": "order" in state["message"]})

    def chain_of_requests(self, length: int) -> Callable[[], object]:
        return self._chain(length, lambda _: {"result": self._shop.post("/find_order", json=LOOK_UP[1]).json()})

    def stored_bytes(self) -> int:
        return sqlite_bytes(self._database)

    def _chain(self, length: int, work: Callable[[State], State]) -> Callable[[], object]:
        graph = StateGraph(State).add_sequence([(f"n{number}", work) for number in range(length)])
        compiled = graph.add_edge(START, "n0").compile(checkpointer=self._saver)
        return lambda: compiled.invoke({"message": QUESTION}, _new_thread() | {"recursion_limit": length + 1})


def _new_thread() -> dict[str, Any]:
    return {"configurable": {"thread_id": uuid4().hex}}
