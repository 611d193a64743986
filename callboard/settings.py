"""Settings come from the environment. docs/reference/commands.md lists them."""

import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from callboard import home
from callboard.accounts.sso import config as sso_config
from tools.http import proxy
from tools.sql import roots

try:
    proxy.tell_libraries()
except ValueError as error:
    raise ImproperlyConfigured(error) from None

HOME = home.folder()
SECRET_KEYS = partial(home.secret_keys, HOME)  # a function, because keys can be rotated while Callboard runs
SECRET_KEY, *SECRET_KEY_FALLBACKS = SECRET_KEYS()

LOOPBACK_HOSTS = ["localhost", ".localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = [*LOOPBACK_HOSTS, *os.environ.get("CALLBOARD_HOSTS", "").replace(",", " ").split()]
_NAMED = [f"https://{host}" for host in ALLOWED_HOSTS if host not in LOOPBACK_HOSTS and host[0] not in "*."]
NAMED_URL = os.environ.get("CALLBOARD_URL", "").strip().rstrip("/") or next(iter(_NAMED), "")
PUBLIC_URL = NAMED_URL or "http://127.0.0.1:8000"  # where links into the builder lead

REDIS_SOCKET = None if os.environ.get("REDIS_URL") else home.redis_socket(HOME)
REDIS_URL = os.environ.get("REDIS_URL") or f"unix://{REDIS_SOCKET}"
if not REDIS_URL.startswith(("redis://", "rediss://", "unix://")):
    raise ImproperlyConfigured("REDIS_URL must begin with redis://, rediss:// or unix://.")


def _database() -> dict[str, Any]:
    if not os.environ.get("DATABASE_URL"):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home.private_file(HOME / "callboard.sqlite3")}
    try:
        if os.environ["DATABASE_URL"].startswith(("postgres", "sqlite")):
            return dict(dj_database_url.config())
    except ValueError:
        pass
    raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.")


def _public_authorities(options: dict[str, Any]) -> dict[str, str]:
    """The PostgreSQL options that name the public certificate authorities, where no file of them is set.

    psycopg's own OpenSSL knows no authorities, so `verify-full` would otherwise trust no server.
    """
    named = options.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    has_a_file = named != "system" and (named or Path(os.environ.get("HOME", "/"), ".postgresql/root.crt").exists())
    is_wanted = options.get("sslmode") == "verify-full" or named == "system"
    return {"sslmode": "verify-full", "sslrootcert": roots.trusted()} if is_wanted and not has_a_file else {}


DATABASES = {"default": _database()}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",  # a deferred transaction fails, rather than waits, when it starts to write
        "timeout": 20,
        # synchronous=FULL puts the journal's record of a tool's write on disk before the write is sent. secure_delete
        # keeps erased text out of the file's free space.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,  # a server that has gone silent must give an error, not a wait without end
        "tcp_user_timeout": 10_000,
        "application_name": "callboard",  # a restore looks for this name, to see if Callboard runs elsewhere
        **DATABASES["default"].get("OPTIONS", {}),
        **_public_authorities(DATABASES["default"].get("OPTIONS", {})),
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"


def _storage() -> dict[str, Any]:
    """Where files are kept. S3's credentials and region come from the AWS_ variables, which boto3 reads itself."""
    if not (place := os.environ.get("CALLBOARD_S3_BUCKET")):
        options = {"location": HOME / "storage", "allow_overwrite": True}
        return {"BACKEND": "workflows.files.folder.Folder", "OPTIONS": options}
    if not find_spec("storages"):
        raise ImproperlyConfigured("CALLBOARD_S3_BUCKET needs the s3 extra: pip install '.[s3]'")
    bucket, _, prefix = place.partition("/")
    return {"BACKEND": "workflows.files.bucket.Bucket", "OPTIONS": {"bucket_name": bucket, "location": prefix}}


STORAGES = {"default": _storage()}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "callboard",
    "callboard.accounts",
    "tools",
    "workflows",
]
ROOT_URLCONF = "callboard.urls"
MIDDLEWARE: list[str] = []  # only the builder's routes pay for sessions
SILENCED_SYSTEM_CHECKS = [  # each looks for middleware or a setting whose work is done elsewhere
    "security.W001",  # workflows.api.pages sets a page's headers, and the proxy HSTS and the redirect to HTTPS
    "security.W002",  # pages have frame-ancestors, which unlike X-Frame-Options can admit a chat's own sites
    "security.W003",  # the cookie is SameSite=Strict, and callboard.builder.routing wants a header for any change
    "security.W010",  # callboard.builder.routing makes the cookie secure over HTTPS, so that localhost works too
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
STATIC_ROOT = Path(__file__).parent / "static"
DATA_UPLOAD_MAX_MEMORY_SIZE = None  # workflows.api.guard refuses large bodies sooner
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "accounts.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESSION_COOKIE_NAME = "callboard_session"
SESSION_COOKIE_SAMESITE = "Strict"


def _choice(variable: str, default: str, *others: str) -> str:
    if (chosen := os.environ.get(variable) or default) not in (default, *others):
        raise ImproperlyConfigured(f"{variable} must be one of: {', '.join((default, *others))}.")
    return chosen


def _count(variable: str, default: int, above: int = 0) -> int:
    given = os.environ.get(variable) or str(default)
    if not given.isdecimal() or int(given) <= above:
        raise ImproperlyConfigured(f"{variable} must be a whole number above {above}, such as {default}.")
    return int(given)


SSO = sso_config.read(os.environ)
PASSWORDS = _choice("CALLBOARD_PASSWORDS", "on", "off") == "on"
if not (PASSWORDS or SSO):
    raise ImproperlyConfigured("CALLBOARD_PASSWORDS=off needs single sign-on. Set the CALLBOARD_SSO_ variables.")

RUNS_PER_WORKER = _count("CALLBOARD_RUNS_PER_WORKER", 2000)
QUEUE_LENGTH = _count("CALLBOARD_QUEUE_LENGTH", 4000)
# A worker renews its leases every 1.5 seconds, and a lease must outlast a few renewals that come late.
LEASE_SECONDS = _count("CALLBOARD_LEASE_SECONDS", 10, above=4)

LOCAL_EMBEDDINGS = _choice("CALLBOARD_LOCAL_EMBEDDINGS", "on", "off") == "on"

TRACES = _choice("CALLBOARD_TRACES", "off", "on", "content")
if TRACES != "off":
    try:
        find_spec("opentelemetry.exporter.otlp.proto.http.trace_exporter")
    except ModuleNotFoundError:
        raise ImproperlyConfigured("CALLBOARD_TRACES needs the otel extra: pip install '.[otel]'") from None

_LOG_FORMAT = _choice("CALLBOARD_LOG_FORMAT", "plain", "json")
_FORMATTERS = {
    "plain": {"format": "%(asctime)s %(levelname)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"},
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": ["levelname", "name", "message"],
        "rename_fields": {"levelname": "level", "name": "logger"},
        "timestamp": "time",
    },
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": _FORMATTERS[_LOG_FORMAT]},
    "filters": {"run_id": {"()": "workflows.runtime.worker.logs.WithRunId"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": ["run_id"]}},
    # At INFO the HTTP client logs URLs, which can hold secrets.
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "callboard": {"level": "INFO"},
        "workflows": {"level": "INFO"},
        "workflows.monitoring.recording": {
            "level": "INFO" if _LOG_FORMAT == "json" else "WARNING"
        },  # a line for each run
        "django.request": {"level": "ERROR"},
    },
}
