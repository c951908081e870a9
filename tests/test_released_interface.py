"""The names, parameters and import paths in the manual of release 0.1.0 keep working."""

import dataclasses
import inspect
import pkgutil

import pytest
import torch
from numpy.testing import assert_allclose

import vtshape

# Import path -> documented parameters. Those before "*" can be passed by position, in this order.
RELEASED_PARAMETERS = {
    "vtshape.predict": "source * text phones tier alphabet rate lexicon speaker fps device",
    "vtshape.load": "path *",
    "vtshape.from_contours": "contours times *",
    "vtshape.phonemize": "text * lexicon",
    "vtshape.train": (
        "corpus * validation parts tokens tier alphabet preset epochs seed checkpoint start device progress"
    ),
    "vtshape.evaluate": "speaker corpus * parts tier alphabet device",
    "vtshape.Speaker.load": "source *",
    "vtshape.Speaker.save": "self path *",
    "vtshape.Speech.area_function": "self sections * length pharynx_sections",
    "vtshape.Speech.outline": "self frame *",
    "vtshape.Speech.transfer_function": "self frequencies *",
    "vtshape.Speech.glottis": "self pitch *",
    "vtshape.Speech.resample": "self fps *",
    "vtshape.Speech.at": "self times *",
    "vtshape.Speech.export": "self path format *",
    "vtshape.Speech.plot": "self frame * ax",
    "vtshape.cli.main": "*",
    "vtshape.training.recording.Recording": "*",
    "vtshape.training.authors.read_authors_corpus": "* pixel_spacing fps frame_shift",
    "vtshape.training.smoothing.smooth_contours": "*",
    "vtshape.training.experiments.cross_validate": "*",
    "vtshape.training.experiments.data_efficiency": "*",
}


@pytest.fixture(scope="module")
def speech():
    return vtshape.predict(phones=[("a", 0.1), ("i", 0.1)])


@pytest.mark.parametrize("path", RELEASED_PARAMETERS)
def test_released_callable_keeps_its_parameters(path):
    positional_names, keyword_names = (names.split() for names in RELEASED_PARAMETERS[path].split("*"))
    parameters = inspect.signature(pkgutil.resolve_name(path)).parameters
    actual = [name for name, item in parameters.items() if item.kind == item.POSITIONAL_OR_KEYWORD]
    assert actual[: len(positional_names)] == positional_names
    assert set(keyword_names) <= set(parameters)


def test_released_attributes_exist(speech):
    for instance, names in [
        (speech, "times start end fps phones unknown timeline contours side_passage fitted_parts"),
        (speech, "tract_variables formants bandwidths"),
        (speech.timeline, "tokens edges words"),
        (speech.area_function(), "areas lengths widths centres normals articulators"),
        (speech.area_function(), "port_position incisor_position"),
        (speech.nasal_port(), "width area"),
        (speech.glottis(), "f0 pressure voicing abduction"),
        (vtshape.Speaker.load("french"), "tokens parts fps mean_shape description"),
    ]:
        assert [name for name in names.split() if not hasattr(instance, name)] == []


def test_released_tract_variables_exist(speech):
    constrictions = {
        f"tongue_{part}_constriction_{measure}" for part in ("tip", "body") for measure in ("degree", "place")
    }
    expected = constrictions | {"lip_aperture", "lip_protrusion", "velum_opening", "tract_length"}
    assert expected <= set(speech.tract_variables())


def test_plot_accepts_released_options(speech):
    from matplotlib.figure import Figure

    ax = Figure().add_subplot()
    assert speech.plot(ax=ax, time=0.05, labels=True, centre_line=True, title="Vowel") is ax
    assert ax.get_title() == "Vowel"


def test_presets_accept_released_fields():
    presets = vtshape.training.recipe.PRESETS
    assert {"default", "paper"} <= set(presets)
    recipe = dataclasses.replace(presets["default"], hidden=96, forgetful=False)
    assert (recipe.hidden, recipe.forgetful) == (96, False)


def test_released_torch_example_matches_speech(speech):
    from vtshape.acoustics.formants import formants
    from vtshape.geometry import profile, sections
    from vtshape.geometry.parts import PARTS, reference, to_shapes

    assert set(reference()) == set(PARTS)
    contours = torch.stack([torch.tensor(speech.contours[part]) for part in PARTS], dim=1).requires_grad_()
    area_function = sections.area_function(profile.measure(to_shapes(PARTS, contours)), 40)
    frequencies, _ = formants(area_function.areas, area_function.lengths)
    frequencies[:, 1].sum().backward()
    assert_allclose(frequencies.detach(), speech.formants(), rtol=0.01)
    assert contours.grad.isfinite().all() and contours.grad.any()
