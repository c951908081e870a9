"""Reader of the Universal Dependencies treebanks, with conversion to the tag set of `vtshape.text.tagger`."""

import gzip
from pathlib import Path
from typing import NamedTuple

from vtshape.errors import VtshapeError

_VERB_FORM_TAGS = {"Inf": "VERB:inf", "Part": "VERB:past"}
_FINITE_VERB_TAGS = {"3Sing": "VERB:3s", "1Plur": "VERB:1p", "2Plur": "VERB:2p", "3Plur": "VERB:3p"}
_OBJECT_PRONOUNS = "me m' te se s' le la l' les leur y en"
_CLITIC_PRONOUNS = "je j' tu t' il elle on nous vous ils elles ce c' lui"


class TreebankWord(NamedTuple):
    form: str
    tag: str


class TreebankSentence(NamedTuple):
    treebank: str  # "gsd" (written), "parisstories" or "rhapsodie" (spoken)
    text: str
    words: list[TreebankWord]


def read_treebanks(data_directory: Path, part: str) -> list[TreebankSentence]:
    """Read one part of every treebank.

    Args:
        data_directory: The directory that contains french-text/*.conllu.gz.
        part: "train", "dev" or "test".

    Returns:
        The sentences. Contractions such as "du" are single words.

    Raises:
        VtshapeError: No treebank has that part.
    """
    pattern = f"french-text/fr_*-ud-{part}.conllu.gz"
    paths = sorted(data_directory.glob(pattern))
    if not paths:
        raise VtshapeError(f"{data_directory}: no file matches {pattern}. Pass the data directory.")
    return [
        _parse_sentence(path.name[3:].split("-")[0], block.splitlines())
        for path in paths
        for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n")
    ]


def _parse_sentence(treebank: str, lines: list[str]) -> TreebankSentence:
    text = next(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
    words = []
    last_contracted_index = 0
    for row in (line.split("\t") for line in lines if not line.startswith("#")):
        if "-" in row[0]:
            last_contracted_index = int(row[0].split("-")[1])
            tag = "PRON" if "quel" in row[1] else "DET:p" if row[1].endswith(("s", "x")) else "DET:s"
            words.append(TreebankWord(row[1], tag))
        elif row[0].isdigit() and int(row[0]) > last_contracted_index:
            words.append(TreebankWord(row[1], _convert_tag(row)))
    return TreebankSentence(treebank, text, words)


def _convert_tag(row: list[str]) -> str:
    """Derive the tag from the part of speech, the morphology and the dependency of a CoNLL-U row."""
    index, form, _, category, _, morphology, head, relation, _, miscellany = row
    form = form.lower().replace("’", "'").lstrip("-").removeprefix("t-")
    # The spoken treebanks put inaudible features in the last column, as in Number[ctxt]=Plur.
    items = (item.partition("=") for item in f"{miscellany}|{morphology}".split("|"))
    features = {name.replace("[ctxt]", "").replace("[lex]", ""): value for name, _, value in items}
    is_plural = features.get("Number", "Plur") == "Plur" and form.endswith(("s", "x"))
    number = "p" if is_plural else "s"
    precedes_head = int(head) > int(index)
    match category:
        case "VERB" | "AUX" if features.get("VerbForm") == "Fin":
            return _FINITE_VERB_TAGS.get(features.get("Person", "") + features.get("Number", ""), "VERB:12s")
        case "VERB" | "AUX":
            is_present = features.get("VerbForm") == "Part" and form.endswith("ant")
            return (
                "VERB:ger" if is_present else _VERB_FORM_TAGS.get(features.get("VerbForm", ""), "VERB:past")
            )
        case "ADJ" | "DET" if form in ("tout", "tous", "toute", "toutes") and precedes_head:
            return "PREDET"
        case "ADJ" if precedes_head and relation == "amod":
            return f"PREADJ:{number}"
        case "DET":
            return "DET:p" if features.get("Number") == "Plur" or is_plural else "DET:s"
        case "NOUN" | "ADJ":
            return f"{category}:{number}"
        case "NUM" if precedes_head and relation == "nummod":
            return "NUM:det"
        case "PRON" if features.get("PronType") == "Rel":
            return "PRON:rel"
        case "PRON" if form in _OBJECT_PRONOUNS.split():  # the treebanks disagree on their relations
            return "PRON:obj"
        case "PRON" if form in _CLITIC_PRONOUNS.split() and relation.startswith(("nsubj", "expl:subj")):
            return "PRON:subj"
        case "PRON" if form in _CLITIC_PRONOUNS.split() and relation.startswith(("obj", "iobj", "expl")):
            return "PRON:obj"
        case "SYM" | "X":
            return "PROPN"
    return category
