"""A ComfyUI workflow in API format, and the bindings that say where a request goes into it."""

import copy
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from samelaw.models.base import Ask
from samelaw.models.node_graph import ENHANCER, Graph, NodeGraph, normalize_number
from samelaw.models.settings import listed
from samelaw.world.base import Frozen

ENHANCER_SWITCH = re.compile(r"enhance_?prompt|prompt_?(enhanc|exten|rewrit)", re.IGNORECASE)


Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: list(map(str, listed(value))))]


class Bindings(Frozen):
    """Where each value goes, as `node.input` or a list of them. Node 98 also matches `129:98`.

    `seconds` gets the time from the first frame to the last, and `half_steps` the step at which a
    second expert takes over. `output` and `sampler` name nodes that are not recognised by their
    class. Width and height must be multiples of `multiple`.
    """

    image: Names
    prompt: Names
    seed: Names
    width: Names
    height: Names
    negative_prompt: Names = ()
    frames: Names = ()
    seconds: Names = ()
    fps: Names = ()
    steps: Names = ()
    half_steps: Names = ()
    guidance: Names = ()
    output: Names = ()
    sampler: Names = ()
    multiple: int = 1


def values_of(ask: Ask) -> dict[str, Any]:
    """What each binding but the image gets. What the model leaves open stays as it was saved."""
    values = {
        "prompt": ask.prompt,
        "negative_prompt": ask.negative_prompt,
        "seed": ask.seed,
        "width": ask.canvas[0],
        "height": ask.canvas[1],
        "frames": ask.frames,
        "seconds": normalize_number((ask.frames - 1) / ask.fps),
        "fps": normalize_number(ask.fps),
        "steps": ask.steps,
        "half_steps": ask.steps and ask.steps // 2,
        "guidance": ask.guidance,
    }
    return {role: value for role, value in values.items() if value is not None}


class Workflow(NodeGraph):
    """The part of a workflow that its one video depends on. Previews and the like are dropped."""

    def __init__(self, path: Path, bindings: Bindings) -> None:
        super().__init__(path)
        self.bindings = bindings
        self.slots = {
            role: [self.find_slot(role, name) for name in names]
            for role, names in bindings
            if role not in ("output", "sampler", "multiple")
        }
        self.output = self.find_output(bindings.output)
        for role, slots in self.slots.items():
            for node, name in slots:
                if role not in ("steps", "half_steps", "guidance"):
                    self.graph[node]["inputs"][name] = f"<{role}>"
        if "filename_prefix" in self.graph[self.output]["inputs"]:
            self.graph[self.output]["inputs"]["filename_prefix"] = "<file>"
        self._live = self.find_ancestors(self.output, live=True)
        self.samplers = self.find_samplers(bindings.sampler, self.output)
        self._check_wiring()
        self.graph = {
            node: self.graph[node] for node in self.find_ancestors(self.output, live=False)
        }

    def check(self, ask: Ask) -> None:
        """Refuses what the workflow would silently not do."""
        if any(side % self.bindings.multiple for side in ask.canvas):
            raise self.create_error(f"model.canvas must be multiples of {self.bindings.multiple}")
        for role, value in values_of(ask).items():
            for node, _ in self.slots[role]:
                if node not in self._live and role != "negative_prompt":
                    raise self.create_error(
                        f"{role} goes to {self.named(node)}, which is switched off or unconnected"
                        + (f"; to run it as saved, set model.{role}=null" * (role in vars(ask)))
                    )
                is_whole = node in self.graph and self.graph[node]["class_type"] == "PrimitiveInt"
                if is_whole and not isinstance(value, int):
                    raise self.create_error(f"{self.named(node)} takes whole {role}, not {value:g}")

    def bound(self, values: dict[str, Any]) -> Graph:
        graph = copy.deepcopy(self.graph)
        for role, value in values.items():
            for node, name in self.slots[role]:
                if node in graph:
                    graph[node]["inputs"][name] = value
        return graph

    def _check_wiring(self) -> None:
        if not (self.slots["frames"] or self.slots["seconds"]):
            raise self.create_error("bind its length, with backend.bindings.frames or .seconds")
        if not self.samplers:
            raise self.create_error("no sampler found; name its node in backend.bindings.sampler")
        for node in sorted(self._live):
            inputs = self.graph[node]["inputs"]
            rewrites = ENHANCER.search(self.graph[node]["class_type"]) and any(
                source in self.find_ancestors(node, live=True) for source, _ in self.slots["prompt"]
            )
            if rewrites or any(
                self.get_constant(inputs[name]) is True
                for name in filter(ENHANCER_SWITCH.match, inputs)
            ):
                raise self.create_error(
                    f"the prompt enhancer, {self.named(node)}, is on and would rewrite the "
                    "prompts; switch it off and export the workflow again"
                )
        feeding = {sampler: self.find_ancestors(sampler, live=True) for sampler in self.samplers}
        for role, needs in (("image", all), ("prompt", all), ("seed", any)):
            nodes = {node for node, _ in self.slots[role]}
            if not needs(nodes & sources for sources in feeding.values()):
                raise self.create_error(
                    f"the {role} ({', '.join(map(self.named, sorted(nodes)))}) never reaches the "
                    "sampler; connect it, switch off any bypass, and export the workflow again"
                )
