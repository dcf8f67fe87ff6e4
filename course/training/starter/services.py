"""The made-up services and their fields, as read from the files beside this one."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Field:
    """fields.toml explains these."""

    keys: str
    words: str = ""
    value: str = ""
    asks: str = ""
    tells: str = ""
    says: str = ""
    prompts: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)
    they: str = ""


@dataclass(frozen=True, kw_only=True)
class Act:
    tool: str
    verb: str
    needs: Sequence[str]
    defaults: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Service:
    """services.toml explains these."""

    thing: str
    key: str
    name: str
    find: str
    needs: Sequence[str] = ()
    takes: Sequence[str] = ()
    facts: Sequence[str]
    acts: Sequence[Act]
    confirms: bool = False
    lists: bool = False


@cache
def read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def services() -> list[Service]:
    return [Service(**it | {"acts": [Act(**act) for act in it["acts"]]}) for it in read("services")["services"]]


def fields() -> dict[str, Field]:
    return {name: Field(**it) for name, it in read("fields")["fields"].items()}
