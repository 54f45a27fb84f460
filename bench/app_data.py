"""Items over MCP stdio, beside open-mcp-apps at the same durability."""

import contextlib
import functools
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from files import Rows
from rpc import OURS, PEER, Client, open_mcp_apps
from timing import race


def fields(number: int) -> dict[str, Any]:
    return {"title": f"Task {number}: move the studio's domain", "tag": "web", "done": False}


def fill(client: Client, count: int) -> None:
    """One collection has 500 items, and another the rest."""
    for first in range(0, count, 100):
        add = {"type": "add_item", "collection": "listed" if first < 500 else "large"}
        commands = [{**add, "fields": fields(number)} for number in range(first, first + 100)]
        client.call("data_batch", commands=commands, command_id=str(uuid.uuid4()))


def add(client: Client, _text: str = "") -> None:
    client.call("data_add_item", collection="large", fields=fields(0), command_id=str(uuid.uuid4()))


def update(client: Client, id: str, _text: str) -> None:
    client.call("data_update_item", id=id, fields={"tag": uuid.uuid4().hex[:3]}, command_id=str(uuid.uuid4()))


def list_500(client: Client, _text: str) -> int:
    """Both servers shorten a page to fit a model, so this takes several."""
    pages = [client.call("data_list", collection="listed", limit=500)]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(client.call("data_list", collection="listed", limit=500, cursor=cursor))
    return sum(len(page["items"]) for page in pages)


@contextlib.contextmanager
def serving(count: int, is_ours: bool) -> Iterator[Client]:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store.db")
        client = (
            Client(*OURS, "serve", "--apps", "--sync", "normal", "--store", store)
            if is_ours
            else open_mcp_apps(store)
        )
        with client.process:
            fill(client, count)
            yield client


def items(_workloads: Mapping[str, Any]) -> Rows:
    servers = {
        "ours, 10,000 items": (10_000, True),
        "ours, 100,000": (100_000, True),
        "open-mcp-apps, 10,000": (10_000, False),
    }
    with contextlib.ExitStack() as running:
        clients = {
            name: running.enter_context(serving(*how))
            for name, how in servers.items()
            if how[1] or PEER.exists()
        }
        first = {
            name: own.call("data_list", collection="listed", limit=1)["items"][0]["id"]
            for name, own in clients.items()
        }
        yield (
            "`data_add_item`",
            race("", {name: functools.partial(add, own) for name, own in clients.items()}),
        )
        yield (
            "`data_update_item`",
            race("", {name: functools.partial(update, own, first[name]) for name, own in clients.items()}),
        )
        yield (
            "listing 500",
            race("", {name: functools.partial(list_500, own) for name, own in clients.items()}),
        )
