"""Back ends that work through a server: submit a task, poll it, download its video.

Each way of going wrong has its own exception, because each says something different about whether
a task exists and was paid for.
"""

import logging
import os
import re
import sys
import time
from abc import abstractmethod
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import httpx
from pydantic import Field, field_validator

from samelaw.errors import InputError
from samelaw.models.base import Backend, Refused, Request

Json = dict[str, Any]

TRIES = 7
LONGEST_WAIT = 900.0
LARGEST_VIDEO = 2**31
PATIENCE = httpx.Timeout(120, connect=15)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Rejected(InputError):
    """The server turned a request down, so no task came of it."""


class Busy(Rejected):
    """The request may be sent again, after at least `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.wait = wait


class InvalidRequestError(Rejected):
    """The server rejected this request's content, so other requests may still be accepted."""


class Uncertain(InputError):
    """A creating request went out and got no clear answer: a task may exist."""


class Failed(InputError):
    """The task ended without a video."""


class Vanished(Failed):
    """A server that charges nothing has no trace of the task, so it may be submitted again."""


class Unreachable(InputError):
    """The task may have a video, but it cannot be fetched."""


class Order(NamedTuple):
    """A creating request's body, and what provenance keeps of it."""

    body: Json
    summary: Json


class Link(NamedTuple):
    """`reported` holds what the server says about the video, for its provenance."""

    url: str
    suffix: str = ".mp4"
    reported: Json | None = None


class Service(Backend):
    """At most `concurrency` tasks are open at once, and a run waits `timeout` seconds for each."""

    names_tasks: ClassVar[bool] = False
    """Whether the ticket of an order becomes its task's id, so that no submission is uncertain."""

    scheme: ClassVar[str] = "Bearer"

    extra_headers: ClassVar[dict[str, str]] = {}
    """Sent with every API request."""

    url: str | None = None
    key_env: str | None = None
    concurrency: int = Field(default=2, ge=1, le=64)
    poll_seconds: float = Field(default=10, gt=0)
    timeout: float = Field(default=6 * 3600, gt=0)

    @field_validator("url")
    @classmethod
    def _address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = httpx.URL(url)
        except httpx.InvalidURL:
            parts = httpx.URL("")
        if parts.scheme not in ("http", "https") or not parts.host:
            raise ValueError("must be an address that starts with http:// or https://")
        if parts.userinfo or parts.query:
            raise ValueError("must hold no password or token; name its variable in key_env")
        if cls.paid and parts.scheme == "http" and not _is_loopback(parts.host):
            raise ValueError("must start with https://, because the key is sent to it")
        return url.rstrip("/")

    @field_validator("key_env")
    @classmethod
    def _variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be the upper-case name of an environment variable, not a key")
        return name

    @abstractmethod
    def usual_url(self) -> str:
        """Where the server is, unless the user says otherwise."""

    @abstractmethod
    def order(self, request: Request, ticket: str) -> Order:
        """Readies a creating request. Nothing is bought yet."""

    @abstractmethod
    def submit(self, body: Json) -> Json:
        """Sends it once. Returns what `poll` needs, with the task's `id`."""

    @abstractmethod
    def poll(self, task: Json) -> Link | None:
        """The finished video's link, or None while the task runs."""

    @abstractmethod
    def explain(self, answer: Json) -> str:
        """The cause in an answer that reports an error."""

    def is_moderation(self, cause: str) -> bool:
        return False

    def is_task_failure(self, response: httpx.Response) -> bool:
        """Whether `response` reports a failed task, whatever its HTTP status. It is not retried."""
        return False

    def task_named(self, name: str) -> Json:
        """What `poll` needs for a task that is yet to be submitted under this id."""
        return {"id": name}

    @property
    def base(self) -> str:
        """The server's address: the setting, the variable SAMELAW_<KIND>_URL, or the usual one."""
        variable = f"SAMELAW_{self.kind.upper()}_URL"
        try:
            return self.url or self._address(os.environ.get(variable) or None) or self.usual_url()
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{variable} {error}") from None

    @property
    def credentials(self) -> dict[str, str]:
        if self.key_env is None:
            return {}
        key = os.environ.get(self.key_env, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            fault = "holds spaces or unusual characters" if key else "is not set"
            raise InputError(f"the environment variable {self.key_env}, for the API key, {fault}")
        return {"Authorization": f"{self.scheme} {key}"}

    def create(
        self,
        path: str,
        body: Json,
        headers: dict[str, str] | None = None,
        files: Json | None = None,
    ) -> Json:
        """Posts a creating request exactly once: as JSON, or with `files` as a multipart form."""
        headers = self.credentials | self.extra_headers | (headers or {})
        content: Json = {"data": body, "files": files} if files else {"json": body}
        try:
            response = _client().post(self.base + path, headers=headers, **content)
        except NEVER_SENT as error:
            raise Busy(self._broken(error)) from None
        except httpx.HTTPError as error:
            raise Uncertain(self._broken(error)) from None
        if response.is_success:
            return parse_json(response)
        cause = self.cause(response)
        if response.status_code == 429:
            raise Busy(cause, _retry_after(response))
        if not response.is_client_error or response.status_code in (408, 499):
            raise Uncertain(cause)
        if self.is_moderation(cause):
            raise Refused(cause)
        raise (InvalidRequestError if response.status_code in (400, 413, 422) else Rejected)(cause)

    def fetch(self, path: str, method: str = "GET", **options: Any) -> httpx.Response:
        """A request that is safe to repeat, repeated until the server gives a settled answer."""

        def attempt() -> httpx.Response:
            headers = self.credentials | self.extra_headers
            try:
                response = _client().request(method, self.base + path, headers=headers, **options)
            except httpx.HTTPError as error:
                raise Busy(self._broken(error)) from None
            if _is_passing(response) and not self.is_task_failure(response):
                raise Busy(self.cause(response), _retry_after(response))
            return response

        return self.patiently(attempt)

    def read(self, path: str, method: str = "GET", **options: Any) -> Json:
        return self.parsed(self.fetch(path, method, **options))

    def probe(self, path: str) -> Json:
        """Read `path` with short retries, so that a wrong `url` or key fails quickly."""
        try:
            return self.model_copy(update={"poll_seconds": min(self.poll_seconds, 0.05)}).read(path)
        except Unreachable as error:
            raise InputError(
                f"{self.base} answers {error}; check backend.url and key_env"
            ) from None

    def parsed(self, response: httpx.Response) -> Json:
        if not (response.is_success or self.is_task_failure(response)):
            raise Unreachable(self.cause(response))
        return parse_json(response)

    def download(self, link: Link, out: Path, headers: dict[str, str] | None = None) -> None:
        """Saves a link's file. The key is not sent, since the link's host is someone else's."""

        def attempt() -> None:
            try:
                with _client().stream(
                    "GET", link.url, headers=headers, follow_redirects=True
                ) as response:
                    cause = f"the video's link answers HTTP {response.status_code}"
                    if _is_passing(response):
                        raise Busy(cause, _retry_after(response))
                    if not response.is_success:
                        raise Unreachable(f"{cause}; it may have expired")
                    _save(response, out)
            except httpx.InvalidURL, httpx.UnsupportedProtocol:
                raise Unreachable("the video's link is not a web address") from None
            except httpx.HTTPError as error:
                raise Busy(f"the download broke off ({type(error).__name__})") from None

        self.patiently(attempt)

    def patiently[T](self, attempt: Callable[[], T]) -> T:
        """Repeats while the server is Busy, waiting twice as long each time, or as it asks."""
        for tried in range(TRIES - 1):
            try:
                return attempt()
            except Busy as busy:
                wait = max(min(self.poll_seconds, 2) * 2**tried, busy.wait)
                if wait > LONGEST_WAIT:
                    raise
                if wait >= 1:
                    print(f"{busy}; trying again in {wait:.0f} s", file=sys.stderr)
                time.sleep(wait)
        return attempt()

    def cause(self, response: httpx.Response) -> str:
        told = self.printable(self.explain(parse_json(response)))
        return f"HTTP {response.status_code}: {told}".removesuffix(": ")

    def ended(self, cause: str) -> Exception:
        """What to raise for a task that ended without a video."""
        cause = self.printable(cause) or "the task ended without a video"
        return Refused(cause) if self.is_moderation(cause) else Failed(cause)

    def create_not_found_error(self, task: Json) -> InputError:
        """Return the error for a task that a self-hosted server does not know."""
        if task.get("server", self.base) != self.base:
            return Unreachable(f"the job went to {task['server']}; run with that backend.url")
        return Vanished("the server has no trace of the job")

    def printable(self, text: str) -> str:
        """A server's words on one line, without the key or the signatures of links."""
        if key := os.environ.get(self.key_env or "", "").strip():
            text = text.replace(key, "[key]")
        text = re.sub(r"(https?://[^\s?]+)\?\S+", r"\1", text)
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:600]

    def _broken(self, error: httpx.HTTPError) -> str:
        return f"no answer from {self.base} ({self.printable(str(error)) or type(error).__name__})"


def dig(answer: Any, *path: str) -> Any:
    """A nested value of a server's answer, or None if the answer has another shape."""
    for name in path:
        answer = answer.get(name) if isinstance(answer, dict) else None
    return answer


def join_fields(answer: Any, *names: str) -> str:
    return ": ".join(str(value) for name in names if (value := dig(answer, name)))


def collect_reported(**fields: Any) -> Json:
    """Return the fields that a server has filled in, for `Link.reported`."""
    return {name: value for name, value in fields.items() if value not in (None, "")}


def task_id(value: object) -> str:
    """A task's id, which goes into addresses and messages."""
    if not (isinstance(value, str) and re.fullmatch(r"\w[\w.:-]{0,199}", value, re.ASCII)):
        raise Uncertain("no usable task id was given")
    return value


@cache
def _client() -> httpx.Client:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # Below that it logs signed links,
    logging.getLogger("httpcore").setLevel(logging.WARNING)  # and this one redirects to them.
    # A reused connection that the server has closed would make a creating request uncertain.
    return httpx.Client(timeout=PATIENCE, limits=httpx.Limits(max_keepalive_connections=0))


def parse_json(response: httpx.Response) -> Json:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _save(response: httpx.Response, out: Path) -> None:
    with out.open("wb") as file:
        for chunk in response.iter_bytes():
            file.write(chunk)
            if file.tell() > LARGEST_VIDEO:
                raise Unreachable(f"the video is larger than {LARGEST_VIDEO / 2**30:g} GB")


def _is_passing(response: httpx.Response) -> bool:
    return response.status_code in (408, 429) or response.is_server_error


def _retry_after(response: httpx.Response) -> float:
    told = response.headers.get("retry-after", "0")
    try:
        if re.fullmatch(r"\d+(\.\d+)?", told):
            return float(told)
        return float(parsedate_to_datetime(told).timestamp() - time.time())
    except ValueError:
        return 0.0


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
