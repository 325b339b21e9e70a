"""The scene file: YAML, named by its file, read as people type it."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from samelaw.errors import InputError
from samelaw.world.base import validated
from samelaw.world.checks import angle_fault, geometry_fault
from samelaw.world.file_names import require_utf8
from samelaw.world.scene import Scene
from samelaw.world.tables import plain_number, read_saved_text

MAX_BYTES = 2**20
MAX_VALUES = 50_000  # YAML aliases can make a small file stand for a huge one.
MAX_DEPTH = 24
SPELLINGS = {"color": "colour", "center": "centre"}
KEYWORD_FIELDS = {"family", "kind", "colour"}
KEYWORD = re.compile(r"[A-Za-z0-9_-]+")
TEXT_FIELDS = {"name", "level", "base", "arm", "ensemble_key", "first_frame"}
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]+([,.][0-9]+)?([eE][-+]?[0-9]+)?")
UNDERSCORED_NUMBER = re.compile(r"[-+0-9.eE]*[0-9.]_[-+0-9.eE_]*")  # Pydantic reads 4_5 as 45.
SPLIT_DECIMAL = "inside { } or [ ] a comma separates values, so write decimals with a point"
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_scene(path: Path | str) -> Scene:
    """Reads and checks a scene file."""
    path = Path(path)
    require_utf8(path.name)
    fields = _Reader(path).value(_document(path))
    newest = Scene.model_fields["format"].default
    if str(fields.get("format")).isdecimal() and float(fields["format"]) > newest:
        raise InputError(
            f"{path}: format {fields['format']} is newer than this samelaw's, {newest}; "
            "upgrade samelaw to read it"
        )
    if isinstance(fields.get("design"), dict):
        fields["design"] = list(fields["design"].items())
    if isinstance(fields.get("first_frame"), str):
        fields["first_frame"] = path.parent / fields["first_frame"]
    scene = validated(Scene, fields | {"name": path.stem}, str(path))
    if fault := angle_fault(scene):
        raise InputError(f"{path}: {fault}")
    return checked(scene, str(path))


def _document(path: Path) -> yaml.MappingNode:
    text = read_saved_text(path, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
        # Composing recurses, so depth and size are measured first, on the flat stream of events.
        depth = 0
        for count, event in enumerate(yaml.parse(text, Loader=LOADER)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            _refuse_excess(path, count, depth)
        document = yaml.compose(text, Loader=LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = "\t" in "".join(text.split("\n")[line : line + 1])
        cause = "indent with spaces, not tabs" if tabbed else error.problem
        raise InputError(f"{path}, line {line + 1}: not valid YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(document, yaml.MappingNode):
        raise InputError(f"{path}: not a scene; expected fields such as family and rail")
    return document


def _refuse_excess(path: Path, values: int, depth: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{path}: beyond the limit of {MAX_VALUES} values")
    if depth > MAX_DEPTH:
        raise InputError(f"{path}: nested beyond the limit of {MAX_DEPTH} levels")


def checked(scene: Scene, source: str) -> Scene:
    """The scene, or an InputError that names `source` if it cannot be built."""
    if fault := geometry_fault(scene):
        raise InputError(f"{source}: {fault}")
    return scene


class _Reader:
    """Turns YAML nodes into plain values, leaving numbers as text for the schema to convert."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = 0

    def value(self, node: yaml.Node, field: str = "", depth: int = 0) -> Any:
        self.count += 1
        _refuse_excess(self.path, self.count, depth)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            if _splits_a_decimal(node):
                raise InputError(f"{self._place(node)}: {field}: {SPLIT_DECIMAL}")
            return [self.value(item, field, depth + 1) for item in node.value]
        text = node.value.strip()
        if field in KEYWORD_FIELDS:
            if not KEYWORD.fullmatch(text):
                raise InputError(
                    f"{self._place(node)}: {field} must be one plain word, not {text!r}"
                )
            return text.lower()
        if field not in TEXT_FIELDS and NUMBER.fullmatch(text):
            return plain_number(text)
        if field not in TEXT_FIELDS and UNDERSCORED_NUMBER.fullmatch(text):
            raise InputError(f"{self._place(node)}: {field} is {text!r}, which is not a number")
        return text

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        fields: dict[str, Any] = {}
        for key, item in node.value:
            place = self._place(key)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{place}: expected a field's name before the colon")
            name = re.sub(r"[\s-]+", "_", key.value.strip().lower())
            name = SPELLINGS.get(name, name)
            if name[:1].isdigit():
                raise InputError(f"{place}: {SPLIT_DECIMAL}")
            if ":" in name:
                raise InputError(f"{place}: put a space after the colon in {key.value}")
            if name in fields:
                raise InputError(f"{place}: {name} is given twice")
            if name == "<<" and isinstance(item, yaml.MappingNode):
                merged |= self.value(item, "", depth)
            elif not item.tag.endswith(":null"):
                fields[name] = self.value(item, name, depth)
        return merged | fields

    def _place(self, node: yaml.Node) -> str:
        return f"{self.path}, line {node.start_mark.line + 1}"


def _splits_a_decimal(node: yaml.SequenceNode) -> bool:
    """True of `[0,1, 1,1]` and `[0,1,1,1]`, but not of `[0,1]` or `[0,0,2]`, which can be meant."""
    if not all(isinstance(item, yaml.ScalarNode) for item in node.value):
        return False
    joined = [
        left.end_mark.index + 1 == right.start_mark.index
        and "." not in left.value
        and right.value.split(";")[0].isdigit()
        for left, right in pairwise(node.value)
    ]
    semicolon = any(";" in item.value for item in node.value)
    spaced = any(b.start_mark.index - a.end_mark.index > 1 for a, b in pairwise(node.value))
    return any(joined) and (len(node.value) > 3 or spaced or semicolon)


def scene_text(scene: Scene, directory: Path | None = None) -> str:
    """The scene as its file holds it, without the values that are defaults.

    `first_frame` is written relative to the file's `directory`, and only if that is given.
    """
    fields = _with_kinds(scene.model_dump(mode="json", exclude_defaults=True), scene)
    del fields["name"]
    if scene.design:
        fields["design"] = dict(scene.design)
    if scene.first_frame and directory:
        image = scene.first_frame.resolve().relative_to(directory.resolve(), walk_up=True)
        fields["first_frame"] = image.as_posix()
    document = {"format": scene.format} | fields
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)


def save_scene(scene: Scene, path: Path | str) -> None:
    """Writes a scene file."""
    Path(path).write_text(scene_text(scene, Path(path).parent), encoding="utf-8")


def _with_kinds(dumped: Any, source: Any) -> Any:
    """Puts back each term's `kind`, which is a default and yet needed to read the term."""
    if isinstance(dumped, list):
        return [_with_kinds(*pair) for pair in zip(dumped, source, strict=True)]
    if not isinstance(dumped, dict):
        return dumped
    kind = {"kind": source.kind} if hasattr(source, "kind") else {}
    return kind | {key: _with_kinds(value, getattr(source, key)) for key, value in dumped.items()}
