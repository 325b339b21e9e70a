"""samelaw as a lab gets it: a wheel that is built from the sdist, or a Git URL."""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from support.studies import CHECKOUT, set_params
from support.team import RAMPS, Member, store_with_frames

pytestmark = pytest.mark.slow

PYTHON_VERSION = (CHECKOUT / ".python-version").read_text().strip()
ARM_COMPILER = "aarch64-linux-gnu-gcc"
DIGESTS = "from samelaw.study.storage.digests import *; print([code_digest(name) for name in CODE])"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def checkouts_files():
    done = subprocess.run(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard"],
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        pytest.skip(f"needs a Git checkout: {done.stderr}")
    return [name for name in done.stdout.splitlines() if (CHECKOUT / name).is_file()]


def built_wheel(folder):
    """The wheel, the unpacked sdist that it was built in, and the compiler's command lines."""
    for name in checkouts_files():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / "source" / name)
    build = sys.executable, "-m", "build", "--no-isolation", "--outdir", folder
    run(*build, "--sdist", folder / "source")
    shutil.rmtree(folder / "source")
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        sdist.extractall(folder, filter="data")
    [source] = folder.glob("samelaw-*/")
    log = run(*build, "--wheel", source)
    commands = [shlex.split(line) for line in log.splitlines() if re.search(r" -c \S+\.c ", line)]
    assert len(commands) == len(list(CHECKOUT.glob("src/samelaw/_ext/*.pyx")))
    return next(folder.glob("*.whl")), source, commands


def check_runs_a_study(wheel, folder):
    """The wheel alone is installed. Its dependencies are those of the tests' environment."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    python = folder / "env/bin/python"
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    path = {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
    member = Member(folder, store_with_frames(folder / "store"), folder / "log", path)
    where = member.do("python -c 'import samelaw.conf as conf; print(conf.__file__)'")
    assert where.startswith(str(packages))
    # Else a file is missing from the wheel, or a teammate with a checkout would measure again.
    assert member.do(f"python -c '{DIGESTS}'") == run(sys.executable, "-c", DIGESTS)

    member.do("samelaw init study")
    member.folder = folder / "study"
    set_params(member.folder, subjects=["oracle"], experiments=["ramps"], overrides=RAMPS)
    assert not re.search("warning|findfont|llvm", member.do("dvc repro"), re.IGNORECASE)
    assert (member.folder / "data/report/index.html").exists()
    videos = json.loads((member.folder / "data/readings/oracle.json").read_text())["videos"]
    heights = [video["readings"]["values"]["height_ratio"] for video in videos]
    assert heights == pytest.approx([1, 1], abs=0.06)


def check_is_portable(wheel, commands, folder):
    assert not [part for command in commands for part in command if part.startswith("-march")]
    zipfile.ZipFile(wheel).extractall(folder)
    code = run("objdump", "-d", "--no-show-raw-insn", *folder.glob("samelaw/_ext/*.so"))
    assert "%xmm" in code
    assert not re.search(r"%[yz]mm|\tv\w+ .*%xmm|\t(round[ps][sd]|pshufb|popcnt|mulx) ", code)


def test_a_wheel_built_from_the_sdist_runs_a_study_and_suits_other_machines(tmp_path, subtests):
    wheel, source, commands = built_wheel(tmp_path / "build")
    with subtests.test("study"):
        check_runs_a_study(wheel, tmp_path)
    with subtests.test("any x86-64"):
        if platform.machine() != "x86_64":
            pytest.skip("this is not an x86-64 machine")
        check_is_portable(wheel, commands, tmp_path / "unpacked")
    with subtests.test("Arm"):
        if not shutil.which(ARM_COMPILER):
            pytest.skip("needs Debian's gcc-aarch64-linux-gnu and libc6-dev-arm64-cross")
        for _, *arguments in commands:
            run(ARM_COMPILER, *arguments, "-O0", "-g0", cwd=source)
            made = source / arguments[arguments.index("-o") + 1]
            assert made.read_bytes()[18] == 183  # ELF's number for AArch64.


def test_the_manuals_commands_take_a_lab_from_a_git_url_to_a_shared_study(tmp_path, s3):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={PYTHON_VERSION}"
    checkouts_files()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    run("git", "init", "-q", "--bare", tmp_path / "study.git")
    own = str(Path(sys.executable).parent)
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if folder != own]
    settings = {
        "SAMELAW_URL": CHECKOUT.as_uri(),  # Its last commit.
        "STUDY_URL": str(tmp_path / "study.git"),
        "DATA_URL": "s3://lab/study",
        "PATH": os.pathsep.join([str(tmp_path / "bin"), *others]),
        "PYTHONPATH": "",
        "PIP_CONSTRAINT": "",
        "PIP_COMPILE": "false",  # Only saves time.
    }
    page = (CHECKOUT / "docs/team.md").read_text()
    (tmp_path / "page.sh").write_text("".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)))
    (tmp_path / "lab").mkdir()
    member = Member(tmp_path / "lab", tmp_path / "store", tmp_path / "log", s3 | settings)
    member.do("bash -eux ../page.sh")

    packages = member.folder / f"lab-env/lib/python{PYTHON_VERSION}/site-packages"
    assert (packages / "samelaw/dvc.yaml").exists()
    assert list(member.store.glob("kept/frames/*/first_frame.png"))  # Rendered from an empty store.
    pushed = run("git", "show", "HEAD:data/metrics.json", cwd=tmp_path / "study.git")
    assert sorted(name.split()[0] for name in json.loads(pushed)) == ["cruise", "lag", "oracle"]
    assert [name.split()[0] for name in member.yaml("study/data/metrics.json")] == ["oracle", "lag"]
