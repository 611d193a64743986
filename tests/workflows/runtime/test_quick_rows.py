"""The quick ways to make and write a row give what Django's own would."""

import uuid

import pytest
from django.core.exceptions import FieldDoesNotExist
from django.db import connection, models
from django.utils import timezone

from workflows.models import Conversation, Message, Run, RunFigures, Step, ToolFigures
from workflows.runtime.store import rows

QUICK = [Conversation, Run, Step, Message, RunFigures, ToolFigures]


@pytest.mark.parametrize("model", QUICK)
def test_a_new_row_has_djangos_defaults(model):
    quick, usual = model(), model.__new__(model)
    models.Model.__init__(usual)
    fixed = [
        each.attname for each in model._meta.concrete_fields if not callable(each.default) or not each.has_default()
    ]
    assert vars(quick).keys() == vars(usual).keys()
    assert [getattr(quick, name) for name in fixed] == [getattr(usual, name) for name in fixed]


def test_each_row_gets_its_own_id_and_keeps_its_related_row():
    conversation = Conversation()
    first, second = Run(conversation=conversation), Run(conversation=conversation)
    assert first.id != second.id
    assert (first.conversation_id, first.conversation) == (conversation.id, conversation)


def test_a_misspelt_field_is_refused():
    with pytest.raises(FieldDoesNotExist):
        Run(mesage="Hello")


def test_values_are_those_that_the_orm_would_send():
    run = Run(conversation_id=uuid.uuid4(), number=1, message="茶", inputs={"a": [1.5]}, due_at=timezone.now())
    expected = [each.get_db_prep_save(getattr(run, each.attname), connection) for each in rows.fields(Run)]
    assert rows.values(run) == [each.hex if isinstance(each, uuid.UUID) else each for each in expected]
