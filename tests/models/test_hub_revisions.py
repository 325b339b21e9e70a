"""Resolution of Hub revisions to commits, against a mock of the Hub's API."""

import json
from types import SimpleNamespace

import pytest

from samelaw.errors import InputError
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace

huggingface_hub = pytest.importorskip("huggingface_hub", reason="needs the diffusers extra")

COMMITS = {
    ("Lightricks/LTX-2.5-Diffusers", None): "a" * 40,
    ("Lightricks/LTX-2.5-Diffusers", "v2"): "b" * 40,
    ("lab/lora", None): "c" * 40,
    ("lab/vae", "main"): "d" * 40,
}
PREFIX = "+model.backends.diffusers"


@pytest.fixture(autouse=True)
def hub_calls(monkeypatch, tmp_path):
    calls = []

    def get_repo_info(_, repo_id, revision, **__):
        calls.append(repo_id)
        if (repo_id, revision) not in COMMITS:
            raise huggingface_hub.errors.OfflineModeIsEnabled("offline")
        return SimpleNamespace(sha=COMMITS[repo_id, revision])

    monkeypatch.setattr(huggingface_hub.HfApi, "repo_info", get_repo_info)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return calls


def load_model(directory, *overrides):
    return compose(Workspace(directory), ["model=ltx25_full", *overrides]).model


@pytest.mark.parametrize(("overrides", "digit"), [([], "a"), (["backend.revision=v2"], "b")])
def test_unpinned_revision_resolves_to_a_commit(tmp_path, hub_calls, overrides, digit):
    backend = load_model(tmp_path, *overrides).load_backend()
    assert not backend.is_resolved
    with pytest.raises(InputError, match=r"backend\.revision .* is not resolved"):
        backend.prepare(None)
    assert hub_calls == []
    assert backend.resolve_settings() == {"revision": digit * 40}


def test_overlay_has_the_identity_of_explicit_commits(tmp_path, hub_calls):
    def load_with_revisions(revision, lora_revision, vae_revision):
        return load_model(
            tmp_path,
            f"backend.revision={revision}",
            f"{PREFIX}.loras=[{{checkpoint:a}},{{repo:lab/lora,revision:{lora_revision},scale:2}}]",
            f"{PREFIX}.components.vae={{repo:lab/vae,revision:{vae_revision}}}",
        )

    model = load_with_revisions("null", "null", "main")
    overlay = json.loads(json.dumps(model.load_backend().resolve_settings()))
    resolved = model.model_copy(update={"backend": model.backend | overlay}).load_backend()
    explicit = load_with_revisions("a" * 40, "c" * 40, "d" * 40).load_backend()
    assert resolved.is_resolved and resolved.identity() == explicit.identity()
    assert resolved.resolve_settings() == {}
    assert len(hub_calls) == 3


def test_local_checkpoint_needs_no_resolution(tmp_path, hub_calls):
    backend = load_model(tmp_path, f"backend.checkpoint={tmp_path}").load_backend()
    assert (backend.is_resolved, backend.resolve_settings(), hub_calls) == (True, {}, [])


def test_unreachable_hub_names_the_repository_and_the_alternatives(tmp_path):
    backend = load_model(tmp_path, "backend.repo=lab/absent").load_backend()
    with pytest.raises(InputError, match=r"lab/absent.*backend\.revision=SHA"):
        backend.resolve_settings()
