from itertools import takewhile
from typing import ClassVar, Self

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from workflows.actions.principals import Principal
from workflows.models import Workflow

LONGEST_NAME = 60


class Role(models.TextChoices):
    """`workflows.actions.permissions` says what each can do."""

    AGENT = "agent"
    VIEWER = "viewer"
    BUILDER = "builder"
    ADMIN = "admin"


class WithAccess(models.Model):
    """A role, and the workflows that it applies to."""

    role = models.CharField(max_length=16, choices=Role)
    is_limited = models.BooleanField(default=False)  # to `workflows`, even if that is empty
    # These are rows and not slugs, so a workflow that takes a deleted one's slug does not take its people.
    workflows = models.ManyToManyField(Workflow, related_name="+")

    class Meta:
        abstract = True

    @property
    def slugs(self) -> list[str] | None:
        """The only workflows that it reaches, or None for all of them."""
        return sorted(self.workflows.values_list("slug", flat=True)) if self.is_limited else None


class Person(WithAccess, AbstractBaseUser):
    USERNAME_FIELD = "email"

    email = models.EmailField(unique=True)
    access_changes = models.PositiveIntegerField(default=0)  # how often the role or the workflows were changed
    name = models.CharField(max_length=LONGEST_NAME, default="")  # which they chose for users to see
    hides_first_steps = models.BooleanField(default=False)  # on the home page

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    @property
    def shown_name(self) -> str:
        """Until they choose a name, it is the letters that their address begins with, which may be none.

        Digits are left out, as many addresses in China are a phone or QQ number.
        """
        return self.name or "".join(takewhile(str.isalpha, self.email)).capitalize()

    @property
    def principal(self) -> Principal:
        return Principal.of_person(self.id, self.email, self.role, self.slugs)


class Identity(models.Model):
    """An account at a single sign-on provider. One with no person was removed, and is refused until it is deleted."""

    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    person = models.OneToOneField(Person, models.SET_NULL, null=True)
    given_slugs = models.JSONField(default=list)  # those of the person's workflows that they did not make themselves
    last_email = models.EmailField(default="")  # of the person who was removed

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity_for_an_account")]

    @classmethod
    def current(cls) -> "models.QuerySet[Identity]":
        """Those at the provider that is set up now."""
        return cls.objects.filter(issuer=settings.SSO.issuer) if settings.SSO else cls.objects.none()


class Invitation(WithAccess):
    """A link that works once. It lets someone join or, when it names a person, choose a new password."""

    digest = models.CharField(max_length=64, unique=True)
    email = models.EmailField(default="")  # empty for the first admin, who types their own
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    made_by = models.ForeignKey(Person, models.CASCADE, null=True, related_name="invitations_made")
    expires_at = models.DateTimeField()


class Receipt(models.Model):
    """Stands for one action of a person in the builder, so that it is done once however often it is sent."""

    # A digest of the person and the action's Idempotency-Key.
    digest = models.CharField(max_length=64, primary_key=True)
    request = models.CharField(max_length=64)  # a digest of the request's method, path and body
    status = models.PositiveSmallIntegerField(null=True)  # none while the action is under way
    answer = models.BinaryField(null=True)  # encrypted with the Idempotency-Key, which only the browser keeps
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
