import sys
from collections.abc import Callable
from typing import Any

from callboard import home
from callboard.doctor import Problem
from callboard.management.plain import PlainCommand
from tools.http import proxy


class Command(PlainCommand):
    """The command line runs this before Django is set up, as that may be what is broken."""

    help = "Checks the set-up, and says what to do about each problem."

    def handle(self, *_: Any, **__: Any) -> None:
        from callboard.doctor import machine  # noqa: PLC0415  (listing the commands should not load the sandbox)

        home.may_create = False
        self._failed: list[str] = []
        self._check("Data folder", machine.data_folder)
        self._check("Disk space", machine.disk_space)
        self._check("Front end", machine.front_end)
        self._check("Sandbox", machine.code_sandbox)
        self._check("Settings", machine.settings)
        if "Settings" in self._failed:
            print("skipped  The other checks need valid settings.")
        else:
            self._check_the_services()
        if self._failed:
            sys.exit(1)

    def _check_the_services(self) -> None:
        from callboard.doctor import services, sign_on, way_out  # noqa: PLC0415  (models need Django to be set up)

        self._check("Secret key", services.secret_key)
        self._check("Database", services.database)
        self._check("Migrations", services.migrations, "Database")
        self._check("Secrets", services.stored_secrets, "Database", "Migrations")
        self._check("Files", services.file_storage)
        self._check("Certificates", way_out.authorities)
        self._check("Proxy", way_out.proxy_server)
        if proxy.from_environment():
            self._check("Servers", way_out.through_the_proxy, "Certificates", "Proxy", "Database", "Migrations")
        self._check("Single sign-on", sign_on.provider_answers)
        self._check("Sign-in", sign_on.who_gets_in, "Database", "Migrations")
        self._check("Redis", services.redis_server)
        self._check("Workers", services.workers, "Redis")
        self._check("Jobs", services.background_jobs, "Database", "Migrations")

    def _check(self, name: str, check: Callable[[], str], *needs: str) -> None:
        if obstacle := next((each for each in needs if each in self._failed), None):
            verdict, words = "skipped", f"See {obstacle}."
        else:
            try:
                verdict, words = "ok", check()
            except Problem as problem:
                verdict, words = "PROBLEM", str(problem)
            except Exception as error:  # noqa: BLE001  (the other checks may explain it)
                verdict, words = "PROBLEM", f"The check itself failed: {type(error).__name__}: {error}"
        if verdict == "PROBLEM":
            self._failed.append(name)
        print(f"{verdict:9}{name}: {' '.join(words.split())}", flush=True)
