"""SQL and its values, which travel apart."""

from dataclasses import dataclass, field

from tools.errors import Failure
from tools.sql.address import Engine
from tools.values import Json, dump

MAX_VALUES = 10_000


@dataclass
class Statement:
    engine: Engine
    text: str = ""
    values: list[Json] = field(default_factory=list)

    def bind(self, value: Json) -> str:
        """The placeholder for a value, or one for each item of a list. They must be written in the order made."""
        items = value if isinstance(value, list) else [value]
        return ", ".join(map(self._placeholder, items or [None]))

    def _placeholder(self, value: Json) -> str:
        if len(self.values) == MAX_VALUES:
            raise Failure(f"A query takes at most {MAX_VALUES:,} values.")
        self.values.append(dump(value) if isinstance(value, dict | list) else value)
        return f"${len(self.values)}" if self.engine == "postgres" else "?"


def quoted(name: str, engine: Engine) -> str:
    """SQLite gets backticks, as it reads an unknown name in double quotes as text."""
    mark = '"' if engine == "postgres" else "`"
    return mark + name.replace(mark, mark * 2) + mark
