"""A ComfyUI server, running the user's own workflow."""

import hashlib
import io
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar
from urllib.parse import quote, urlencode

import yaml
from pydantic import Field

from samelaw.errors import InputError
from samelaw.models.base import Ask, Request
from samelaw.models.binding_search import resolve_bindings
from samelaw.models.node_graph import Graph
from samelaw.models.service import (
    Failed,
    Json,
    Link,
    Order,
    Rejected,
    Service,
    dig,
    task_id,
)
from samelaw.models.settings import LocalPath, LocalPaths, Revision, Stamps, stamps
from samelaw.models.workflow import Bindings, Workflow, values_of
from samelaw.world.base import validated

FOLDER = "samelaw"
VIDEO_SUFFIXES = (".mp4", ".webm", ".mkv", ".mov", ".webp", ".gif")


class ComfyUI(Service):
    """`bindings` override those that are found in the graph or given by the stock `template`.

    The server's model files cannot be seen from here. `weights` names them where they can, and
    `revision` stands for them where they cannot.
    """

    kind: ClassVar[str] = "comfyui"
    names_tasks: ClassVar[bool] = True

    poll_seconds: float = Field(default=1, gt=0)
    workflow: LocalPath | None = None
    template: str | None = None
    bindings: dict[str, Any] = Field(default_factory=dict)
    weights: LocalPaths = ()
    revision: Revision | None = None

    def usual_url(self) -> str:
        return "http://127.0.0.1:8188"

    @cached_property
    def flow(self) -> Workflow:
        if self.workflow is None:
            raise InputError("name the workflow, saved in API format, with backend.workflow=FILE")
        stock = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
        if self.template and self.template not in stock:
            raise InputError(f"backend.template={self.template} is none of {', '.join(stock)}")
        bindings = resolve_bindings(self.workflow, stock.get(self.template, {}), self.bindings)
        return Workflow(self.workflow, validated(Bindings, bindings, "backend.bindings"))

    def identity(self) -> Json:
        """The graph counts, not the file: saving it again, with a new random seed, buys nothing."""
        slots = {role: slots for role, slots in self.flow.slots.items() if slots}
        text = json.dumps([self.flow.graph, slots], sort_keys=True)
        return {"graph": hashlib.sha256(text.encode()).hexdigest(), "revision": self.revision}

    def files(self) -> list[Path]:
        return [*filter(None, [self.workflow]), *self.weights]

    def opaque_files(self) -> list[Path]:
        return list(self.weights)

    @property
    def unsent(self) -> dict[str, str]:
        roles = ("negative_prompt", "steps", "guidance")
        return {
            role: f"give backend.bindings.{role}" for role in roles if not self.flow.slots[role]
        }

    @cached_property
    def _first_stamps(self) -> Stamps:
        return stamps(self.weights)

    def check(self, ask: Ask) -> None:
        self.flow.check(ask)

    def prepare(self, ask: Ask) -> dict[str, str]:
        version = dig(self.probe("/system_stats"), "system", "comfyui_version")
        if version is None:
            raise InputError(f"{self.base} is not a ComfyUI server; correct backend.url")
        graph = self.flow.bound(values_of(ask))
        kinds = sorted({node["class_type"] for node in graph.values()})
        schemas = {kind: self.read(f"/object_info/{quote(kind, '')}").get(kind) for kind in kinds}
        if faults := list(self._faults(graph, schemas)):
            raise InputError(f"{self.workflow} cannot run on {self.base}: {'; '.join(faults[:5])}")
        if self._first_stamps or self.revision:
            # It keeps a model in memory by its file's name, also after the file is replaced.
            self.read("/free", "POST", json={"free_memory": True})
        return {"comfyui": str(version)}

    def _faults(self, graph: Graph, schemas: Json) -> Iterator[str]:
        bound = {slot for slots in self.flow.slots.values() for slot in slots}
        for node, body in sorted(graph.items()):
            schema, named = schemas[body["class_type"]], self.flow.named(node)
            if not schema:
                yield f"{named} is not installed"
                continue
            if schema.get("api_node"):
                yield f"{named} calls a paid service, which no budget would limit"
            declared = {
                name: spec
                for group in ("required", "optional")
                for name, spec in (dig(schema, "input", group) or {}).items()
            }
            for name, value in body["inputs"].items():
                if (node, name) in bound and name.partition(".")[0] not in declared:
                    yield f"{named} has no input {name}"
                elif name not in declared or (node, name) in self.flow.slots["image"]:
                    continue
                elif fault := _out_of_range(value, *declared[name][:2]):
                    yield f"{named}: {name} is {value!r}, {self.printable(fault)}"

    def order(self, request: Request, ticket: str) -> Order:
        if stamps(self.weights) != self._first_stamps:
            raise Rejected("backend.weights changed during the run; run it again")
        request.image().save(buffer := io.BytesIO(), "PNG")
        png = buffer.getvalue()
        # Named by its bytes, since a queued job reads the file only when its turn comes.
        files = {"image": (f"{hashlib.sha256(png).hexdigest()[:24]}.png", png, "image/png")}
        saved = self.read("/upload/image", "POST", files=files, data={"subfolder": FOLDER})
        image = "/".join(filter(None, [saved.get("subfolder"), saved.get("name")]))
        values = values_of(request) | {"image": image}
        graph = self.flow.bound(values)
        for node in self.flow.samplers:  # An input that no node declares defeats the cache.
            graph[node]["inputs"]["samelaw_nonce"] = ticket
        if "filename_prefix" in (saver := graph[self.flow.output]["inputs"]):
            saver["filename_prefix"] = f"{FOLDER}/{ticket}"
        sent = {role: value for role, value in values.items() if self.flow.slots[role]}
        return Order({"prompt": graph, "client_id": FOLDER, "prompt_id": ticket}, sent)

    def submit(self, body: Json) -> Json:
        answer = self.create("/prompt", body)
        if answer.get("node_errors"):
            raise Rejected(self.printable(self.explain(answer)))
        return self.task_named(task_id(answer.get("prompt_id")))

    def task_named(self, name: str) -> Json:
        return {"id": name, "server": self.base}

    def poll(self, task: Json) -> Link | None:
        name = task["id"]
        job = self.read(f"/history/{name}").get(name)
        if not job:
            queue = self.read("/queue")
            waiting = [*queue.get("queue_running", []), *queue.get("queue_pending", [])]
            if any(item[1] == name for item in waiting):
                return None
            job = self.read(f"/history/{name}").get(name)  # It may have finished meanwhile.
        return self._video(job) if job else self._left_behind(task)

    def _video(self, job: Json) -> Link:
        told = dict(dig(job, "status", "messages") or [])
        if error := told.get("execution_error"):
            where = f"node {error.get('node_id')} ({error.get('node_type')})"
            raise self.ended(f"{where}: {error.get('exception_message')}")
        if dig(job, "status", "status_str") != "success":
            raise Failed("the job was interrupted on the server")
        if set(dig(told, "execution_cached", "nodes") or []) & set(self.flow.samplers):
            raise Failed("the server answered from its cache and did not sample")
        for listed in (dig(job, "outputs", self.flow.output) or {}).values():
            for file in listed if isinstance(listed, list) else []:
                if str(dig(file, "filename")).lower().endswith(VIDEO_SUFFIXES):
                    return self._link(file)
        raise Failed(f"the job succeeded, but {self.flow.named(self.flow.output)} saved no video")

    def _left_behind(self, task: Json) -> Link:
        """A restarted server has forgotten its history, but still has its files."""
        link = self._link({"filename": f"{task['id']}_00001_.mp4", "subfolder": FOLDER})
        if self.fetch(link.url.removeprefix(self.base)).is_success:
            return link
        raise self.create_not_found_error(task)

    def _link(self, file: Json) -> Link:
        query = {"subfolder": "", "type": "output"} | file
        where = urlencode({name: query[name] for name in ("filename", "subfolder", "type")})
        return Link(f"{self.base}/view?{where}", PurePosixPath(file["filename"]).suffix.lower())

    def download(self, link: Link, out: Path, headers: dict[str, str] | None = None) -> None:
        super().download(link, out, self.credentials)  # The file is on the server itself.

    def explain(self, answer: Json) -> str:
        faults = [
            f"node {node} ({body.get('class_type')}): {fault['message']}: {fault['details']}"
            for node, body in (answer.get("node_errors") or {}).items()
            for fault in body["errors"]
        ]
        return "; ".join(faults) or str(dig(answer, "error", "message") or "")


def _out_of_range(value: Any, kind: Any, limits: Any = None) -> str | None:
    """Why a node would not take a value, going by its schema."""
    limits = limits or {}
    choices = limits.get("options") if kind == "COMBO" else kind
    if isinstance(choices, list) and isinstance(value, str) and value not in choices:
        is_upload = any(name.endswith("_upload") for name in limits)  # Their lists omit folders.
        return None if is_upload else f"but the server has only {choices[:8]}"
    low, high = limits.get("min"), limits.get("max")
    if isinstance(value, int | float) and None not in (low, high) and not low <= value <= high:
        return f"outside {low} to {high}"
    return None
