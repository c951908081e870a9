"""Reader for the French weights that the paper's authors publish (GitHub vribeiro1/vt_shape_gen)."""

from pathlib import Path

import torch

from vtshape.errors import VtshapeError
from vtshape.model.network import PaperNetwork
from vtshape.model.speaker_format import decode_state_dict, encode_state_dict

FPS = 55.0
IMAGE_SIZE_PIXELS = 136
IMAGE_SIZE_CM = 19.2  # 1.412 mm per pixel

# The authors' articulator name -> vtshape's part name.
PART_NAMES = {
    "arytenoid-cartilage": "arytenoid",
    "epiglottis": "epiglottis",
    "lower-incisor": "lower_incisor",
    "lower-lip": "lower_lip",
    "pharynx": "pharynx",
    "soft-palate-midline": "soft_palate",
    "thyroid-cartilage": "thyroid_cartilage",
    "tongue": "tongue",
    "upper-incisor": "hard_palate",
    "upper-lip": "upper_lip",
    "vocal-folds": "vocal_folds",
}
PARTS = tuple(PART_NAMES[name] for name in sorted(PART_NAMES))  # in the order of the heads

_TOKEN_LIST = """# - 2 9 @ E E/ H J O O/ R R-trille S U~/ Z a a~ b b-trille d e f g i ih j k l m n o oh o~
    p s t u uh v w y yh z"""
TOKENS = tuple(_TOKEN_LIST.split())  # in the order of the embedding rows

_MEAN_SHAPE_FRAMES_PER_TOKEN = 5
_ERROR_HINT = "Pass artspeech_pretrained_weights.pt from the authors, or a .safetensors speaker."


def read_published_network(path: Path) -> PaperNetwork:
    """Read the authors' state dict, without running pickled code.

    Args:
        path: The .pt file.

    Returns:
        The network in evaluation mode, with the bottom left corner of its image at the origin.

    Raises:
        VtshapeError: If the file is not a state dict with the authors' keys and shapes.
    """
    try:
        stored_tensors = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # the exception type of the unpickler depends on the damage
        raise VtshapeError(
            f"{path}: not a plain PyTorch state dict. Files that contain code are never loaded. {_ERROR_HINT}"
        ) from error

    with torch.random.fork_rng(devices=[]):
        network = PaperNetwork(len(TOKENS), len(PARTS))
    network.set_image_bounds(0.0, IMAGE_SIZE_CM, IMAGE_SIZE_CM)
    parameters = encode_state_dict(dict(network.named_parameters()))
    entries = stored_tensors if isinstance(stored_tensors, dict) else {}
    for key in [*parameters, *entries]:
        if key not in parameters or getattr(entries.get(key), "shape", None) != parameters[key].shape:
            raise VtshapeError(
                f"{path}: {key!r} does not match the authors' network of {len(TOKENS)} tokens and "
                f"{len(PARTS)} articulators. {_ERROR_HINT}"
            )
    network.load_state_dict(dict(network.named_buffers()) | decode_state_dict(entries))

    # The file has no mean shape, so it is computed from a sequence that contains each token once.
    token_ids = torch.arange(len(TOKENS)).repeat_interleave(_MEAN_SHAPE_FRAMES_PER_TOKEN)[:, None]
    coefficients, _ = network.run_inference(token_ids, torch.ones(token_ids.shape))
    network.mean.copy_(network.decode_coefficients(coefficients.mean(dim=0)))
    return network.eval()
