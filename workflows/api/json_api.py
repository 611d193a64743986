"""What Callboard's JSON APIs share: strict parsing, and every refusal as {"error": "the cause"}."""

import logging

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from ninja.security.base import AuthBase
from redis import RedisError

from tools.errors import Refusal, finding
from tools.values import Json, parse
from workflows.runtime import database

logger = logging.getLogger(__name__)


class _StrictJson(Parser):
    def parse_body(self, request: HttpRequest) -> Json:
        return parse(request.body.decode("utf-8-sig"))


class _Utf8Json(JSONRenderer):
    json_dumps_params = {"ensure_ascii": False}


def json_api(title: str, auth: AuthBase) -> NinjaAPI:
    api = NinjaAPI(
        title=title, urls_namespace=title, auth=auth, parser=_StrictJson(), renderer=_Utf8Json(), openapi_url=None
    )
    api.exception_handler(Refusal)(_refused)
    api.exception_handler(HttpError)(_unreadable)
    api.exception_handler(ValidationError)(_invalid)
    for kind in (*database.UNAVAILABLE, RedisError):
        api.exception_handler(kind)(_unavailable)
    return api


def error_response(status: int, message: str) -> HttpResponse:
    return JsonResponse({"error": message}, status=status, json_dumps_params={"ensure_ascii": False})


def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return error_response(refusal.status, str(refusal))


def _unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    return error_response(error.status_code, f"The body is not valid JSON: {error.__cause__}.")


def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    lines = [finding(each | {"loc": [part for part in each["loc"][1:] if part != "body"]}) for each in error.errors]
    return error_response(422, "; ".join(lines))


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    message = "Redis is not available. Try again shortly." if isinstance(error, RedisError) else database.trouble(error)
    logger.warning("%s (%s)", message, error)
    return error_response(503, message)
