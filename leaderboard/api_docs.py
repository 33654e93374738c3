"""The API's reference as a plain page, made from its OpenAPI schema.

Swagger UI and Redoc write inline styles, which the site's Content-Security-Policy forbids.
"""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

Node = dict[str, Any]


class PlainDocs(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        schema = api.get_openapi_schema()
        groups: dict[str, list[Node]] = {}
        for path, methods in schema["paths"].items():
            for method, operation in methods.items():
                groups.setdefault(operation["tags"][0], []).append(_route(method, path, operation))
        shapes = [
            {"name": name, "description": shape.get("description", ""), "fields": _fields(shape)}
            for name, shape in sorted(schema["components"]["schemas"].items())
            if name != "Paging"  # Its fields are listed with each route that takes them.
        ]
        context = {
            "description": api.description,
            "groups": groups,
            "shapes": shapes,
            "openapi_url": self.get_openapi_url(api, kwargs),
        }
        return render(request, "api/docs.html", context)


def _route(method: str, path: str, operation: Node) -> Node:
    fields = [
        _field(each["name"], each["schema"], each["required"])
        for each in operation["parameters"]
        if each["in"] == "query"
    ]
    media, body = _content(operation.get("requestBody", {}))
    (status, answer), *errors = sorted(operation["responses"].items())
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"].capitalize(),
        "description": operation.get("description", ""),
        "public": {} in operation["security"],
        "media": media,
        "body": _shape_of(body),
        "fields": fields + _fields(body),
        "status": status,
        "answer": _shape_of(_content(answer)[1]),
        "errors": [code for code, _ in errors],
    }


def _content(message: Node) -> tuple[str, Node]:
    for media, content in message.get("content", {}).items():
        return media, content["schema"]
    return "", {}


def _fields(shape: Node) -> list[Node]:
    return [
        _field(name, field, name in shape.get("required", ()))
        for name, field in shape.get("properties", {}).items()
    ]


def _field(name: str, field: Node, required: bool) -> Node:
    return {
        "name": name,
        "type": _type_of(field),
        "shape": _shape_within(field),
        "required": required,
        "description": field.get("description", ""),
    }


def _shape_of(node: Node) -> str:
    return node.get("$ref", "").rpartition("/")[2]


def _shape_within(node: Node) -> str:
    """The shape that a field holds, be it in a list, in a map or beside null."""
    inner = [node.get("items"), node.get("additionalProperties"), *node.get("anyOf", ())]
    found = (_shape_within(each) for each in inner if isinstance(each, dict))
    return _shape_of(node) or next(filter(None, found), "")


def _type_of(node: Node) -> str:
    if "anyOf" in node:
        return " or ".join(map(_type_of, node["anyOf"]))
    if "enum" in node:
        return " or ".join(map(json.dumps, node["enum"]))
    if "items" in node:
        return f"list of {_type_of(node['items'])}"
    if isinstance(node.get("additionalProperties"), dict):
        return f"map of {_type_of(node['additionalProperties'])}"
    name = _shape_of(node) or node.get("format") or node["type"]
    return "file" if name == "binary" else name
