"""The web process's CPU time and memory for single sign-on, against npm's oidc-provider on this machine."""

import tempfile
from pathlib import Path

from tests.support.members import Browser
from tests.support.oidc import Provider
from tests.support.sign_on import Company

TIMES = 15


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        Provider() as provider,
        Company(provider, Path(home), "--no-examples") as company,
    ):
        web = company.child("callboard.asgi")
        Browser(company.url).ok("GET", "/session")
        before = web.memory_info().rss
        company.sign_in(company.hire("it"))
        print(f"The first sign-in adds {(web.memory_info().rss - before) / 2**20:.0f} MB.")
        for count in (1, 10_000):
            sub = company.hire("makers", *(f"group-{number}" for number in range(1, count)))
            started = sum(web.cpu_times()[:2])
            for _ in range(TIMES):
                company.sign_in(sub)
            print(f"With {count:,} groups: {(sum(web.cpu_times()[:2]) - started) / TIMES * 1000:.0f} ms of CPU.")


if __name__ == "__main__":
    main()
