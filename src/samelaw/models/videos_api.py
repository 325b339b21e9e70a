"""A self-hosted server with the `/v1/videos` API of vLLM-Omni and SGLang."""

import io
import json
from pathlib import Path
from typing import Any, ClassVar

import httpx
from pydantic import Field, field_validator

from samelaw.errors import InputError
from samelaw.models.base import Ask, Request
from samelaw.models.service import (
    Json,
    Link,
    Order,
    Service,
    collect_reported,
    dig,
    parse_json,
    task_id,
)
from samelaw.models.settings import RequiredRevision, validate_parameters

RESERVED_FIELDS = frozenset(
    {"model", "prompt", "negative_prompt", "input_reference", "seed", "size", "width", "height"}
    | {"seconds", "num_frames", "fps", "num_inference_steps", "guidance_scale"}
)
POSTPROCESSING_FIELDS = ("enable_frame_interpolation", "enable_upscaling", "enable_teacache")


class VideosApi(Service):
    """`model` is the served model's name. `revision` identifies its weights and server options."""

    kind: ClassVar[str] = "videos_api"

    poll_seconds: float = Field(default=2, gt=0)
    model: str = Field(min_length=1)
    revision: RequiredRevision = Field(default="", validate_default=True)
    parameters: dict[str, Any] = Field(default_factory=dict)

    @field_validator("parameters")
    @classmethod
    def _validate_parameters(cls, parameters: Json) -> Json:
        for name in filter(parameters.get, POSTPROCESSING_FIELDS):
            raise ValueError(f"{name} alters the model's frames; leave it out")
        return validate_parameters(parameters, RESERVED_FIELDS)

    def usual_url(self) -> str:
        return "http://127.0.0.1:8000"

    @property
    def base(self) -> str:
        """OpenAI clients are configured with a trailing `/v1`, so it is accepted."""
        return super().base.removesuffix("/v1")

    def prepare(self, ask: Ask) -> dict[str, str]:
        """SGLang ignores a request's `model`, so the served name is checked here."""
        entries = self.probe("/v1/models").get("data") or []
        if self.model not in (names := [str(dig(entry, "id")) for entry in entries]):
            raise InputError(
                f"{self.base} serves {self.printable(', '.join(names)) or 'no model'}, not "
                f"backend.model={self.model}; correct backend.url or backend.model"
            )
        return {self.kind: self.model, "revision": self.revision}

    def order(self, request: Request, ticket: str) -> Order:
        width, height = request.canvas
        fields = {
            "model": self.model,
            "prompt": request.prompt,
            "negative_prompt": request.negative_prompt or None,
            "size": f"{width}x{height}",
            "width": width,
            "height": height,
            "num_frames": request.frames,
            "fps": f"{request.fps:.10g}",
            "num_inference_steps": request.steps,
            "guidance_scale": request.guidance,
            "seed": request.seed,
            "enable_frame_interpolation": False,
        } | self.parameters
        form = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in fields.items()
            if value is not None
        }
        request.image().save(buffer := io.BytesIO(), "PNG")
        files = {"input_reference": ("first_frame.png", buffer.getvalue(), "image/png")}
        return Order({"form": form, "files": files}, form)

    def submit(self, body: Json) -> Json:
        answer = self.create("/v1/videos", body["form"], files=body["files"])
        return {"id": task_id(answer.get("id")), "server": self.base}

    def poll(self, task: Json) -> Link | None:
        path = f"/v1/videos/{task['id']}"
        response = self.fetch(path)
        if response.status_code == 404 and not self.is_task_failure(response):
            raise self.create_not_found_error(task)  # A restart loses the jobs.
        job = self.parsed(response)
        if job.get("status") == "failed":
            raise self.ended(self.explain(job))
        if job.get("status") != "completed":
            return None
        url = str(job.get("url"))  # SGLang sets it if it uploads to a bucket.
        return Link(
            url if url.startswith(("http://", "https://")) else f"{self.base}{path}/content",
            reported=collect_reported(revised_prompt=job.get("revised_prompt")),
        )

    def is_task_failure(self, response: httpx.Response) -> bool:
        """vLLM-Omni returns a failed job with the HTTP status of its error."""
        return parse_json(response).get("status") == "failed"

    def download(self, link: Link, out: Path, headers: dict[str, str] | None = None) -> None:
        is_on_server = link.url.startswith(f"{self.base}/")
        super().download(link, out, self.credentials if is_on_server else None)

    def explain(self, answer: Json) -> str:
        return str(dig(answer, "error", "message") or answer.get("detail") or "")
