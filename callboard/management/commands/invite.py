from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from callboard.accounts import invitations, people
from callboard.accounts.models import Person, Role
from callboard.management.base import CallboardCommand
from workflows.actions.principals import OPERATOR


class Command(CallboardCommand):
    help = "Prints a link with which someone joins the builder, chooses a new password, or signs in without one."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--role", choices=Role.values, default=Role.BUILDER, help="for someone new (builder)")
        parser.add_argument(
            "--workflow", action="append", metavar="SLUG", help="limits someone new to this workflow; may be repeated"
        )
        parser.add_argument("--url", default=settings.PUBLIC_URL, help="where the builder is (%(default)s)")

    def handle(self, *_: Any, email: str, role: Role, workflow: list[str] | None, url: str, **__: Any) -> None:
        person = Person.objects.filter(email=people.plain_email(email)).first()
        if person and workflow:
            raise CommandError(f"{person.email} has already joined. Choose their workflows under Settings, People.")
        if person:
            link = invitations.offer_new_password(OPERATOR, person)
        else:
            link = invitations.invite(OPERATOR, email, role, workflow)
        print(url.rstrip("/") + link)
