"""One adapter for each way that providers are spoken to."""

from workflows.llm.protocols.adapter import Adapter
from workflows.llm.protocols.anthropic import Anthropic
from workflows.llm.protocols.chat import Chat
from workflows.llm.protocols.responses import Responses
from workflows.llm.protocols.text import Text

ADAPTERS: dict[str, type[Adapter]] = {"chat": Chat, "responses": Responses, "anthropic": Anthropic, "text": Text}
