import pytest

from tests.support.bundles import assistant, refund
from tests.support.embedding import PAGE, Site
from tests.support.identities import with_sign_in


@pytest.fixture
def site(server):
    with Site(server.url) as running:
        yield running


@pytest.fixture
def bundle(backend, staff, site):
    shop = with_sign_in(staff, assistant(backend, refund(backend), public=True), origins=[site.url])
    shop["workflows"][0]["name"] = "Help"
    return shop


@pytest.fixture
def slug(bundle):
    return bundle["workflows"][0]["slug"]


@pytest.fixture
def embed(admin, bundle, site, open_page):
    def visit(attributes="", **device):
        site.html = PAGE.format(site.callboard, admin.publish(bundle), attributes)
        page = open_page(url=site.url, **device)
        page.goto("/")
        return page

    return visit
