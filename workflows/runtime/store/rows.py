"""Turns model instances into SQL values and back, for the plain statements in statements.py.

Column lists come from the models and each field converts its own values, so a new field needs no change here.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import (
    AutoField,
    BooleanField,
    CharField,
    DateTimeField,
    Field,
    FloatField,
    ForeignKey,
    IntegerField,
    Model,
    TextField,
    UUIDField,
)
from django.db.models.base import ModelState

from tools.fields import JsonText, MessageText

M = TypeVar("M", bound=Model)
Values = list[Any]  # one row, as the database's driver takes it
Convert = Callable[[Any], Any]

# The drivers take these fields' values as they are.
_PLAIN = (CharField, TextField, IntegerField, FloatField, BooleanField)


@cache
def dialect() -> BaseDatabaseWrapper:
    """A connection that is never opened. It only converts values, so any thread may use it."""
    return connections.create_connection(DEFAULT_DB_ALIAS)


@cache
def fields(model: type[Model], *names: str) -> "list[Field[Any, Any]]":
    """The named fields or, with no names, those that an INSERT sets."""
    by_name = {field.name: field for field in model._meta.concrete_fields}
    return [by_name[name] for name in names] or [each for each in by_name.values() if not isinstance(each, AutoField)]


@cache
def columns(model: type[Model], *names: str) -> list[str]:
    return [f'"{field.column}"' for field in fields(model, *names)]


@cache
def all_but(model: type[Model], *names: str) -> tuple[str, ...]:
    return tuple(field.name for field in model._meta.concrete_fields if field.name not in names)


def values(row: Model, *names: str) -> Values:
    read, conversions, stamped = _writer(type(row), *names)
    for field in stamped:
        field.pre_save(row, not names and row._state.adding)
    converted = list(read(row))
    for index, convert in conversions:
        if (value := converted[index]) is not None:
            converted[index] = convert(value)
    return converted


@cache
def _writer(
    model: type[Model], *names: str
) -> "tuple[Callable[[Model], Sequence[Any]], list[tuple[int, Convert]], Sequence[Field[Any, Any]]]":
    """What reads a row's values, how those that need it are converted, and the fields that set their own time."""
    written = fields(model, *names)
    conversions = [(index, convert) for index, convert in enumerate(map(_to_sql, written)) if convert]
    stamped = [each for each in written if isinstance(each, DateTimeField) and (each.auto_now or each.auto_now_add)]
    read = attrgetter(*(each.attname for each in written))
    return read if len(written) > 1 else lambda row: [read(row)], conversions, stamped


def _to_sql(field: "Field[Any, Any]") -> Convert | None:
    """`get_db_prep_save` suits any field, but makes up to ten calls for a value. The usual fields need one at most."""
    match field:
        case ForeignKey():
            return _to_sql(field.target_field)
        case JsonText() | MessageText():
            return field.get_prep_value
        case UUIDField():
            return attrgetter("hex")
        case DateTimeField():
            return dialect().ops.adapt_datetimefield_value
    return None if isinstance(field, _PLAIN) else partial(field.get_db_prep_save, connection=dialect())


@cache
def reader(model: type[M], *names: str) -> Callable[[Sequence[Any]], M]:
    """Makes an instance from the values of these fields. The others are deferred."""
    source, read = dialect(), fields(model, *names)
    attributes = [field.attname for field in read]
    conversions = [
        (index, convert, column)
        for index, column in enumerate(field.get_col(model._meta.db_table) for field in read)
        for convert in (*source.ops.get_db_converters(column), *column.get_db_converters(source))
    ]

    def instance(found: Sequence[Any]) -> M:
        row = list(found)
        for index, convert, column in conversions:
            if row[index] is not None:
                row[index] = convert(row[index], column, source)
        made, state = model.__new__(model), ModelState()  # as unpickling does, since __init__ takes far longer
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(made).update(zip(attributes, row, strict=True), _state=state)
        return made

    return instance
