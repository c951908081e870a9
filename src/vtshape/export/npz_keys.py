"""The stored keys of an .npz result. Renaming a field in the code does not change the files.

Each mapping goes from the stored key, without its group prefix, to the field of a class.
"""

VERSION_KEY = "vtshape_version"
# Version 2 is written only for results that a reader of version 1 would misread: those with a scaled
# anatomy, edits, a measured side passage, or a pitch other than the default.
MAX_VERSION = 2

AREA_FUNCTION_FIELDS = {
    "areas": "areas",
    "lengths": "lengths",
    "widths": "widths",
    "centres": "centres",
    "normals": "normals",
    "articulators": "articulators",
    "port_position": "port_position",
    "incisor_position": "incisor_position",
    "perimeters": "perimeters",
}
SIDE_BRANCH_FIELDS = {
    "areas": "areas",
    "lengths": "lengths",
    "junction_position": "junction_position",
    "overlap_volume": "overlap_volume",
}
NASAL_PORT_FIELDS = {"port_width": "width", "port_area": "area"}
MOTION_TENSOR_FIELDS = {
    "coefficients": "coefficients",
    "mean": "mean",
    "basis": "basis",
    "side_passage": "side_passage",
}
SCALING_FIELDS = {"oral": "oral_scale", "pharynx": "pharynx_scale"}

# These two also give the type of each column.
SPAN_FIELDS: dict[str, tuple[str, type]] = {
    "start": ("start", float),
    "end": ("end", float),
    "label": ("label", str),
}
WORD_FIELDS = SPAN_FIELDS | {"mark": ("mark", str), "accented": ("accented", bool)}
