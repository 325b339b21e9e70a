"""Finds a ComfyUI workflow's bindings by following its graph upstream from the samplers."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.models.node_graph import ENHANCER, NodeGraph, Slot, is_link
from samelaw.models.settings import listed

REQUIRED_ROLES = ("image", "prompt", "seed", "width", "height")
LENGTH_INPUTS = ("length", "num_frames", "frames_number")
TEXT_INPUTS = {"positive": ("text", "prompt"), "negative": ("text", "negative_prompt")}


def resolve_bindings(path: Path, stock: dict[str, Any], explicit: dict[str, Any]) -> dict[str, Any]:
    """Return `explicit` on top of a template's `stock` bindings, or of those found in the graph.

    Video keys hash the bound inputs, so the stock node numbers apply wherever they fit the graph.
    An explicit null removes a role.
    """
    bindings = explicit
    if stock or not explicit.keys() >= set(REQUIRED_ROLES):
        search = BindingSearch(path, explicit)
        defaults = {role: value for role, value in stock.items() if role not in explicit}
        if not (stock and search.matches(defaults)):
            defaults = search.find_bindings() | {"multiple": stock.get("multiple", 1)}
        bindings = defaults | explicit
        if missing := [role for role in REQUIRED_ROLES if not bindings.get(role)]:
            raise search.create_error(
                f"the {missing[0]} input never reaches the sampler, or cannot be identified; "
                "connect it and switch off any bypass, or set "
                f"backend.bindings.{missing[0]}=NODE.INPUT"
            )
    return {role: names for role, names in bindings.items() if names is not None}


class BindingSearch(NodeGraph):
    def __init__(self, path: Path, explicit: dict[str, Any]) -> None:
        super().__init__(path)
        output_names, sampler_names = (
            [str(name) for name in listed(explicit.get(role) or [])]
            for role in ("output", "sampler")
        )
        self.output = self.find_output(output_names)
        self.samplers = self.find_samplers(sampler_names, self.output)

    def matches(self, stock: dict[str, Any]) -> bool:
        """Whether every stock input exists, and the stock prompt input is the graph's."""
        try:
            slots = {r: self.find_slot(r, name) for r, name in stock.items() if r != "multiple"}
        except InputError:
            return False
        prompts = self._find_texts("positive")
        if "prompt" not in slots or not prompts:
            return True
        if slots["prompt"] in prompts and len(prompts) > 1:
            raise self.create_error(
                "the samplers take several prompts; list those that get the study's prompt, as in "
                f"backend.bindings={{prompt:{_format_slots(prompts)}}}"
            )
        return slots["prompt"] not in self._find_texts("negative") - prompts

    def find_bindings(self) -> dict[str, Any]:
        upstream = self._find_upstream(self.samplers)
        first = [s for s in self.samplers if self._find_upstream([s]) & set(self.samplers) == {s}]
        later = set(self.samplers) - set(first)
        latents = [node for node in upstream if self.graph[node]["inputs"].keys() & LENGTH_INPUTS]
        images = {(n, "image") for n in upstream if self.graph[n]["class_type"] == "LoadImage"}
        prompts = self._find_texts("positive")
        slots = {
            "image": images if len(images) == 1 else set(),
            "prompt": prompts,
            "negative_prompt": self._find_texts("negative") - prompts,
            "seed": self._trace_inputs(self._find_upstream(first), "seed", "noise_seed"),
            "width": self._trace_inputs(latents, "width"),
            "height": self._trace_inputs(latents, "height"),
            "steps": self._trace_inputs(upstream, "steps"),
            "half_steps": self._trace_inputs(later, "start_at_step")
            | self._trace_inputs(first if later else [], "end_at_step"),
            "guidance": self._trace_inputs(upstream, "cfg"),
        } | self._find_timing(latents)
        return {role: _format_slots(each) for role, each in slots.items() if each}

    def _find_upstream(self, nodes: Iterable[str]) -> set[str]:
        return {source for node in nodes for source in self.find_ancestors(node, live=True)}

    def _find_timing(self, latents: Iterable[str]) -> dict[str, set[Slot]]:
        """Return the slots of `fps`, and of `frames` or, behind seconds × fps, of `seconds`."""
        fps = self._trace_inputs(self._find_upstream([self.output]), "fps", "frame_rate")
        rates = {
            self.graph[node]["inputs"][name]
            for node, name in fps
            if not self._is_linked(node, name)
        }
        slots: dict[str, set[Slot]] = {"fps": fps, "frames": set(), "seconds": set()}
        for node, name in self._list_inputs(latents, LENGTH_INPUTS):
            source = self.graph[node]["inputs"][name][0] if self._is_linked(node, name) else node
            if not (operands := self._list_operands(source)):
                slots["frames"] |= self._trace(node, name)
                continue
            origins = self._trace_inputs([source], *operands)
            factors = re.findall(r"\ba\s*\*\s*(\d+)", self.graph[source]["inputs"]["expression"])
            if len(operands) == 2 and origins & fps:
                slots["seconds"] |= origins - fps
            elif len(operands) == 1 and rates & set(map(int, factors)):
                slots["seconds"] |= origins
                slots["fps"] = set()  # The expression fixes the rate.
        return slots

    def _find_texts(self, polarity: str) -> set[Slot]:
        """Return the text inputs behind the samplers' `positive` or `negative` conditioning."""
        slots: set[Slot] = set()
        pending, visited = list(self.samplers), set()
        while pending:
            if (node := pending.pop()) in visited:
                continue
            visited.add(node)
            if self.graph[node]["class_type"] == "ConditioningZeroOut":
                continue
            slots |= self._trace_inputs([node], *TEXT_INPUTS[polarity])
            active = set(self.list_sources(node, live=True))
            pending += [
                value[0]
                for name, value in self.graph[node]["inputs"].items()
                if name.startswith((polarity, "guider", "conditioning", "on_"))
                and is_link(value)
                and value[0] in active
            ]
        return slots

    def _trace_inputs(self, nodes: Iterable[str], *names: str) -> set[Slot]:
        return {slot for each in self._list_inputs(nodes, names) for slot in self._trace(*each)}

    def _trace(self, node: str, name: str) -> set[Slot]:
        """Return the input that sets this one; empty if an unknown node computes it."""
        for _ in self.graph:  # Bounds the search in a graph with a cycle.
            if not self._is_linked(node, name) or self.graph[node]["class_type"].startswith(
                "Primitive"
            ):
                return {(node, name)}
            source = self.graph[node]["inputs"][name][0]
            kind, inputs = self.graph[source]["class_type"], self.graph[source]["inputs"]
            if kind == "ResolutionSelector":
                return {(node, name)}
            # A template's switches are off by default; `Workflow.check` rejects an inactive input.
            names = [each for each in ("value", "on_false") if each in inputs]
            names += ["prompt"] if ENHANCER.search(kind) and "prompt" in inputs else []
            if len(names := names + self._list_operands(source)) != 1:
                break
            node, name = source, names[0]
        return set()

    def _list_inputs(self, nodes: Iterable[str], names: Iterable[str]) -> Iterator[Slot]:
        return ((n, name) for n in nodes for name in names if name in self.graph[n]["inputs"])

    def _list_operands(self, node: str) -> list[str]:
        is_expression = self.graph[node]["class_type"] == "ComfyMathExpression"
        return [
            name for name in self.graph[node]["inputs"] if is_expression and name != "expression"
        ]

    def _is_linked(self, node: str, name: str) -> bool:
        return is_link(self.graph[node]["inputs"][name])


def _format_slots(slots: Iterable[Slot]) -> list[str]:
    return [f"{node}.{name}" for node, name in sorted(slots)]
