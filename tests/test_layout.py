"""Static checks of the source tree, as docs/architecture.md describes it.

Each `find_*` function takes a mapping from file path to syntax tree and returns the violations. It is
tested on the repository, which must have none, and on small sources that have one.
"""

import ast
import re
from collections import Counter
from pathlib import Path, PurePosixPath

import pytest

import vtshape
from vtshape import plugin_api

ROOT = Path(__file__).resolve().parents[1]
PACKAGE_PATH = PurePosixPath("src/vtshape")
LAYERS = (
    *("errors", "validation", "fileio", "phonetics", "text", "inputs", "geometry", "anatomy", "acoustics"),
    *("prosody", "model", "quantity_options", "tract_frames", "functional", "frame_evaluator"),
    *("frame_quantities", "speech", "prediction", "measurement", "time_selection", "visualization", "export"),
    *("comparison", "plugin_api", "training", "adaptation", "api", "__init__", "cli", "__main__"),
)
# (method of Speech, module that it imports when called)
DEFERRED_SPEECH_IMPORTS = {
    ("export", "vtshape.export.execution"),
    ("to_dataframe", "vtshape.export.dataframe"),
    ("plot", "vtshape.visualization.plot"),
    ("_repr_html_", "vtshape.export.html"),
}
PLUGIN_IMPORTABLE_NAMES = {*vtshape.__all__, "__version__", "plugin_api"}
MAX_ONE_WORD_FRACTION = 0.15
FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef)


def parse_sources(sources):
    return {PurePosixPath(path): ast.parse(source) for path, source in sources.items()}


def parse_files(*patterns):
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    assert paths, f"no file matches {patterns}"
    return parse_sources({path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in paths})


@pytest.fixture(scope="module")
def package_modules():
    return parse_files("src/vtshape/**/*.py")


@pytest.fixture(scope="module")
def plugin_modules():
    return parse_files("plugins/*/src/**/*.py")


@pytest.fixture(scope="module")
def program_modules(package_modules, plugin_modules):
    """All modules except the tests."""
    scripts = parse_files("recipes/**/*.py", "benchmarks/**/*.py", "examples/*.py", "docs/*.py")
    return package_modules | plugin_modules | scripts


def iterate_imports(node, function_name=None):
    """Yield (enclosing function name or None, dotted name) for each import, under TYPE_CHECKING too."""
    if isinstance(node, ast.Import):
        yield from ((function_name, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        prefix = "." * node.level + (node.module or "")
        yield from ((function_name, f"{prefix}.{alias.name}") for alias in node.names)
    elif (
        isinstance(node, ast.Call)
        and ast.unparse(node.func).endswith("import_module")
        and isinstance(node.args[0], ast.Constant)
    ):
        yield function_name, node.args[0].value
    elif isinstance(node, FUNCTION_NODES):
        function_name = function_name or node.name
    for child in ast.iter_child_nodes(node):
        yield from iterate_imports(child, function_name)


def get_layer(path):
    return path.relative_to(PACKAGE_PATH).parts[0].removesuffix(".py")


def find_layer_violations(modules):
    violations = []
    for path, tree in modules.items():
        allowed_layers = LAYERS[: LAYERS.index(get_layer(path)) + 1]
        for function_name, name in iterate_imports(tree):
            package, layer = [*name.split("."), ""][:2]
            is_deferred_speech_import = (
                get_layer(path) == "speech"
                and (function_name, name.rpartition(".")[0]) in DEFERRED_SPEECH_IMPORTS
            )
            if not package:
                violations.append(f"{path}: relative import of {name}")
            elif (
                package == "vtshape"
                and (layer if layer in LAYERS else "__init__") not in allowed_layers
                and not is_deferred_speech_import
            ):
                violations.append(f"{path}: imports {name}")
    return violations


def find_duplicate_file_names(modules):
    counts = Counter(path.name for path in modules if path.name != "__init__.py")
    return [name for name, count in counts.items() if count > 1]


def is_private(name):
    return name.startswith("_") and not name.endswith("_")


def list_defined_names(tree):
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, (*FUNCTION_NODES, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.id if isinstance(node, ast.Name) else node.attr)
    return names


def find_private_accesses(modules):
    """Return each use of a private name that is defined in another of `modules` and not in its own."""
    names_by_path = {path: list_defined_names(tree) for path, tree in modules.items()}
    private_names = set(filter(is_private, set().union(*names_by_path.values())))
    violations = []
    for path, tree in modules.items():
        attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        imported_names = {name.rpartition(".")[2] for _, name in iterate_imports(tree)}
        external_names = (attributes - names_by_path[path]) | imported_names
        violations += [f"{path}: {name}" for name in sorted(external_names & private_names)]
    return violations


def find_plugin_violations(modules):
    violations = []
    for path, tree in modules.items():
        names = [name for _, name in iterate_imports(tree)]
        names += [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        for name in sorted(set(names)):
            package, *members = name.split(".")
            if package != "vtshape" or not members:
                continue
            is_exported = members[0] in PLUGIN_IMPORTABLE_NAMES
            if members[0] == "plugin_api" and members[1:]:
                is_exported = members[1] in plugin_api.__all__
            if not is_exported:
                violations.append(f"{path}: {name}")
    return violations


def compute_one_word_fraction(modules):
    """Return the fraction of module-level functions whose name is one word."""
    names = [node.name for tree in modules.values() for node in tree.body if isinstance(node, FUNCTION_NODES)]
    return sum("_" not in name.strip("_") for name in names) / len(names)


def is_public_function(node):
    """Overloads and property setters are excluded, because another definition has their docstring."""
    return (
        isinstance(node, FUNCTION_NODES)
        and (node.name in ("__init__", "__call__") or not node.name.startswith("_"))
        and not any(ast.unparse(item).endswith(("overload", ".setter")) for item in node.decorator_list)
    )


def collect_docstrings(tree):
    """Return qualified name -> (function, docstring) for the public functions and methods of a module.

    A method without a docstring has that of the method it overrides. A constructor has that of its class.
    """
    functions = {node.name: (node, ast.get_docstring(node)) for node in filter(is_public_function, tree.body)}
    for class_node in tree.body:
        if not isinstance(class_node, ast.ClassDef) or class_node.name.startswith("_"):
            continue
        for method in filter(is_public_function, class_node.body):
            overridden_names = [f"{ast.unparse(base)}.{method.name}" for base in class_node.bases]
            candidates = [ast.get_docstring(method)]
            if method.name == "__init__":
                candidates.append(ast.get_docstring(class_node))
            candidates += [functions[name][1] for name in overridden_names if name in functions]
            functions[f"{class_node.name}.{method.name}"] = method, next(filter(None, candidates), None)
    return functions


def find_undocumented_parameters(modules):
    violations = []
    for path, tree in modules.items():
        for name, (function, docstring) in collect_docstrings(tree).items():
            section = re.search(r"^Args:\n((?: +.*\n?)+)", docstring or "", re.MULTILINE)
            documented = set(re.findall(r"^ {4}\**(\w+):", section[1], re.MULTILINE) if section else ())
            arguments = [node for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]
            parameters = {node.arg for node in arguments} - {"self", "cls", "_", "__"}
            violations += [f"{path}: {name} omits {item}" for item in sorted(parameters - documented)]
            violations += [f"{path}: {name} has no {item}" for item in sorted(documented - parameters)]
    return violations


def test_layers_match_source_tree(package_modules):
    assert {get_layer(path) for path in package_modules} == set(LAYERS)


def test_layers_match_manual():
    manual = (ROOT / "docs/architecture.md").read_text("utf-8")
    table = manual.partition("| Entry |")[2].partition("\n\n")[0]
    assert tuple(re.findall(r"^\| `(\w+)/?`", table, re.MULTILINE)) == LAYERS


def test_imports_follow_layer_order(package_modules):
    assert find_layer_violations(package_modules) == []


def test_deferred_speech_imports_all_exist(package_modules):
    imports = iterate_imports(package_modules[PACKAGE_PATH / "speech.py"])
    assert DEFERRED_SPEECH_IMPORTS.issubset((method, name.rpartition(".")[0]) for method, name in imports)


@pytest.mark.parametrize(
    ("file_name", "source"),
    [
        ("geometry/grid.py", "import vtshape.model.speaker"),
        ("geometry/grid.py", "from vtshape import speech"),
        ("geometry/grid.py", "from ..model import speaker"),
        ("training/trainer.py", "import vtshape"),
        ("training/trainer.py", "from vtshape import predict"),
        ("model/speaker.py", "if TYPE_CHECKING:\n from vtshape.speech import Speech"),
        ("model/speaker.py", "import_module('vtshape.speech')"),
        ("model/speaker.py", "def export():\n from vtshape.export.execution import export_speech"),
        ("speech.py", "from vtshape.export.execution import export_speech"),
        ("speech.py", "def formants():\n from vtshape.export.execution import export_speech"),
    ],
)
def test_layer_check_reports_upward_import(file_name, source):
    assert len(find_layer_violations(parse_sources({PACKAGE_PATH / file_name: source}))) == 1


def test_file_names_are_unique(package_modules, plugin_modules):
    assert find_duplicate_file_names(package_modules | plugin_modules) == []


def test_file_name_check_reports_duplicate():
    sources = dict.fromkeys(["a/__init__.py", "a/grid.py", "b/__init__.py", "b/grid.py"], "")
    assert find_duplicate_file_names(parse_sources(sources)) == ["grid.py"]


def test_private_members_stay_in_their_module(program_modules):
    assert find_private_accesses(program_modules) == []


@pytest.mark.parametrize(
    "source", ["from a import _LIMIT", "import a\na._LIMIT", "grid._cache", "grid._compute_size()"]
)
def test_private_member_check_reports_access(source):
    definitions = "_LIMIT = 1\nclass Grid:\n def _compute_size(self):\n  self._cache = self._compute_size()"
    (violation,) = find_private_accesses(parse_sources({"a.py": definitions, "b.py": source}))
    assert violation.startswith("b.py: _")


def test_plugins_import_only_public_interface(plugin_modules):
    assert find_plugin_violations(plugin_modules) == []


@pytest.mark.parametrize(
    "source",
    [
        "from vtshape.speech import Speech",
        "from vtshape import geometry",
        "import vtshape\nvtshape.geometry",
        "from vtshape.plugin_api import import_module",
    ],
)
def test_plugin_check_reports_internal_name(source):
    assert len(find_plugin_violations(parse_sources({"plugin.py": source}))) == 1


def test_one_word_function_names_are_rare(package_modules, program_modules):
    assert compute_one_word_fraction(package_modules) <= MAX_ONE_WORD_FRACTION
    assert compute_one_word_fraction(program_modules) <= MAX_ONE_WORD_FRACTION


def test_one_word_fraction_ignores_leading_underscore():
    source = "def say(): ...\ndef _hung(): ...\ndef _read_tier(): ...\ndef read_table(): ..."
    assert compute_one_word_fraction(parse_sources({"a.py": source})) == 0.5


def test_public_functions_document_each_parameter(package_modules, plugin_modules):
    assert find_undocumented_parameters(package_modules | plugin_modules) == []


@pytest.mark.parametrize(
    ("source", "expected_violation"),
    [
        ("def read(path): ...", "read omits path"),
        ('def read(path):\n """Read path: a file."""', "read omits path"),
        ('def read(a, **rest):\n """Read.\n\n Args:\n     a: First.\n """', "read omits rest"),
        ('def read():\n """Read.\n\n Args:\n     path: A file.\n """', "read has no path"),
        ("class Tier:\n def crop(self, *, end): ...", "Tier.crop omits end"),
        (
            'class A:\n def crop(self):\n  """Crop."""\nclass B(A):\n def crop(self, end): ...',
            "B.crop omits end",
        ),
        ('class Tier:\n """A tier."""\n def __init__(self, name): ...', "Tier.__init__ omits name"),
    ],
)
def test_parameter_check_reports_mismatch(source, expected_violation):
    assert find_undocumented_parameters(parse_sources({"a.py": source})) == [f"a.py: {expected_violation}"]
