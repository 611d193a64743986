from importlib import import_module
from pathlib import Path

from django.apps import AppConfig
from django.conf import settings

from tools.sql import installation


class ToolsConfig(AppConfig):
    name = "tools"

    def ready(self) -> None:
        import_module("tools.kinds")
        database = settings.DATABASES["default"]
        is_a_file = str(database["ENGINE"]).endswith("sqlite3")
        installation.this.folder = settings.HOME
        installation.this.sqlite_file = Path(str(database["NAME"])).resolve() if is_a_file else None
        installation.this.tables = {self.get_model(name)._meta.db_table for name in ("Secret", "ToolVersion")}
