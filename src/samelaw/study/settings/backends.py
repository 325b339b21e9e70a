"""Joins the back end that `backend=` chose with what the model's file says about it."""

from typing import Any


def with_chosen_backend(config: Any) -> Any:
    """A composed configuration whose `model.backend` is complete.

    `model.backends.NAME` holds the model's settings for the back end NAME, and its `departures`.
    What `backend` itself sets goes on top, field by field; null there leaves a setting alone.
    """
    if not (isinstance(config, dict) and isinstance(config.get("model"), dict)):
        return config
    config, model = dict(config), dict(config["model"])
    chosen, known = dict(config.pop("backend", None) or {}), model.pop("backends", None) or {}
    if chosen:
        name = chosen.pop("name", None)
        if "backend" in model:
            raise ValueError(
                f"the model {model.get('name')} has a back end of its own; "
                f"with backend={name}, choose a real model, or model=own"
            )
        if chosen.pop("seeded", True) is False:
            model["seeded"] = False
        settings = dict(known.get(name) or {})
        departures = settings.pop("departures", [])
        for field in ("canvas", "steps", "guidance"):  # The model's own fields quote them.
            settings.pop(field, None)
        model.setdefault("omitted_arms", settings.pop("omitted_arms", []))
        if known and name not in known:
            departures = [f"Its back end, {name}, may not use the settings of the model's file."]
        model["departures"] = [*model.get("departures", ()), *departures]
        model["backend"] = _overlaid(settings, {k: v for k, v in chosen.items() if v is not None})
    elif "backend" not in model:
        raise ValueError(f"say what serves the model {model.get('name')}, with backend=NAME")
    return config | {"model": model}


def _overlaid(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {name: _overlaid(below.get(name), value) for name, value in above.items()}
    return above
