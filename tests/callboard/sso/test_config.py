import pytest
from django.core.exceptions import ImproperlyConfigured

from callboard.accounts.models import Role
from callboard.accounts.sso import accounts, config
from callboard.accounts.sso.config import Access
from tools.base.errors import Refusal


def read(**given):
    usual = {"ISSUER": "https://id.example.com", "CLIENT_ID": "callboard", "GROUPS": "it=admin"}
    return config.read({config.PREFIX + name: value for name, value in (usual | given).items()})


def test_empty_variables_are_no_set_up():
    assert config.read({"CALLBOARD_SSO_ISSUER": " ", "PATH": "/bin"}) is None


def test_every_role_has_a_rank():
    assert sorted(config.RANKED_ROLES) == sorted(Role.values)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"GROUPS": ""}, "also needs CALLBOARD_SSO_GROUPS"),
        ({"GROUP": "it=admin"}, "no CALLBOARD_SSO_GROUP\\."),
        ({"GROUPS": "it"}, "GROUP=ROLE"),
        ({"GROUPS": "it=owner"}, "'it=owner'"),
        ({"GROUPS": "it=agent:"}, "GROUP=ROLE"),
        ({"GROUPS": "it=admin:shop"}, "cannot be limited"),
        ({"GROUPS": "all=viewer, it=admin"}, "; between"),
        ({"ISSUER": "http://id.example.com"}, "https://"),
        ({"ISSUER": "https://["}, "https://"),
        ({"ISSUER": "https://id.example.com/.well-known/openid-configuration"}, "end before"),
        ({"HOURS": "0"}, "from 1 to 336"),
    ],
)
def test_a_mistake_is_named(given, words):
    with pytest.raises(ImproperlyConfigured, match=words):
        read(**given)


@pytest.mark.parametrize(
    ("groups", "access"),
    [
        ([], None),
        (["IT", "i"], None),
        (["cn=all,dc=example"], Access("viewer")),
        (["cn=all,dc=example", "客服"], Access("agent", frozenset({"shop"}))),
        (["客服", "Travel Desk"], Access("agent", frozenset({"shop", "flights", "trains"}))),
        (["客服", "leads"], Access("agent")),
        (["leads", "shop-makers"], Access("builder", frozenset({"shop"}))),
        (["it", "shop-makers"], Access("admin")),
    ],
)
def test_the_highest_role_counts_with_its_own_workflows(groups, access):
    listed = "it=admin; cn=all,dc=example=viewer\n客服=agent:shop; Travel Desk = agent: flights, trains; leads=agent;"
    assert read(GROUPS=listed + "shop-makers=builder:shop").access_for(groups) == access


def test_a_star_admits_everyone():
    assert read(GROUPS="*=viewer; it=admin").access_for([]) == Access("viewer")


@pytest.mark.parametrize(
    ("names", "claims", "groups"),
    [
        ("groups", {"groups": "it"}, {"it"}),
        ("groups", {"groups": ["it", 7, {"a": 1}, None]}, {"it"}),
        ("realm_access.roles", {"realm_access": {"roles": ["it"]}}, {"it"}),
        ("realm_access.roles", {"realm_access": "it"}, set()),
        ("https://example.com/groups", {"https://example.com/groups": ["it"]}, {"it"}),
        ("hd sub", {"hd": "example.com"}, {"example.com", "7"}),
    ],
)
def test_groups_are_found_in_each_shape(names, claims, groups):
    assert accounts.of_claims(read(GROUPS_CLAIM=names), {"sub": "7", **claims}).groups == groups


def test_groups_that_were_left_out_for_their_number_are_not_taken_for_none():
    with pytest.raises(Refusal, match="too many groups"):
        accounts.of_claims(read(), {"sub": "7", "_claim_names": {"groups": "src1"}})
