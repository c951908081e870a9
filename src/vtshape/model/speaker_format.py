"""The stored names of a network. Renaming a class, an argument or an attribute does not change the files."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from vtshape.geometry.parts import POINT_COUNT
from vtshape.model.network import CompactNetwork, Network, PaperNetwork

# Value of the header field `network` -> class.
_NETWORK_CLASSES: dict[str, type[Network]] = {"compact": CompactNetwork, "paper": PaperNetwork}
# Key in the header field `sizes` -> constructor argument.
_SIZE_ARGUMENTS = {
    "embedding": "embedding_size",
    "hidden": "hidden_size",
    "components": "component_count",
    "lateral": "has_side_passage",
}
# Component of a stored tensor key -> attribute of a network or of a head.
_ATTRIBUTE_NAMES = {
    "embedding": "embedding",
    "rnn": "rnn",
    "linear": "linear",
    "mean": "mean",
    "basis": "basis",
    "shape_heads": "shape_heads",
    "side_head": "side_head",
    "predictors": "predictors",
    "corner": "corner",
    "field": "field",
    "x_coords": "x_coords",
    "y_coords": "y_coords",
}
_STORED_NAMES = {attribute: stored_name for stored_name, attribute in _ATTRIBUTE_NAMES.items()}


def encode_state_dict(state_dict: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rename the keys of a network's state dict to their stored form.

    Args:
        state_dict: The result of `Network.state_dict`.

    Returns:
        Stored key -> tensor.

    Raises:
        KeyError: If an attribute has no stored name.
    """
    return {_translate_key(key, _STORED_NAMES): tensor for key, tensor in state_dict.items()}


def decode_state_dict(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Invert `encode_state_dict`.

    Args:
        tensors: Stored key -> tensor.

    Returns:
        The argument of `Network.load_state_dict`.

    Raises:
        KeyError: If a key is unknown.
    """
    return {_translate_key(key, _ATTRIBUTE_NAMES): tensor for key, tensor in tensors.items()}


def encode_architecture(network: Network) -> dict[str, Any]:
    """Describe the class and the sizes of a network.

    Args:
        network: The network to describe.

    Returns:
        The header fields `network` and `sizes`.
    """
    (kind,) = (kind for kind, network_class in _NETWORK_CLASSES.items() if isinstance(network, network_class))
    sizes = {key: network.sizes[name] for key, name in _SIZE_ARGUMENTS.items() if name in network.sizes}
    return {"network": kind, "sizes": sizes}


def decode_network(header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Network:
    """Rebuild a stored network, without consuming numbers from the global random generator.

    Args:
        header: The fields `network`, `sizes`, `tokens` and `parts`.
        tensors: Stored key -> tensor.

    Returns:
        The network, in evaluation mode.

    Raises:
        KeyError: If a field is missing or unknown.
        TypeError: If a field has the wrong type.
        ValueError: If the sizes in `header` are not those of `tensors`.
        RuntimeError: If `tensors` does not match the network.
    """
    sizes, token_count, part_count = header["sizes"], len(header["tokens"]), len(header["parts"])
    # The header alone must not cause an allocation, so each size is checked against a tensor that grows
    # with it as the network does.
    expected_shapes: dict[str, tuple[int, ...]] = {
        "embedding.weight": (token_count, sizes["embedding"]),
        "rnn.weight_ih_l0": (3 * int(sizes["hidden"]), sizes["embedding"]),
        "rnn.weight_hh_l0": (3 * int(sizes["hidden"]), sizes["hidden"]),
    }
    if "components" in sizes:
        expected_shapes["shape_heads.weight"] = (sizes["components"], sizes["hidden"])
        expected_shapes["basis"] = (sizes["components"], part_count, POINT_COUNT, 2)
    else:
        expected_shapes |= {f"predictors.{index}.linear.4.weight": (256, 256) for index in range(part_count)}
    for key, expected_shape in expected_shapes.items():
        if tensors[key].shape != expected_shape:
            raise ValueError(f"{key} has shape {tuple(tensors[key].shape)}, expected {expected_shape}")
    arguments = {_SIZE_ARGUMENTS[key]: size for key, size in sizes.items()}
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        network = _NETWORK_CLASSES[header["network"]](token_count, part_count, **arguments)
        network.load_state_dict(decode_state_dict(tensors))
    return network.eval()


def _translate_key(key: str, names: Mapping[str, str]) -> str:
    """Translate each component of a dotted key. Indices and torch's parameter names are kept."""
    return ".".join(
        component if component.isdigit() or component.startswith(("weight", "bias")) else names[component]
        for component in key.split(".")
    )
