"""What an OAuth connection adds to the CPU of a run with one call, beside few and many other users' connections."""

import sqlite3
from contextlib import closing
from functools import partial

from benchmarks.product import Product, serving
from tests.support.bundles import LOOK_UP, find_order, node, workflow
from tests.support.connecting import SCOPES, ProtectedShop, connected
from tests.support.oidc import Provider

RUNS = 200
OTHERS = 100_000


def add_other_users(product: Product) -> None:
    same = "ciphertext, workflow_id, service_key, service, scopes, connected_at"
    with closing(sqlite3.connect(product.home / "callboard.sqlite3", timeout=30)) as database, database:
        database.execute(
            f"""WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {OTHERS})
            INSERT INTO workflows_oauthrecord (id, key, user_id, {same})
            SELECT lower(hex(randomblob(16))), n, n, {same} FROM numbers, workflows_oauthrecord WHERE scopes IS NOT NULL
            """  # noqa: S608
        )


def main() -> None:
    with serving() as product, Provider(scopes=SCOPES) as provider, ProtectedShop(provider, product.server.url) as shop:

        def published(tool: object) -> str:
            call = node("find", "tool", tool="find_order", arguments=LOOK_UP[1])
            return str(product.admin.publish(workflow(call, tools=[tool])))

        def measure(label: str, slug: str) -> None:
            product.run(slug)
            print(f"{label}: {sum(product.cpu_of(partial(product.run, slug), RUNS).values()):.1f} ms of CPU")

        provider.set_account("ada")
        before, slug = product.resident_megabytes()["worker"], published(shop.find_order())
        connected(product.admin, product.admin.run(slug), provider, "ada")
        print(f"The worker grew by {product.resident_megabytes()['worker'] - before:.0f} MB at its first connection")
        with_a_header = find_order(shop, config={"headers": {"Authorization": f"Bearer {shop.tokens[0]}"}})
        measure("With a token in a header", published(with_a_header))
        measure("With the user's connection", slug)
        add_other_users(product)
        measure(f"The same, among {OTHERS:,} connections", slug)


if __name__ == "__main__":
    main()
