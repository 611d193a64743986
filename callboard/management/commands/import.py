import sys
from typing import Any

from django.core.management import CommandParser

from callboard.management.base import CallboardCommand, read_file
from callboard.terminal import printable
from tools.base.values import Json
from workflows.actions import bundle_file, bundles, dry_runs
from workflows.actions.principals import OPERATOR


class Command(CallboardCommand):
    help = "Imports a bundle of models, knowledge bases, tools and workflows."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="a YAML or JSON file, or - for standard input")
        parser.add_argument("--publish", action="store_true", help="make its workflows live")
        parser.add_argument("--dry-run", action="store_true", dest="is_dry", help="print what would change, and stop")

    def handle(self, *_: Any, file: str, publish: bool, is_dry: bool, **__: Any) -> None:
        bundle = bundle_file.read(read_file(file))
        if is_dry:
            report = dry_runs.of_import(OPERATOR, bundle, publish=publish)
            slugs = ", ".join(graph.slug for graph in bundle.workflows)
            unchanged = f"Nothing would change{f' in {slugs}' if slugs else ''}."
            print(
                printable(f"{report['diff']}This was a dry run: nothing was changed.") if report["diff"] else unchanged
            )
        else:
            report = bundles.import_bundle(OPERATOR, bundle, publish=publish)
            self._say_what_was_done(report, publish=publish)
        self._warn(report)

    def _say_what_was_done(self, report: Json, *, publish: bool) -> None:
        for section in ("models", "knowledge", "tools"):
            if report[section]:
                print(f"Imported {section}: {', '.join(report[section])}")
        for workflow in report["workflows"]:
            if publish:
                print(f"Published {workflow['slug']}, release {workflow['release']}")
                if workflow["chat"]:
                    print(f"Its chat is at {workflow['chat']}")
            else:
                print(f"Saved {workflow['slug']} as a draft. --publish makes it live.")

    def _warn(self, report: Json) -> None:
        for workflow in report["workflows"]:
            if workflow["problems"]:
                heading = f"{workflow['slug']} cannot be published yet:"
                print(bundle_file.listed(heading, workflow["problems"]), file=sys.stderr)
        for name in report["unset_variables"]:
            print(f"The variable {name} is not set yet: `callboard variable set {name} VALUE`.", file=sys.stderr)
        for name in report["unset_secrets"]:
            print(f"The secret {name} is not set yet: `callboard secret set {name}`.", file=sys.stderr)
        for name, users in report["kept_secrets"].items():
            print(
                f"Published releases of {', '.join(users)} keep their key or password until they are published again. "
                f"`callboard secret set {name}` changes it at once.",
                file=sys.stderr,
            )
