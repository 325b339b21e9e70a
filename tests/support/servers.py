"""Loopback stand-ins for each server back end, written from their API references.

`faults[step]` lists what goes wrong with the next requests of a step (create, poll, download): an
HTTP status, "drop", a function to call, or None for nothing. "accepted" holds the same for after a
task was made, and "task" how the next tasks end.
"""

import base64
import email
import io
import json
import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import av
import numpy as np

KEY = "sk-dummy-0123456789"


@cache
def clip(frames, fps, size=(32, 18)):
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = size
        picture = av.VideoFrame.from_ndarray(np.zeros((*size[::-1], 3), np.uint8), "rgb24")
        for index in range(frames):
            picture.pts = index
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def tagged(video, name):
    """The video with a box that decoders skip, so that each task's file is its own."""
    return video + (8 + len(name)).to_bytes(4) + b"free" + name.encode()


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    time: float


@dataclass
class Task:
    id: str
    body: dict
    ending: str | None
    polls_left: int = 1
    fetched: bool = False


class Loopback:
    """Calls `answer(call)`, which gives a status, a body and perhaps headers; None hangs up."""

    def __init__(self, answer):
        self.calls = calls = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                where = urlsplit(self.path)
                query = {name: values[0] for name, values in parse_qs(where.query).items()}
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                call = Call(self.command, where.path, query, headers, body, time.monotonic())
                calls.append(call)
                if reply := answer(call):
                    status, content, *extra = reply
                    data = content if isinstance(content, bytes) else json.dumps(content).encode()
                    self.send_response(status)
                    for name, value in ({"Content-Length": len(data)} | dict(*extra)).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(data)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class StandIn:
    """`posts` counts creating requests, and `tasks` those that made a task."""

    authorization = f"Bearer {KEY}"
    prefix = ""

    def __init__(self):
        self.faults, self.tasks, self.posts, self.most_open = defaultdict(list), {}, 0, 0
        self.retry_after = "0"
        self.get_report = lambda task: {}  # Further fields of a finished task.
        self.video = lambda task: clip(*self.timing(task.body))
        self.lock = threading.Lock()
        self.api, self.files = Loopback(self._api), Loopback(self.download)
        self.url = self.api.url + self.prefix

    def close(self):
        self.api.close()
        self.files.close()

    def _api(self, call):
        if call.headers.get("authorization") != self.authorization:
            return 401, self.error("InvalidApiKey", f"bad key {call.headers.get('authorization')}")
        with self.lock:
            return self.route(call, call.path.removeprefix(self.prefix))

    def next(self, step):
        return self.faults[step].pop(0) if self.faults[step] else None

    def failing(self, fault):
        if callable(fault):
            return fault()
        if fault == "drop":
            return None
        return fault, self.error("Fault", "as arranged"), {"Retry-After": self.retry_after}

    def parse_body(self, call):
        return json.loads(call.body)

    def create(self, call):
        self.posts += 1
        if fault := self.next("create"):
            return self.refusal() if fault == "refuse" else self.failing(fault)
        body = self.parse_body(call)
        task = Task(body.get("prompt_id") or f"task-{self.posts}", body, self.next("task"))
        self.tasks[task.id] = task
        self.most_open = max(self.most_open, sum(not t.fetched for t in self.tasks.values()))
        fault = self.next("accepted")
        return self.failing(fault) if fault else (200, self.accepted(task))

    def poll(self, name):
        if fault := self.next("poll"):
            return self.failing(fault)
        if (task := self.tasks.get(name)) is None or task.ending == "forgotten":
            return self.unknown(name)
        task.polls_left -= task.ending != "stuck"
        return self.state(task, "running" if task.polls_left >= 0 else task.ending or "done")

    def link(self, task):
        return f"{self.files.url}/{task.id}.mp4?Signature=secret-signature"

    def download(self, call):
        return self.file(self.tasks[call.path[1:].removesuffix(".mp4")])

    def file(self, task):
        video, fault = tagged(self.video(task), task.id), self.next("download")
        if fault == "cut":
            return 200, video[: len(video) // 2], {"Content-Length": len(video)}
        if fault == "garbage":
            return 200, video[: len(video) // 2]
        task.fetched = not fault
        return self.failing(fault) if fault else (200, video)


def picture(uri):
    kind, _, data = uri.partition(",")
    assert kind == "data:image/png;base64"
    return base64.b64decode(data)


def parse_form(call):
    head = f"Content-Type: {call.headers['content-type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + call.body).get_payload()
    return {part.get_param("name", header="content-disposition"): part for part in parts}


class ModelStudio(StandIn):
    kind, key_env, prefix = "modelstudio", "DASHSCOPE_API_KEY", "/api/v1"
    model = ("model=wan30",)

    def route(self, call, path):
        if (call.method, path) == ("POST", "/services/aigc/video-generation/video-synthesis"):
            if call.headers.get("x-dashscope-async") != "enable":
                return 403, self.error("AccessDenied", "synchronous calls are not supported")
            return self.create(call)
        return self.poll(path.removeprefix("/tasks/"))

    def error(self, code, message):
        return {"code": code, "message": message}

    def refusal(self):
        return 400, self.error("DataInspectionFailed", "inappropriate content")

    def accepted(self, task):
        return {"output": {"task_id": task.id, "task_status": "PENDING"}}

    def unknown(self, name):
        return 200, {"output": {"task_id": name, "task_status": "UNKNOWN"}}

    def state(self, task, state):
        output = {
            "running": {"task_status": "RUNNING"},
            "done": {"task_status": "SUCCEEDED", "video_url": self.link(task)}
            | self.get_report(task),
            "failed": {"task_status": "FAILED", **self.error("InternalError", "out of luck")},
            "refused": {"task_status": "FAILED", **self.refusal()[1]},
        }[state]
        return 200, {"output": {"task_id": task.id, **output}}

    def timing(self, body):
        return 30 * body["parameters"]["duration"], 30


class Ark(StandIn):
    kind, key_env, prefix = "ark", "ARK_API_KEY", "/api/v3"
    model = ("model=seedance20",)

    def route(self, call, path):
        if (call.method, path) == ("POST", "/contents/generations/tasks"):
            return self.create(call)
        return self.poll(path.removeprefix("/contents/generations/tasks/"))

    def error(self, code, message):
        return {"error": {"code": code, "message": message}}

    def refusal(self):
        return 400, self.error("InputImageSensitiveContentDetected", "inappropriate content")

    def accepted(self, task):
        return {"id": task.id}

    def unknown(self, name):
        return 404, self.error("ResourceNotFound", "no such task")

    def state(self, task, state):
        return 200, {"id": task.id} | {
            "running": {"status": "queued"},
            "done": {"status": "succeeded", "content": {"video_url": self.link(task)}}
            | self.get_report(task),
            "failed": {"status": "failed", **self.error("InternalServiceError", "out of luck")},
            "refused": {"status": "failed", **self.refusal()[1]},
        }[state]

    def timing(self, body):
        return 24 * body["duration"] + 1, 24


class Fal(StandIn):
    kind, key_env, authorization = "fal", "FAL_KEY", f"Key {KEY}"
    model = ("model=own", "backend=fal", "backend.model=lab/mover/v2/image-to-video")

    def route(self, call, path):
        if (call.method, path) == ("POST", "/lab/mover/v2/image-to-video"):
            return self.create(call)
        name, status = re.fullmatch(r"/lab/mover/requests/([^/]+)(/status)?", path).groups()
        if status:
            return self.poll(name)
        return {
            None: (
                200,
                {"video": {"url": self.link(self.tasks[name])}} | self.get_report(self.tasks[name]),
            ),
            "failed": (500, {"detail": "out of luck"}, {"X-Fal-Error-Type": "runner_server_error"}),
            "refused": self.refusal(),
        }[self.tasks[name].ending]

    def error(self, code, message):
        return {"detail": message}

    def refusal(self):
        fault = {
            "loc": ["body"],
            "msg": "inappropriate content",
            "type": "content_policy_violation",
        }
        return 422, {"detail": [fault]}

    def accepted(self, task):
        base = f"{self.url}/lab/mover/requests/{task.id}"
        return {"request_id": task.id, "status_url": f"{base}/status", "response_url": base}

    def unknown(self, name):
        return 404, {"status": "NOT_FOUND"}

    def state(self, task, state):
        is_running = state == "running"
        return (202, {"status": "IN_QUEUE"}) if is_running else (200, {"status": "COMPLETED"})

    def timing(self, body):
        return 24 * int(body["duration"]) + 1, 24


class Runway(StandIn):
    """`failure_status` is the HTTP status of a failed task's poll."""

    kind, key_env = "runway", "RUNWAYML_API_SECRET"
    model = ("model=gen45",)
    failure_status = 200

    def route(self, call, path):
        if call.headers.get("x-runway-version") != "2024-11-06":
            return 400, self.error("", "X-Runway-Version is required")
        if (call.method, path) == ("POST", "/v1/image_to_video"):
            body = json.loads(call.body)
            if body["model"] == "veo3.1" and body["duration"] not in (4, 6, 8):
                return 400, self.error("", "Validation of body failed")
            return self.create(call)
        return self.poll(path.removeprefix("/v1/tasks/"))

    def create(self, call):
        if self.faults["create"][:1] == ["refuse"]:  # Runway moderates only accepted tasks.
            self.faults["create"][0], self.faults["task"] = None, ["refused"]
        return super().create(call)

    def error(self, code, message):
        return {"error": message}

    def accepted(self, task):
        return {"id": task.id}

    def unknown(self, name):
        return 404, self.error("", "Task not found")

    def state(self, task, state):
        fields = {
            "running": {"status": "THROTTLED"},
            "done": {"status": "SUCCEEDED", "output": [self.link(task)], "cost": {"credits": 60}},
            "failed": {"status": "FAILED", "failureCode": "INTERNAL", "failure": "out of luck"},
            "refused": {
                "status": "FAILED",
                "failureCode": "SAFETY.INPUT.IMAGE",
                "failure": "inappropriate content",
            },
        }[state]
        return self.failure_status if state == "failed" else 200, {"id": task.id} | fields

    def timing(self, body):
        return 24 * body["duration"] + (body["model"] == "gen4.5"), 24


class VideosApi(StandIn):
    """Behaves as vLLM-Omni. With `uses_bucket`, it delivers as SGLang does with a bucket."""

    kind, key_env = "videos_api", "SERVER_KEY"
    model = (
        *("model=wan22_ti2v_5b", "backend=videos_api"),
        *("backend.revision=r1", "backend.key_env=SERVER_KEY"),
    )
    served_model = "Wan-AI/Wan2.2-TI2V-5B-Diffusers"
    failure_status, uses_bucket = 500, False

    def route(self, call, path):
        if path == "/v1/models":
            return 200, {"object": "list", "data": [{"id": self.served_model}]}
        if (call.method, path) == ("POST", "/v1/videos"):
            return self.create(call)
        name, is_content = re.fullmatch(r"/v1/videos/([^/]+)(/content)?", path).groups()
        if not is_content:
            return self.poll(name)
        return (400, {"detail": "uploaded"}) if self.uses_bucket else self.file(self.tasks[name])

    def parse_body(self, call):
        form = {name: part.get_payload(decode=True) for name, part in parse_form(call).items()}
        return {k: v if k == "input_reference" else v.decode() for k, v in form.items()}

    def error(self, code, message):
        return {"error": {"message": message, "type": code}}

    def accepted(self, task):
        return {"id": task.id, "status": "queued"}

    def unknown(self, name):
        return 404, {"detail": "Video not found"}

    def state(self, task, state):
        url = self.link(task) if self.uses_bucket else None
        fields = {
            "running": {"status": "in_progress"},
            "done": {"status": "completed", "url": url} | self.get_report(task),
            "failed": {"status": "failed", **self.error("InternalServerError", "out of luck")},
        }[state]
        return self.failure_status if state == "failed" else 200, {"id": task.id} | fields

    def timing(self, body):
        return int(body["num_frames"]), int(body["fps"])


class ComfyUI(StandIn):
    """Knows the nodes of `workflows.wan_5b`, and like the real one caches a node by its inputs."""

    kind, key_env, authorization = "comfyui", "UNUSED_KEY", None
    model = ("model=wan22_ti2v_5b", "backend=comfyui", "backend.workflow=flow.json")

    def __init__(self):
        super().__init__()
        self.schemas, self.uploads, self.cache, self.cached = {}, {}, set(), {}
        self.ignores_nonce = False

    def route(self, call, path):
        if path == "/system_stats":
            return 200, {"system": {"comfyui_version": "0.3.64"}}
        if path.startswith("/object_info/"):
            kind = path.rpartition("/")[2]
            return 200, {kind: self.schemas[kind]} if kind in self.schemas else {}
        if path == "/upload/image":
            form = parse_form(call)
            name, folder = f"(1) {form['image'].get_filename()}", form["subfolder"].get_payload()
            self.uploads[f"{folder}/{name}"] = form["image"].get_payload(decode=True)
            return 200, {"name": name, "subfolder": folder, "type": "input"}
        if path == "/free":
            if call.method == "POST" and json.loads(call.body).get("free_memory"):
                self.cache.clear()
            return 200, b""
        if path == "/prompt":
            return self.create(call)
        if path == "/queue":
            known = [t for t in self.tasks.values() if t.ending not in ("forgotten", "wiped")]
            running = [[0, t.id] for t in known if t.polls_left >= 0]
            return 200, {"queue_running": running[:1], "queue_pending": running[1:]}
        if path == "/view":
            task = self.tasks.get(call.query["filename"].removesuffix("_00001_.mp4"))
            is_there = task and task.ending != "wiped" and call.query["subfolder"] == "samelaw"
            return self.file(task) if is_there else (404, b"")
        return self.poll(path.removeprefix("/history/"))

    def error(self, code, message):
        return {"error": {"type": code, "message": message}, "node_errors": {}}

    def accepted(self, task):
        graph = task.body["prompt"]

        def signature(node):
            inputs = {
                name: signature(value[0]) if isinstance(value, list) else value
                for name, value in graph[node]["inputs"].items()
                if not (self.ignores_nonce and name == "samelaw_nonce")
            }
            return json.dumps([graph[node]["class_type"], inputs], sort_keys=True)

        self.cached[task.id] = [node for node in graph if signature(node) in self.cache]
        self.cache |= set(map(signature, graph))
        return {"prompt_id": task.id, "number": self.posts, "node_errors": {}}

    def unknown(self, name):
        return 200, {}

    def state(self, task, state):
        if state in ("running", "wiped"):
            return 200, {}
        folder, _, stem = task.body["prompt"]["58"]["inputs"]["filename_prefix"].rpartition("/")
        file = {"filename": f"{stem}_00001_.mp4", "subfolder": folder, "type": "output"}
        fault = {"node_id": "3", "node_type": "KSampler", "exception_message": "out of luck\n"}
        outputs, last = {
            "done": ({"58": {"images": [file], "animated": [True]}}, ["execution_success", {}]),
            "empty": ({"9": {"images": [{"filename": "a.png"}]}}, ["execution_success", {}]),
            "failed": ({}, ["execution_error", fault]),
            "interrupted": ({}, ["execution_interrupted", {}]),
        }[state]
        status = {
            "status_str": "success" if outputs else "error",
            "completed": bool(outputs),
            "messages": [["execution_cached", {"nodes": self.cached.get(task.id, [])}], last],
        }
        return 200, {task.id: {"outputs": outputs, "status": status}}

    def timing(self, body):
        return body["prompt"]["55"]["inputs"]["length"], 24
