import json
import sys
from typing import Any

from django.core.management import CommandError, CommandParser

from callboard.management.base import CallboardCommand, read_file
from callboard.terminal import printable
from tools.base import yaml_file
from tools.base.errors import choices
from tools.base.values import dump
from tools.connections.service import Connect
from tools.importing import merge
from tools.importing.openapi.document import Document
from tools.importing.openapi.operations import Api
from tools.importing.openapi.security import OAuthSettings
from tools.templating import templates


class Command(CallboardCommand):
    help = "Prints a bundle with a tool for each operation of an OpenAPI document."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="a YAML or JSON file, or - for standard input")
        parser.add_argument("--base-url", default="", metavar="URL", help="replaces the server and its base path")
        parser.add_argument(
            "--auth", action="append", default=[], metavar="SCHEME", help="sign in by this security scheme"
        )
        parser.add_argument("--token-url", default="", metavar="URL", help="replaces OAuth2's token URL")
        parser.add_argument("--audience", default="", help="OAuth2's audience, which Auth0 needs")
        parser.add_argument("--connect", choices=["shared", "user"], help="whose account signs in by OAuth2")
        parser.add_argument("--only", action="append", default=[], metavar="NAME", help="just this tool or group")

    def handle(
        self,
        *_: Any,
        file: str,
        base_url: str,
        auth: list[str],
        token_url: str,
        audience: str,
        connect: Connect,
        only: list[str],
        **__: Any,
    ) -> None:
        api = Api(Document.read(read_file(file)), base_url, OAuthSettings(token_url, audience, connect))
        usable = [name for name, scheme in api.schemes.items() if scheme.secrets]
        if unknown := [name for name in auth if name not in usable]:
            raise CommandError(printable(f"There is no supported scheme {unknown[0]}{choices(unknown[0], usable)}."))
        if connect and not any(api.schemes[name].can_connect for name in auth):
            raise CommandError("--connect needs --auth with a scheme that has OAuth2's authorization code flow.")
        secrets = [secret for name in auth for secret in api.schemes[name].secrets.values()]
        candidates = api.candidates(secrets)
        if only:
            names = {each.tool[key] for each in candidates if each.tool for key in each.tool.keys() & {"name", "group"}}
            if unknown := [name for name in only if name not in names]:
                raise CommandError(printable(f"There is no tool or group {unknown[0]}{choices(unknown[0], names)}."))
            candidates = [
                each for each in candidates if each.tool and {each.tool["name"], each.tool.get("group")} & {*only}
            ]
        tools = []
        for offer in map(merge.offer, candidates):
            tools += [offer.tool] if offer.tool else []
            if offer.remarks:
                _note(f"{'' if offer.tool else 'Left out '}{offer.place}: {' '.join(offer.remarks)}")
        if not tools:
            raise CommandError("No operation can become a tool.")
        for name in sorted(templates.fields_used([tool["config"] for tool in tools], "secrets")):
            _note(f"Set its secret with `callboard secret set {name}`.")
        _print({"callboard": 1, "tools": tools})


def _print(bundle: dict[str, Any]) -> None:
    text = json.dumps(bundle, ensure_ascii=False, indent=2).encode()
    if len(text) >= yaml_file.MAX_BYTES:
        text = dump(bundle).encode()
    if len(text) >= yaml_file.MAX_BYTES:
        _note(f"This is too large to import, at over {yaml_file.MAX_BYTES // 2**20} MB. Choose tools with --only.")
    sys.stdout.buffer.write(text + b"\n")


def _note(words: str) -> None:
    print(printable(words), file=sys.stderr)
