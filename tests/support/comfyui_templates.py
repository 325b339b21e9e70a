"""Converts ComfyUI's stock templates from UI format to API format, as Export (API) does."""

import json
from importlib.resources import files

# The widget names of the classes whose values the tests read. None marks an editor-only widget.
WIDGET_NAMES = {
    "BasicScheduler": ["scheduler", "steps"],
    "CFGGuider": ["cfg"],
    "CLIPTextEncode": ["text"],
    "ComfyMathExpression": ["expression"],
    "ComfySwitchNode": ["switch"],
    "CreateVideo": ["fps"],
    "KSampler": ["seed", None, "steps", "cfg"],
    "KSamplerAdvanced": [
        *("add_noise", "noise_seed", None, "steps", "cfg", "sampler_name", "scheduler"),
        *("start_at_step", "end_at_step"),
    ],
    "LoadImage": ["image", None],
    "PrimitiveBoolean": ["value"],
    "PrimitiveFloat": ["value"],
    "PrimitiveInt": ["value", None],
    "PrimitiveStringMultiline": ["value"],
    "RandomNoise": ["noise_seed", None],
    "SaveVideo": ["filename_prefix"],
    "Wan22ImageToVideoLatent": ["width", "height", "length"],
}


def export_template(name):
    """Return the API graph of `video_<name>` with bypassed nodes enabled."""
    path = files("comfyui_workflow_templates_json") / f"templates/video_{name}.json"
    document = json.loads(path.read_bytes())
    subgraphs = {each["id"]: each for each in document.get("definitions", {}).get("subgraphs", [])}
    graph, aliases = {}, {}
    origins = {link[0]: [str(link[1]), link[2]] for link in document["links"]}
    for node in document["nodes"]:
        if node["type"] in subgraphs:
            _add_subgraph(graph, aliases, node, subgraphs[node["type"]], origins)
        else:
            graph[str(node["id"])] = _convert_node(node, origins)
    for node_id, node in list(graph.items()):
        if node["class_type"] == "Reroute":
            aliases[node_id, 0] = graph.pop(node_id)["inputs"][""]
    for node in graph.values():
        for input_name, value in node["inputs"].items():
            if isinstance(value, list):
                node["inputs"][input_name] = aliases.get(tuple(value), value)
    return graph


def renumber_nodes(graph):
    """Return the graph with its node ids reversed and flattened, and the map from old to new."""
    new_ids = {old: str(index) for index, old in enumerate(reversed(graph), 1)}

    def convert(value):
        return [new_ids[value[0]], value[1]] if isinstance(value, list) else value

    return {
        new_ids[old]: node | {"inputs": {k: convert(v) for k, v in node["inputs"].items()}}
        for old, node in graph.items()
    }, new_ids


def _add_subgraph(graph, aliases, instance, subgraph, outer_origins):
    widgets = [each["name"] for each in subgraph["inputs"] if "IMAGE" not in each["type"]]
    arguments = dict(zip(widgets, instance["widgets_values"], strict=False))
    arguments |= _get_links(instance, outer_origins)
    origins = {}
    for link in subgraph["links"]:
        if link["origin_id"] != subgraph["inputNode"]["id"]:
            origins[link["id"]] = [f"{instance['id']}:{link['origin_id']}", link["origin_slot"]]
        elif (name := subgraph["inputs"][link["origin_slot"]]["name"]) in arguments:
            origins[link["id"]] = arguments[name]
        if link["target_id"] == subgraph["outputNode"]["id"]:
            aliases[str(instance["id"]), link["target_slot"]] = origins[link["id"]]
    for node in subgraph["nodes"]:
        graph[f"{instance['id']}:{node['id']}"] = _convert_node(node, origins)


def _convert_node(node, origins):
    values = zip(WIDGET_NAMES.get(node["type"], []), node.get("widgets_values") or [], strict=False)
    inputs = {name: value for name, value in values if name} | _get_links(node, origins)
    return {"class_type": node["type"], "inputs": inputs}


def _get_links(node, origins):
    inputs = node.get("inputs", [])
    return {each["name"]: origins[each["link"]] for each in inputs if each.get("link") in origins}
