"""Closed models behind paid APIs: Alibaba's Model Studio, Volcengine's Ark, and fal."""

import base64
import io
import os
import re
from abc import abstractmethod
from typing import Any, ClassVar, Literal

import httpx
from pydantic import Field, field_validator

from samelaw.errors import InputError
from samelaw.models.base import Ask, Request
from samelaw.models.service import (
    Json,
    Link,
    Order,
    Service,
    Unreachable,
    collect_reported,
    dig,
    join_fields,
    task_id,
)
from samelaw.models.settings import validate_parameters
from samelaw.world.base import Frozen

IMG_URL_MODELS = re.compile(r"wanx?2\.[0-6]\b")
MODEL_STUDIO_MODERATION = re.compile(
    "DataInspectionFailed|IPInfringementSuspect|CustomRoleBlocked|FaqRuleBlocked"
)
SEEDANCE_VERSION = re.compile(r"seedance-(\d+)[-.](\d)\b")


class Hosted(Service):
    """`model` is the provider's id, and `parameters` are further fields of every request."""

    paid: ClassVar[bool] = True
    fixed: ClassVar[frozenset[str]] = frozenset()
    """The fields that a study sets itself. They decide the cost or the reading."""

    model: str = Field(pattern=r"^\w[\w./-]*$")
    parameters: dict[str, Any] = Field(default_factory=dict)

    @field_validator("parameters")
    @classmethod
    def _harmless(cls, parameters: Json) -> Json:
        return validate_parameters(parameters, cls.fixed)

    @abstractmethod
    def body(self, ask: Ask, image: str) -> Json:
        """The creating request, with the first frame as a data URI."""

    @property
    def unsent(self) -> dict[str, str]:
        return dict.fromkeys(("negative_prompt", "steps", "guidance"), "use backend.parameters")

    def prepare(self, ask: Ask) -> dict[str, str]:
        _ = self.credentials, self.base
        return {self.kind: self.model}

    def order(self, request: Request, ticket: str) -> Order:
        return Order(self.body(request, _data_uri(request)), self.body(request, "the first frame"))

    def build_link(self, url: object, **reported: Any) -> Link:
        if not (url and isinstance(url, str)):
            # It was paid for, so it is put to the user and not bought again.
            raise Unreachable(f"{self.kind} reports success but names no video")
        return Link(url, reported=collect_reported(**reported))


class _Presets(Hosted):
    """A provider with named resolutions at 16:9, one frame rate and whole seconds."""

    fps: ClassVar[int]

    resolution: int = Field(gt=0)

    @property
    @abstractmethod
    def seconds(self) -> range:
        """The supported durations."""

    def check(self, ask: Ask) -> None:
        if ask.duration not in self.seconds:
            raise InputError(
                f"it takes whole seconds from {self.seconds[0]} to {self.seconds[-1]}, "
                f"not {ask.duration:g}"
            )
        if ask.fps != self.fps:
            raise InputError(f"it runs at {self.fps} fps, not {ask.fps:g}")
        if not _is_wide(ask.canvas) or abs(ask.canvas[1] / self.resolution - 1) > 0.05:
            raise InputError(f"model.canvas must be 16:9 at backend.resolution={self.resolution}")


class ModelStudio(_Presets):
    """`workspace` and `region` default to DASHSCOPE_WORKSPACE and DASHSCOPE_REGION."""

    kind: ClassVar[str] = "modelstudio"
    fixed: ClassVar[frozenset[str]] = frozenset({"resolution", "ratio", "duration", "seed"})
    fps: ClassVar[int] = 30

    key_env: str = "DASHSCOPE_API_KEY"
    poll_seconds: float = Field(default=15, gt=0)
    workspace: str | None = None
    region: str | None = None

    @property
    def seconds(self) -> range:
        return range(2, 31)

    def usual_url(self) -> str:
        labels = []
        for name in ("workspace", "region"):
            variable = f"DASHSCOPE_{name.upper()}"
            labels.append(getattr(self, name) or os.environ.get(variable, "").strip())
            if not re.fullmatch(r"[A-Za-z0-9-]+", labels[-1]):
                raise InputError(f"name the key's {name} in {variable} or backend.{name}")
        return f"https://{'.'.join(labels)}.maas.aliyuncs.com/api/v1"

    def body(self, ask: Ask, image: str) -> Json:
        first_frame: Json = {"media": [{"type": "first_frame", "url": image}]}
        ratio = {"ratio": "16:9"}
        if IMG_URL_MODELS.match(self.model):  # Their aspect ratio is the first frame's.
            first_frame, ratio = {"img_url": image}, {}
        return {
            "model": self.model,
            "input": {"prompt": ask.prompt, **first_frame},
            "parameters": {
                "resolution": f"{self.resolution}P",
                **ratio,
                "duration": round(ask.duration),
                "seed": ask.seed,
                "prompt_extend": False,
                "watermark": False,
                **self.parameters,
            },
        }

    def submit(self, body: Json) -> Json:
        path = "/services/aigc/video-generation/video-synthesis"
        answer = self.create(path, body, {"X-DashScope-Async": "enable"})
        return {"id": task_id(dig(answer, "output", "task_id"))}

    def poll(self, task: Json) -> Link | None:
        output = self.read(f"/tasks/{task['id']}").get("output", {})
        state = dig(output, "task_status")
        if state == "UNKNOWN":
            raise Unreachable("the task has expired, or belongs to another workspace or region")
        if state in ("FAILED", "CANCELED"):
            raise self.ended(self.explain(output) or state.lower())
        if state != "SUCCEEDED":
            return None
        return self.build_link(output.get("video_url"), revised_prompt=output.get("actual_prompt"))

    def explain(self, answer: Json) -> str:
        return join_fields(answer, "code", "message")

    def is_moderation(self, cause: str) -> bool:
        return bool(MODEL_STUDIO_MODERATION.search(cause))


class Ark(_Presets):
    """Seedance 2.0 takes no seed. `ratio` defaults to what the version in `model` accepts."""

    kind: ClassVar[str] = "ark"
    fixed: ClassVar[frozenset[str]] = frozenset(
        {"model", "content", "resolution", "ratio", "duration", "frames"}
    )
    fps: ClassVar[int] = 24

    key_env: str = "ARK_API_KEY"
    ratio: Literal["16:9", "adaptive"] | None = None

    @property
    def seconds(self) -> range:
        return range(4, 31 if self._is_2_5_or_later else 16)

    @property
    def _is_2_5_or_later(self) -> bool:
        version = SEEDANCE_VERSION.search(self.model)
        return version is not None and (int(version[1]), int(version[2])) >= (2, 5)

    def usual_url(self) -> str:
        return "https://ark.cn-beijing.volces.com/api/v3"

    def body(self, ask: Ask, image: str) -> Json:
        return {
            "model": self.model,
            "content": [
                {"type": "text", "text": ask.prompt},
                {"type": "image_url", "image_url": {"url": image}, "role": "first_frame"},
            ],
            "resolution": f"{self.resolution}p",
            "ratio": self.ratio or ("adaptive" if self._is_2_5_or_later else "16:9"),
            "duration": round(ask.duration),
            "generate_audio": False,
            "watermark": False,
            **self.parameters,
        }

    def submit(self, body: Json) -> Json:
        return {"id": task_id(self.create("/contents/generations/tasks", body).get("id"))}

    def poll(self, task: Json) -> Link | None:
        answer = self.read(f"/contents/generations/tasks/{task['id']}")
        state = answer.get("status")
        if state in ("failed", "cancelled", "expired"):
            raise self.ended(self.explain(answer) or state)
        if state != "succeeded":
            return None
        return self.build_link(
            dig(answer, "content", "video_url"),
            revised_prompt=answer.get("revised_prompt"),
            seed=answer.get("seed"),
        )

    def explain(self, answer: Json) -> str:
        return join_fields(answer.get("error"), "code", "message")

    def is_moderation(self, cause: str) -> bool:
        return "SensitiveContentDetected" in cause


class FalFields(Frozen):
    """What an endpoint calls each input; null for one that it does not take."""

    image: str = "image_url"
    prompt: str = "prompt"
    negative_prompt: str | None = None
    seed: str | None = None
    duration: str | None = "duration"


class Fal(Hosted):
    """`durations` are the lengths on offer, each written as the endpoint wants it: 5, "5", "5s"."""

    kind: ClassVar[str] = "fal"
    scheme: ClassVar[str] = "Key"
    # By default fal may serve a request from another endpoint.
    extra_headers: ClassVar[dict[str, str]] = {"x-app-fal-disable-fallback": "true"}

    key_env: str = "FAL_KEY"
    poll_seconds: float = Field(default=5, gt=0)
    fields: FalFields = FalFields()
    durations: tuple[int | str, ...] = Field(default=("5",), min_length=1)

    def usual_url(self) -> str:
        return "https://queue.fal.run"

    def identity(self) -> Json:
        return {name: value for name, value in super().identity().items() if name != "durations"}

    @property
    def unsent(self) -> dict[str, str]:
        named = {role for role, name in self.fields if name}
        return {role: advice for role, advice in super().unsent.items() if role not in named}

    def check(self, ask: Ask) -> None:
        self._spelt(ask.duration)
        if self.fields.duration is None and len(self.durations) > 1:
            raise InputError("without fields.duration, backend.durations can hold only one length")
        if twice := sorted(set(self.parameters) & set(dict(self.fields).values())):
            raise InputError(f"parameters.{twice[0]} is set by the study; leave it out")

    def _spelt(self, seconds: float) -> int | str:
        for offered in self.durations:
            if str(offered).removesuffix("s") == f"{seconds:g}":
                return offered
        raise InputError(f"{seconds:g} s is not among backend.durations, {list(self.durations)}")

    def body(self, ask: Ask, image: str) -> Json:
        values = vars(ask) | {"image": image, "duration": self._spelt(ask.duration)}
        return self.parameters | {name: values[role] for role, name in self.fields if name}

    def submit(self, body: Json) -> Json:
        answer = self.create(f"/{self.model}", body)
        task = {"id": task_id(answer.get("request_id"))}
        for name in ("status", "response"):
            # The key goes wherever these point, so only the queue's own addresses are followed.
            if str(answer.get(f"{name}_url")).startswith(f"{self.base}/"):
                task[name] = answer[f"{name}_url"].removeprefix(self.base)
        return task

    def poll(self, task: Json) -> Link | None:
        usual = f"/{'/'.join(self.model.split('/')[:2])}/requests/{task['id']}"
        status = self.read(task.get("status", f"{usual}/status"))
        if status.get("status") != "COMPLETED":
            return None
        if status.get("error"):
            raise self.ended(join_fields(status, "error_type", "error"))
        response = self.fetch(task.get("response", usual))
        if response.status_code in (400, 422) or response.is_server_error:
            raise self.ended(self.cause(response))
        result = self.parsed(response)
        return self.build_link(
            dig(result, "video", "url"),
            revised_prompt=result.get("actual_prompt"),
            seed=result.get("seed"),
        )

    def is_task_failure(self, response: httpx.Response) -> bool:
        is_status = response.request.url.path.endswith("/status")
        return response.is_server_error and "x-fal-error-type" in response.headers and not is_status

    def explain(self, answer: Json) -> str:
        detail = answer.get("detail") or ""
        if not isinstance(detail, list):
            return str(detail)
        return "; ".join(join_fields(fault, "type", "loc", "msg") for fault in detail)

    def is_moderation(self, cause: str) -> bool:
        return "content_policy_violation" in cause


def _is_wide(canvas: tuple[int, int]) -> bool:
    return abs(canvas[0] / canvas[1] / (16 / 9) - 1) < 0.03


def _data_uri(request: Request) -> str:
    """The first frame as it is for a 16:9 model, and letterboxed for any other."""
    if _is_wide(request.canvas):
        png = request.first_frame.read_bytes()
    else:
        request.image().save(buffer := io.BytesIO(), "PNG")
        png = buffer.getvalue()
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
