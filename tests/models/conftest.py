import sys

import pytest
from support import servers
from support.buying import connect, fresh_store

PAID = [servers.ModelStudio, servers.Ark, servers.Fal, servers.Runway]


@pytest.fixture
def home(tmp_path, store, monkeypatch):
    """An empty folder to work in, with a store that has bought nothing."""
    monkeypatch.setenv("SAMELAW_STORE", str(fresh_store(tmp_path / "store", store)))
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"


def _serving(kind, monkeypatch):
    server = kind()
    connect(server, monkeypatch)
    yield server
    server.close()


@pytest.fixture
def ark(home, monkeypatch):
    yield from _serving(servers.Ark, monkeypatch)


@pytest.fixture
def fal(home, monkeypatch):
    yield from _serving(servers.Fal, monkeypatch)


@pytest.fixture
def model_studio(home, monkeypatch):
    yield from _serving(servers.ModelStudio, monkeypatch)


@pytest.fixture
def runway(home, monkeypatch):
    yield from _serving(servers.Runway, monkeypatch)


@pytest.fixture
def videos_api(home, monkeypatch):
    yield from _serving(servers.VideosApi, monkeypatch)


@pytest.fixture
def comfy(home, monkeypatch):
    yield from _serving(servers.ComfyUI, monkeypatch)


@pytest.fixture(params=PAID, ids=lambda kind: kind.kind)
def paid(request, home, monkeypatch):
    yield from _serving(request.param, monkeypatch)


@pytest.fixture(params=[*PAID, servers.ComfyUI, servers.VideosApi], ids=lambda kind: kind.kind)
def server(request, home, monkeypatch):
    yield from _serving(request.param, monkeypatch)
