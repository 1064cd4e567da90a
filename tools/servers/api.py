"""A client of Penstock's JSON API."""

import contextlib
import http.client
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from .process import PATIENCE_SECONDS


class ApiError(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"HTTP {status}: {body}")
        self.status = status


@dataclass(frozen=True)
class Api:
    address: str
    token: str

    def get(self, path: str, **query: object) -> Any:
        return json.loads(self.text(f"{path}?{urlencode(query)}" if query else path))

    def post(self, path: str, **fields: object) -> Any:
        with self._call("POST", path, json.dumps(fields)) as reply:
            return json.load(reply)

    def delete(self, path: str) -> None:
        with self._call("DELETE", path) as reply:
            reply.read()

    def text(self, path: str) -> str:
        with self._call("GET", path) as reply:
            return reply.read().decode()

    def stream(self, path: str) -> Iterator[Any]:
        with self._call("GET", path) as reply:
            yield from (json.loads(line) for line in reply if line.strip())

    def items(self, path: str, field: str, **query: object) -> list[Any]:
        """That field of all of a list's pages."""
        items = []
        while True:
            page = self.get(path, page_size=1000, **query)
            items += page.get(field, [])
            if not page.get("next_page_token"):
                return items
            query["page_token"] = page["next_page_token"]

    @contextlib.contextmanager
    def _call(
        self, verb: str, path: str, body: str | None = None
    ) -> Iterator[http.client.HTTPResponse]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_SECONDS)
        with contextlib.closing(connection):
            connection.request(verb, path, body, headers)
            with connection.getresponse() as reply:
                if reply.status >= http.HTTPStatus.BAD_REQUEST:
                    raise ApiError(reply.status, reply.read().decode(errors="replace"))
                yield reply
