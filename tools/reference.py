#!/usr/bin/env python3
"""Writes docs/reference.md, and the methods in docs/api.md, from the protos' comments."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTO = ROOT / "proto/penstock/v1/connection.proto"
REFERENCE = ROOT / "docs/reference.md"
API_PROTO = ROOT / "proto/penstock/v1/api.proto"
API = ROOT / "docs/api.md"

INTRODUCTION = """\
# Reference

Every setting of a connection file. `tools/reference.py` writes this page from the comments in
[connection.proto](../proto/penstock/v1/connection.proto), so edit those instead.

A file holds one [Connection](#connection) and any [System](#system) documents that it uses.
"""
METHODS_HEADING = "## Methods\n"
METHODS_INTRODUCTION = """\
`tools/reference.py` writes the rest of this page from [api.proto](../proto/penstock/v1/api.proto),
which also describes each request and reply. A call marked * goes into the audit log.
"""
SCALARS = {
    "string": "text",
    "bool": "true or false",
    "int32": "whole number",
    "int64": "whole number",
    "google.protobuf.Value": "text or null",
}
BLOCK = re.compile(r"(message|enum|oneof) (\w+) \{")
MEMBER = re.compile(
    r"(?:(?:optional|(?P<list>repeated)) )?"
    r"(?:(?:map<string, (?P<map>[\w.]+)>|(?P<type>[\w.]+)) )?(?P<name>\w+) = \d+;"
)
COMMENT = r"(?P<comment>(?: *//.*\n)+)"
SERVICE = re.compile(COMMENT + r"service (?P<name>\w+) \{\n(?P<body>(?:.*\n)*?)\}")
METHOD = re.compile(
    COMMENT + r" *rpc (?P<name>\w+)\(.*\{\s*"
    r"option \(route\) = \{\s*role: (?P<role>\w+)(?P<route>[^;]*)"
)


@dataclass(frozen=True)
class Member:
    """A message's field, or an enum's value, which has no type."""

    name: str
    comment: str
    type: str
    container: str
    alternatives: list[str]  # The fields of its oneof.


@dataclass(frozen=True)
class Definition:
    name: str
    comment: str
    is_enum: bool
    members: list[Member] = field(default_factory=list)


def parse(text: str) -> list[Definition]:
    """Reads the subset of the language that the file uses, and refuses any other line."""
    definitions: list[Definition] = []
    blocks: list[tuple[Definition, list[str] | None]] = []
    comments: list[str] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line.startswith("//"):
            comments.append(line.removeprefix("//").strip())
            continue
        comment, comments = " ".join(comments), []
        if block := BLOCK.fullmatch(line):
            if block[1] == "oneof":
                blocks.append((blocks[-1][0], []))
            else:
                definitions.append(Definition(block[2], comment, is_enum=block[1] == "enum"))
                blocks.append((definitions[-1], None))
        elif line == "}":
            blocks.pop()
        elif found := MEMBER.fullmatch(line):
            owner, oneof = blocks[-1]
            if oneof is not None:
                oneof.append(found["name"])
            container = "list" if found["list"] else "map" if found["map"] else ""
            kind = found["map"] or found["type"] or ""
            owner.members.append(Member(found["name"], comment, kind, container, oneof or []))
        elif line and not line.startswith(("syntax ", "package ", "import ")):
            raise ValueError(f"{PROTO.name}:{number}: tools/reference.py cannot read this line")
    return definitions


def uncommented(definitions: list[Definition]) -> list[str]:
    names = [each.name for each in definitions if not each.comment and not each.is_enum]
    for each in definitions:
        names += [f"{each.name}.{member.name}" for member in each.members if not member.comment]
    return names


def type_cell(member: Member) -> str:
    name = SCALARS.get(member.type) or f"[{member.type}](#{member.type.lower()})"
    return f"{member.container} of {name}" if member.container else name


def section(definition: Definition) -> str:
    lines = [f"## {definition.name}", ""]
    if definition.comment:
        lines += [definition.comment, ""]
    if definition.is_enum:
        lines += ["| Choice | Meaning |", "|---|---|"]
    else:
        lines += ["| Setting | Type | Meaning |", "|---|---|---|"]
    for member in definition.members:
        meaning = member.comment.replace("|", "\\|")
        if not definition.is_enum:
            lines.append(f"| `{member.name}` | {type_cell(member)} | {meaning} |")
        else:
            default = " The default." if member is definition.members[0] else ""
            lines.append(f"| `{member.name.lower()}` | {meaning}{default} |")
    for member in definition.members:
        if member.alternatives[:1] == [member.name]:
            lines += ["", f"Give only one of `{'`, `'.join(member.alternatives)}`."]
    return "\n".join(lines) + "\n"


def render(definitions: list[Definition]) -> str:
    return "\n".join([INTRODUCTION, *map(section, definitions)])


def comment_of(found: re.Match[str]) -> str:
    return " ".join(line.strip(" /") for line in found["comment"].splitlines())


def method_row(method: re.Match[str]) -> str:
    name = f"`{method['name']}`" + (" \\*" if "audited: true" in method["route"] else "")
    paths = "<br>".join(f"`{path}`" for path in re.findall(r'http: "(.*?)"', method["route"]))
    role = method["role"].lower() + (", starter" if "for_starters: true" in method["route"] else "")
    return f"| {name} | {paths} | {role} | {comment_of(method)} |"


def render_api(page: str, proto: str) -> str:
    """Replaces everything after the heading of the methods."""
    lines, count = [METHODS_HEADING, METHODS_INTRODUCTION], 0
    for service in SERVICE.finditer(proto):
        rows = [method_row(method) for method in METHOD.finditer(service["body"])]
        lines += [f"### {service['name']}", "", comment_of(service), ""]
        lines += ["| Method | HTTP | Role | Does |", "|---|---|---|---|", *rows, ""]
        count += len(rows)
    if count != len(re.findall(r"^ *rpc ", proto, re.MULTILINE)):
        raise ValueError(f"{API_PROTO.name}: a service or a method lacks its comment or its route")
    return page.partition(METHODS_HEADING)[0] + "\n".join(lines)


def main() -> None:
    definitions = parse(PROTO.read_text(encoding="utf-8"))
    if missing := uncommented(definitions):
        sys.exit(f"{PROTO.name} has no comment on {', '.join(missing)}")
    REFERENCE.write_text(render(definitions), encoding="utf-8")
    page = render_api(API.read_text(encoding="utf-8"), API_PROTO.read_text(encoding="utf-8"))
    API.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
