"""Runway's API, which serves Gen-4.5, Veo, Kling and others under one key."""

from typing import ClassVar, Literal

import httpx
from pydantic import Field, PositiveInt

from samelaw.errors import InputError
from samelaw.models.base import Ask
from samelaw.models.hosted import Hosted
from samelaw.models.service import Json, Link, dig, join_fields, parse_json, task_id

MODERATION_PREFIXES = ("SAFETY.", "INPUT_PREPROCESSING.SAFETY.")


class Runway(Hosted):
    """`durations` are the model's lengths in seconds, and `inputs` the optional fields it takes."""

    kind: ClassVar[str] = "runway"
    extra_headers: ClassVar[dict[str, str]] = {"X-Runway-Version": "2024-11-06"}
    fixed: ClassVar[frozenset[str]] = frozenset(
        {"model", "promptImage", "promptText", "duration", "seed", "negativePrompt"}
    )

    key_env: str = "RUNWAYML_API_SECRET"
    poll_seconds: float = Field(default=5, gt=0)
    durations: tuple[PositiveInt, ...] = Field(min_length=1)
    inputs: tuple[Literal["ratio", "seed", "negativePrompt"], ...] = ("ratio",)
    max_prompt_length: PositiveInt | None = None

    def usual_url(self) -> str:
        return "https://api.dev.runwayml.com"

    def identity(self) -> Json:
        limits = ("durations", "max_prompt_length")
        return {name: value for name, value in super().identity().items() if name not in limits}

    @property
    def unsent(self) -> dict[str, str]:
        sent = {"negative_prompt"} if "negativePrompt" in self.inputs else set()
        return {role: advice for role, advice in super().unsent.items() if role not in sent}

    def get_nearest_duration(self, duration: float) -> float:
        """A tie goes to the longer clip, which is less likely to end before the motion does."""
        return min(self.durations, key=lambda each: (abs(each - duration), -each))

    def check(self, ask: Ask) -> None:
        length = len(ask.prompt.encode("utf-16-le")) // 2
        if self.max_prompt_length and length > self.max_prompt_length:
            raise InputError(
                f"the prompt has {length} characters, and backend.max_prompt_length is "
                f"{self.max_prompt_length}"
            )

    def body(self, ask: Ask, image: str) -> Json:
        optional = {
            "ratio": "{}:{}".format(*ask.canvas),
            "seed": ask.seed,
            "negativePrompt": ask.negative_prompt,
        }
        return {
            "model": self.model,
            # A bare URI is a reference image for some models.
            "promptImage": [{"uri": image, "position": "first"}],
            "promptText": ask.prompt,
            "duration": round(ask.duration),
            **{name: optional[name] for name in self.inputs if optional[name] != ""},
            **({"promptExpansionMode": "disabled"} if self.model == "h3_max" else {}),
            **self.parameters,
        }

    def submit(self, body: Json) -> Json:
        return {"id": task_id(self.create("/v1/image_to_video", body).get("id"))}

    def poll(self, task: Json) -> Link | None:
        answer = self.read(f"/v1/tasks/{task['id']}")
        state = answer.get("status")
        if state in ("FAILED", "CANCELLED"):
            raise self.ended(self.explain(answer) or state.lower())
        if state != "SUCCEEDED":
            return None
        url = next(iter(answer.get("output") or ()), None)
        return self.build_link(url, credits=dig(answer, "cost", "credits"))

    def is_task_failure(self, response: httpx.Response) -> bool:
        return parse_json(response).get("status") == "FAILED"

    def explain(self, answer: Json) -> str:
        return join_fields(answer, "failureCode", "failure", "error", "issues")

    def is_moderation(self, cause: str) -> bool:
        return cause.startswith(MODERATION_PREFIXES)
