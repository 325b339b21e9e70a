"""A study's own model for tests. It is a control that counts as costly and logs each video.

A file `trouble/<scene>_s<seed>` in the study says what happens to that video instead: `fail`,
`die`, or `hang` for as long as the file is there.
"""

import os
import signal
import time
from pathlib import Path
from typing import ClassVar

from samelaw.models.control import ControlBackend


class Counted(ControlBackend):
    costly: ClassVar[bool] = True
    synthetic: ClassVar[bool] = False

    url: str = ""
    weights: Path | None = None

    def files(self):
        return [self.weights] if self.weights else []

    def generate(self, request, out):
        label = f"{request.scene.name}_s{request.seed}"
        trouble = Path("trouble", label)
        what = trouble.read_text() if trouble.exists() else None
        if what == "fail":
            raise RuntimeError("out of memory")
        if what == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if what == "hang":
            job = [os.environ.get(f"SLURM_ARRAY_{part}_ID") for part in ("JOB", "TASK")]
            Path("hanging").write_text("_".join(job) if all(job) else str(os.getpid()))
            while trouble.exists():
                time.sleep(0.1)
        super().generate(request, out)
        with Path(os.environ["COUNTED_LOG"]).open("a") as log:
            log.write(f"{label} {request.key}\n")
