"""Checks the docs' examples against the OpenAPI file, and calls Kramik with a client made from it."""

import json
import re
import sys
from pathlib import Path

import jsonschema

origin, key, photo, folder, docs = sys.argv[1:]
assert origin.startswith("http://127.0.0.1:")
description = json.loads(Path(folder, "openapi.json").read_text())


def validator(schema):
    return jsonschema.Draft202012Validator({**schema, "components": description["components"]})


checked = set()
for page in Path(docs).rglob("*.md"):
    for path, body in re.findall(r"curl [^`']*?(/api/v1/[\w/]+)[^`]*?-d '(.*?)'", page.read_text(), re.DOTALL):
        [route] = [it for it in description["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", it), path)]
        [operation] = [it for it in description["paths"][route].values() if "requestBody" in it]
        validator(operation["requestBody"]["content"]["application/json"]["schema"]).validate(json.loads(body))
        checked |= {part["type"] for part in json.loads(body).get("parts", [])}
assert {"text", "image", "card", "template"} <= checked, checked
assert not validator({"$ref": "#/components/schemas/Part"}).is_valid({"type": "card", "image": photo})

made = {path.stem for path in Path(folder, "kramik_client", "api").glob("*/[!_]*.py")}
assert len(made) == sum(map(len, description["paths"].values())), made

sys.path.insert(0, folder)
from kramik_client import AuthenticatedClient
from kramik_client.api.default import create_reply, get_reply
from kramik_client.models import NewReply

client = AuthenticatedClient(origin, token=key, raise_on_unexpected_status=True)
parts = [{"type": "image", "url": photo}, {"type": "text", "text": "from Python"}]
queued = create_reply.sync(client=client, body=NewReply.from_dict({"account": "1001", "to": "7", "parts": parts}))
assert len(get_reply.sync(queued.id, client=client).messages) == 2
