import os
import re
import sys
from pathlib import Path

import pytest

# In CI only these may skip: data that is not part of the project, and another architecture.
EXPECTED_SKIP = re.compile(r"SAMELAW_(PUBLISHED|COMFYUI_RECORDINGS)|not an x86-64 machine")


def fail_unexpected_skip(report):
    if os.environ.get("CI") and report.skipped and not EXPECTED_SKIP.search(str(report.longrepr)):
        report.outcome, report.longrepr = "failed", f"Unexpected skip in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_unexpected_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_unexpected_skip((yield))


@pytest.fixture(scope="session")
def published():
    """The folder of the paper's authors' trajectories, which is not part of this project."""
    folder = os.environ.get("SAMELAW_PUBLISHED")
    if not folder:
        pytest.skip("SAMELAW_PUBLISHED does not name the folder of the authors' data")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def store(tmp_path_factory):
    """One store for the whole test run, so that frames are drawn once and the user's is safe."""
    base = tmp_path_factory.getbasetemp()
    root = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAMELAW_STORE", str(root))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("DVC_NO_ANALYTICS", "1")
        patch.setenv("DVC_SITE_CACHE_DIR", str(root.parent / "dvc"))
        # No test can reach a real service: it has no key, and ComfyUI has no address.
        for variable in ("DASHSCOPE_API_KEY", "ARK_API_KEY", "FAL_KEY", "RUNWAYML_API_SECRET"):
            patch.delenv(variable, raising=False)
        for kind in ("MODELSTUDIO", "ARK", "FAL", "COMFYUI", "RUNWAY", "VIDEOS_API"):
            patch.setenv(f"SAMELAW_{kind}_URL", "none")
        patch.setenv("no_proxy", "*")
        yield root
