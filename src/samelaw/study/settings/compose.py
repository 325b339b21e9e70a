"""Composes a study's configuration with Hydra and checks it."""

import difflib
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

from samelaw.errors import InputError
from samelaw.study import plugins
from samelaw.study.settings import masking
from samelaw.study.settings.choices import Choices
from samelaw.study.settings.config import Config
from samelaw.study.settings.path_overrides import quote_path_override
from samelaw.study.storage.digests import digest, file_digest
from samelaw.study.storage.inputs import InputRecord
from samelaw.study.storage.store import read_record
from samelaw.study.storage.workspace import Workspace
from samelaw.world.base import validated

PACKAGED = Path(str(resources.files("samelaw.conf")))
# A resolver such as oc.env, whose value may be secret and may change, and so is never stored.
OUTSIDE_VALUE = re.compile(r"\$\{\s*(?!oc\.select:)[\w.-]+\s*:|\}\s*:")


def conf_folder(workspace: Workspace) -> Path:
    """The study's `conf/` if it extends the packaged one, or else the packaged one."""
    own = workspace.root / "conf/config.yaml"
    return own.parent if own.exists() and b"samelaw.conf" in own.read_bytes() else PACKAGED


def override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def on_top_of(defaults: Sequence[str], overrides: Sequence[str]) -> list[str]:
    """`overrides`, after those of `defaults` that they do not replace."""
    replaced = set(map(override_key, overrides))
    return [*(item for item in defaults if override_key(item) not in replaced), *overrides]


def compose(workspace: Workspace, overrides: Sequence[str], subject: str | None = None) -> Config:
    """The configuration under the study's selection and `overrides`, with its plugins loaded.

    Defaults that the study has recorded replace the installed ones, preferring `subject`'s.
    """
    composed = _composed(workspace, overrides)
    settings = _resolved(composed)
    keep_inputs = validated(Config, settings, "configuration").keep_inputs
    is_editable = (workspace.root / "conf").resolve() == PACKAGED.resolve()
    record = InputRecord(workspace.store, subject, keep_inputs, is_editable=is_editable)
    deleted_keys = [override_key(item) for item in composed["overrides"] if item.startswith("~")]
    choices = Choices(settings, partial(_compose_masked, workspace, composed), deleted_keys, record)
    config = Config.from_choices(choices, choices.restore_config() if record else settings)
    plugins.load(config.plugins)
    return config


def chosen_model(workspace: Workspace, overrides: Sequence[str]) -> str:
    """The file in `conf/model/` that the configuration takes its model from."""
    return str(_composed(workspace, overrides)["model"])


def load_plugins(workspace: Workspace) -> None:
    """Loads those that the study's `conf/` names, for a command that needs no configuration."""
    if conf_folder(workspace) != PACKAGED:
        plugins.load(_composed(workspace, [])["config"]["plugins"])


def sweeper_params(workspace: Workspace, overrides: Sequence[str]) -> list[str]:
    """What `hydra.sweeper.params` holds, as overrides."""
    composed = _composed(workspace, overrides)
    if not composed["sweep"]:
        return []
    resolved = _interpolated(composed["config"] | {"sweep": composed["sweep"]})["sweep"]
    return [f"{key}={value}" for key, value in resolved.items()]


def _composed(workspace: Workspace, overrides: Sequence[str]) -> Any:
    overrides = list(map(quote_path_override, on_top_of(workspace.params.selection, overrides)))
    folder = conf_folder(workspace)
    files = [file for root in dict.fromkeys([folder, PACKAGED]) for file in root.rglob("*.yaml")]
    code = [Path(__file__), Path(masking.__file__)]
    sources = sorted((str(file), file_digest(file)) for file in [*files, *code])
    # Composing takes tenths of a second, and a no-op `dvc repro` needs every subject's.
    shelf, key = workspace.store.shelf("cache/compositions"), digest(overrides, sources)
    if entry := shelf.find(key):
        return read_record(entry)["value"]
    composed = _compose(folder, overrides) | {"overrides": overrides, "key": key}
    with suppress(InputError):  # What will be refused, such as a typed API key, is not stored.
        resolved = _resolved(composed)
        validated(Config, resolved, "configuration").model.load_backend()
        if not OUTSIDE_VALUE.search(json.dumps(composed["config"])):
            composed |= {"config": resolved, "is_resolved": True}
        return read_record(shelf.ensure(key, lambda _: {"value": composed}))["value"]
    return composed


def _compose_masked(workspace: Workspace, composed: Any) -> Any:
    """The unresolved configuration, with a marker in place of each packaged default."""

    def compose_with_copy() -> Any:
        with tempfile.TemporaryDirectory() as directory:
            masking.write_masked_copy(PACKAGED, Path(directory))
            search_path = [
                f"file://{directory}" if "samelaw.conf" in item else item
                for item in composed["search_path"]
            ]
            overrides = [_adapt_override(workspace, item) for item in composed["overrides"]]
            primary = conf_folder(workspace)
            return _compose(
                Path(directory) if primary.samefile(PACKAGED) else primary,
                [*overrides, f"hydra.searchpath={json.dumps(search_path, ensure_ascii=False)}"],
            )["config"]

    return workspace.store.memo("masked-compositions", composed["key"], compose_with_copy)


def _adapt_override(workspace: Workspace, override: str) -> str:
    """Hydra checks `~key=value` and `+key=value` against the present value, which is masked."""
    if override.startswith("~"):
        return override.partition("=")[0]
    group = override_key(override).partition("@")[0]
    is_group = "/" in group or any((x / group).is_dir() for x in (conf_folder(workspace), PACKAGED))
    return re.sub(r"^\+(?!\+)", "++", override) if not is_group else override


def _compose(folder: Path, overrides: list[str]) -> Any:
    import hydra
    from omegaconf import OmegaConf

    with hydra_errors(), hydra.initialize_config_dir(str(folder), version_base="1.3"):
        composed = hydra.compose("config", overrides, return_hydra_config=True)
    config: Any = OmegaConf.to_container(composed)
    own = config.pop("hydra")
    return {
        "config": config,
        "model": own["runtime"]["choices"]["model"],
        "sweep": own["sweeper"].get("params"),
        "search_path": own["searchpath"],
        "is_resolved": False,
    }


def _resolved(composed: Any) -> Any:
    return composed["config"] if composed["is_resolved"] else _interpolated(composed["config"])


def _interpolated(config: Any) -> Any:
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        return OmegaConf.to_container(OmegaConf.create(config), resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"configuration: {error.full_key}: {cause}") from None


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Turns Hydra's complaints about a user's files and overrides into InputError."""
    import yaml
    from hydra.errors import HydraException, MissingConfigException, OverrideParseException
    from omegaconf.errors import OmegaConfBaseException

    try:
        yield
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        choices = [each for each in error.options or () if not each.endswith("_base")]
        advice = _meant(name, choices) or (f"; there are {', '.join(choices)}" if choices else "")
        raise InputError(f"configuration: conf/{group} has no {name}.yaml{advice}") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        message = str(error).partition("Config search path")[0]
        cause = f": {str(error.__cause__).splitlines()[0]}" if str(error.__cause__ or "") else ""
        unknown = re.match(r"Could not override '(\w+)'", message)
        if unknown and unknown[1] not in (known := [*Config.model_fields, "backend"]):
            message, cause = f"there is no setting {unknown[1]}", _meant(unknown[1], known)
        if isinstance(error, OverrideParseException):
            cause += "; text that holds ~, braces or the like needs inner quotes: \"a='~/b'\""
        raise InputError(f"configuration: {' '.join(message.split())}{cause}") from None


def _meant(name: str, choices: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, choices, n=1)
    return f"; did you mean {close[0]}?" if close else ""
