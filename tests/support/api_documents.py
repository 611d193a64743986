"""Small OpenAPI documents."""

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def document(paths, server="https://shop.example/v1", **fields):
    return {"openapi": "3.0.3", "info": {"title": "Shop"}, "servers": [{"url": server}], "paths": paths, **fields}


def parameter(name, place="query", schema=TEXT, **fields):
    return {"name": name, "in": place, "schema": schema, **fields}


def body(schema, media="application/json", **fields):
    return {"requestBody": {"required": True, "content": {media: {"schema": schema, **fields}}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def shop(server):
    """Two operations that need a key, and one that cannot be supported."""
    paths = {
        "/orders/{id}": {
            "get": {"operationId": "getOrder", "tags": ["Orders"], "parameters": [parameter("id", "path")]}
        },
        "/refunds": {
            "post": {"operationId": "addRefund", "summary": "Refund", **body({"properties": {"amount": NUMBER}})}
        },
        "/photos": {"post": {"operationId": "addPhoto", **body({}, "multipart/related")}},
    }
    schemes = {"shopKey": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    return document(paths, server, security=[{"shopKey": []}], components={"securitySchemes": schemes})
