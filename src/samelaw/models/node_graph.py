"""The node graph of a ComfyUI workflow in API format: loading, lookup and traversal."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.world.tables import read_text

Graph = dict[str, dict[str, Any]]
Slot = tuple[str, str]  # A node and one of its inputs.

SAVER = re.compile(r"SaveVideo|SaveWEBM|SaveAnimated|VideoCombine")
SAMPLER = re.compile(r"Sampler(?!Select)")
ENHANCER = re.compile(r"TextGenerate|LLM|Ollama|Prompt.*(Enhanc|Exten|Rewrit)|Enhanc.*Prompt")


class NodeGraph:
    def __init__(self, path: Path) -> None:
        self.path, self.graph = path, _load(path)

    def named(self, node: str) -> str:
        kind = self.graph.get(node, {}).get("class_type")
        return f"node {node} ({kind})" if kind else f"node {node}"

    def find_samplers(self, names: Sequence[str], output: str) -> list[str]:
        """Return the nodes in `names`, or else the samplers that `output` depends on."""
        return [self.find_node("sampler", name) for name in names] or [
            node
            for node in sorted(self.find_ancestors(output, live=True))
            if SAMPLER.search(self.graph[node]["class_type"])
            and any(self.list_sources(node, False))
        ]

    def find_ancestors(self, start: str, *, live: bool) -> set[str]:
        """The node and all that it needs; with `live`, only what affects its result."""
        found, waiting = {start}, [start]
        while waiting:
            new = set(self.list_sources(waiting.pop(), live)) - found
            found |= new
            waiting += new
        return found

    def list_sources(self, node: str, live: bool) -> Iterator[str]:
        kind, inputs = self.graph[node]["class_type"], self.graph[node]["inputs"]
        unused = set()
        if live and isinstance(side := self.get_constant(inputs.get("switch")), bool):
            unused.add("on_false" if side else "on_true")
        if live and (self.get_constant(inputs.get("bypass")) is True or kind == "GetImageSize"):
            unused.add("image")
        for name, value in inputs.items():
            if is_link(value) and name not in unused:
                if value[0] not in self.graph:
                    raise self.create_error(
                        f"{self.named(node)} needs node {value[0]}, which is absent"
                    )
                yield value[0]

    def get_constant(self, value: Any) -> Any:
        """An input's value, followed through primitive nodes; None if it is computed."""
        for _ in self.graph:
            if not is_link(value):
                return value
            value = self.graph.get(value[0], {}).get("inputs", {}).get("value")
        return None

    def find_output(self, names: Sequence[str]) -> str:
        savers = [self.find_node("output", name) for name in names] or [
            node for node, body in self.graph.items() if SAVER.search(body["class_type"])
        ]
        if len(savers) != 1:
            raise self.create_error(
                f"{len(savers)} nodes save a video; name the one in backend.bindings.output"
            )
        return savers[0]

    def find_slot(self, role: str, binding: str) -> Slot:
        name, _, field = binding.partition(".")
        node = self.find_node(role, name)
        if field not in (inputs := self.graph[node]["inputs"]):
            raise self.create_error(
                f"{role} is bound to {binding}, but {self.named(node)} has only the inputs "
                f"{', '.join(inputs)}; correct backend.bindings.{role}"
            )
        return node, field

    def find_node(self, role: str, name: str) -> str:
        if name in self.graph:
            return name
        matches = [node for node in self.graph if node.endswith(f":{name}")]
        if len(matches) == 1:
            return matches[0]
        if role == "image" and not matches:
            raise self.create_error(
                f"the image never reaches the sampler, because node {name} is absent; a bypassed "
                "node is not exported, so enable it, or correct backend.bindings.image"
            )
        fault = f"could be {' or '.join(matches)}" if matches else "is absent"
        raise self.create_error(f"node {name} {fault}; correct backend.bindings.{role}")

    def create_error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")


def _load(path: Path) -> Graph:
    try:
        document = json.loads(
            read_text(path), parse_float=lambda text: normalize_number(float(text))
        )
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    nodes = document.values() if isinstance(document, dict) else []
    if not nodes or not all(
        isinstance(node, dict)
        and isinstance(node.get("class_type"), str)
        and isinstance(node.get("inputs"), dict)
        for node in nodes
    ):
        raise InputError(f"{path}: not in API format; in ComfyUI, save it with Export (API)")
    return {
        name: {"class_type": node["class_type"], "inputs": node["inputs"]}
        for name, node in document.items()
    }


def is_link(value: Any) -> bool:
    return isinstance(value, list) and [type(item) for item in value] == [str, int]


def normalize_number(number: float) -> float:
    """5.0 as 5, which is how ComfyUI's editor writes it."""
    return int(number) if float(number).is_integer() else number
