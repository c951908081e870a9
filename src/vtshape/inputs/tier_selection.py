"""Selection of the phone tier and the word tier of a TextGrid, by name and by content."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from numbers import Integral

from vtshape.errors import VtshapeError
from vtshape.inputs.alphabet_detection import compute_transcript_agreement, is_arpabet_phone
from vtshape.inputs.praat_conversion import decode_trigraphs
from vtshape.inputs.textgrid_types import TextGrid, Tier
from vtshape.inputs.tier_coverage import is_complete_segmentation, is_simultaneous
from vtshape.phonetics.alphabets import ALPHABETS, PAUSE_LABELS
from vtshape.phonetics.timeline import Timeline

# These patterns are applied to the result of `_normalize_name`.
_PHONE_NAME_PATTERN = re.compile(
    r"\b(phon(e|o|eme|em|etic|etique)?|segment|seg|mau|sampa|ipa|api)s?(tier|align)?\b"
)
_EXPLICIT_PHONE_NAME_PATTERN = re.compile(r"\b(phon(e|o|eme|em)?|mau|sampa|ipa|api)s?(tier|align)?\b")
_WORD_NAME_PATTERN = re.compile(r"\b(word|mot|ort|token(?! id))s?(tier|align)?\b")
_SENTENCE_NAME_PATTERN = re.compile(
    r"\b(sentence|phrase|utterance|enonce|transcript|transcription|trn|ortho\w*|texte?)s?\b"
)
# Annotation tiers, whose labels can resemble phones or words.
_ANNOTATION_NAME_PATTERN = re.compile(
    r"syll|\b(kan|mas|class\w*|structures?|prom|tone?s?|tobi|intsint|activity|hes|contour|pos|notes?)\b"
    r"|\b(conditions?|cond|trials?|blocks?|blocs?|stress|accents?|vot|vuv|emotions?|gestures?|gestes?)\b"
    r"|\b(events?|evenements?|noises?|bruits?|breaths?|vad)\b"
    r"|^(speaker|locuteur|closures|port|fitted|unknown)$|token id|vtshape$"
    r"|comment|remar|meta|information|gloss|traduction|translation"
)
# The labels of silence detectors, voicing detectors and SPPAS's inter-pausal units.
_ACTIVITY_LABEL_PATTERN = re.compile(
    r"(?i)sounding|silent|silence|pause|parole|bruit|sound|music|overlap|(non?[-_ ]?)?speech|(un)?voiced"
    r"|(ipu|speaker|spk|loc|locuteur)[-_ ]?\d+"
)
_PHONETIC_NOTATION_PATTERN = re.compile(r"[a-z][A-Z29]|\w[~@]|[ɐ-˿]|^(\S{1,2} ){2,}\S{1,2}$|\|")
_MULTIPLE_WORDS_PATTERN = re.compile(r" \w")
_THREE_LETTER_PATTERN = re.compile(r"[^\W\d_]{3}")
# SPPAS and EasyAlign also give a phone tier name to a tier with the transcriptions of whole utterances.
_MAX_MEAN_PHONE_LABEL_LENGTH = 6
_MIN_TRANSCRIPT_AGREEMENT = 0.6
_MAX_LISTED_TIER_COUNT = 30
# The TextGrid exporter appends this to the name of one of its tiers if the input has a tier of that name.
_EXPORT_SUFFIX = " (vtshape)"
_SELECTION_HINT = "Choose one with tier=, by name or number."


def select_tier(textgrid: TextGrid, tier_option: str | int | None, *, allow_text: bool) -> Tier:
    """Select the tier to read.

    Args:
        textgrid: The parsed TextGrid.
        tier_option: A tier name, a 1-based tier number, or None for automatic selection.
        allow_text: Whether automatic selection can return a tier of words or sentences.

    Returns:
        The requested tier, otherwise the only phone tier, otherwise the only text tier.

    Raises:
        VtshapeError: No tier or several tiers qualify, the phone tier covers only part of the text, or the
            tier marks speech activity without a transcription.
    """
    tiers = textgrid.interval_tiers
    if not tiers:
        raise VtshapeError(
            f"{textgrid.source_location}: it has no interval tier. Add a tier of phones or words."
        )
    if tier_option is not None:
        tier = _require_single_tier(textgrid, _match_option(textgrid, tier_option), f"match {tier_option!r}")
    else:
        tier = (
            _find_phone_tier(textgrid)
            or (_find_text_tier(textgrid) if allow_text else None)
            or _get_default_tier(textgrid, allow_text)
        )
    if _marks_speech_activity(tier):
        labels = ", ".join(map(repr, list(dict.fromkeys(filter(None, tier.labels)))[:4]))
        raise VtshapeError(
            f"{textgrid.format_location(tier)}: the labels {labels} mark silences and speech activity, as in "
            "the output of Praat's To TextGrid (silences), and are not a transcription. Add a tier of "
            "phones or words."
        )
    return tier


def check_tier_matches_transcript(textgrid: TextGrid, tier: Tier, timeline: Timeline) -> None:
    """Check that an automatically selected tier is not an annotation with one letter per phone.

    Labels such as "v" and "u" for voiced and unvoiced, or "o" and "n" for oral and nasal, are valid phones.

    Args:
        textgrid: The parsed TextGrid.
        tier: The result of `select_tier`, with phone labels.
        timeline: The French tokens parsed from `tier`.

    Raises:
        VtshapeError: The name of `tier` does not identify it as phones, and its phones are not a
            pronunciation of the transcript.
    """
    if _has_name(tier, _EXPLICIT_PHONE_NAME_PATTERN):
        return
    transcript_tier = find_transcript_tier(textgrid, tier)
    if transcript_tier is None:
        return
    agreement = compute_transcript_agreement(timeline, transcript_tier.list_labelled_spans())
    if agreement < _MIN_TRANSCRIPT_AGREEMENT:
        raise VtshapeError(
            f"{textgrid.source_location}: only {agreement:.0%} of the labels of {tier} are phones of the "
            f"text in {transcript_tier}, so it could be an annotation. "
            f"The tiers are {_format_tiers(textgrid.interval_tiers)}. {_SELECTION_HINT}"
        )


def contains_text(tier: Tier) -> bool:
    """Test whether a tier contains orthographic text, as opposed to phones.

    Args:
        tier: An interval tier.

    Returns:
        True for a tier of words or sentences.
    """
    if _has_name(tier, _PHONE_NAME_PATTERN) or not tier.speech_label_counts:
        return False
    if _compute_label_fraction(tier, _PHONETIC_NOTATION_PATTERN.search) > 0.2 and not _has_prose(tier):
        return False
    if _has_name(tier, _WORD_NAME_PATTERN):
        return True
    if _has_text_name(tier):
        return _compute_phone_fraction(tier) < 0.75
    # Labels of one or two letters are more probably phones of an unknown alphabet than words.
    return (
        _compute_phone_fraction(tier) < 0.5
        and _compute_label_fraction(tier, _THREE_LETTER_PATTERN.search) >= 0.3
    )


def find_word_tier(textgrid: TextGrid, phone_tier: Tier) -> Tier | None:
    """Find the tier of single words that corresponds to a phone tier.

    Args:
        textgrid: The parsed TextGrid.
        phone_tier: The selected phone tier.

    Returns:
        The word tier, or None if there is none or the choice is ambiguous.
    """
    exported_phone_tier = find_exported_tier(textgrid, "phones")
    if phone_tier is exported_phone_tier:
        return find_exported_tier(textgrid, "words")
    tier = _find_companion_tier(textgrid, phone_tier, _WORD_NAME_PATTERN)
    if tier is None and exported_phone_tier and len(_list_named_phone_tiers(textgrid)) == 1:
        return find_exported_tier(textgrid, "words")
    return tier if tier and _compute_label_fraction(tier, _MULTIPLE_WORDS_PATTERN.search) < 0.5 else None


def find_transcript_tier(textgrid: TextGrid, phone_tier: Tier) -> Tier | None:
    """Find the orthographic transcript that corresponds to a phone tier.

    Args:
        textgrid: The parsed TextGrid.
        phone_tier: The selected phone tier.

    Returns:
        The tier that is named as words or sentences, otherwise a text tier that `phone_tier` segments
        completely, otherwise None.
    """
    unnamed_tiers = (
        tier
        for tier in _list_other_lettered_tiers(textgrid, phone_tier)
        if contains_text(tier) and is_complete_segmentation(phone_tier, tier, has_phone_name=False)
    )
    return _find_named_transcript_tier(textgrid, phone_tier) or next(unnamed_tiers, None)


def find_exported_tier(textgrid: TextGrid, name: str) -> Tier | None:
    """Find a tier that vtshape's TextGrid exporter wrote.

    Args:
        textgrid: The parsed TextGrid.
        name: "phones", "words" or "unknown".

    Returns:
        The tier of that name, or None if it is absent or vtshape did not export the TextGrid.
    """
    # The exporter appends its tiers, so they replace the input's tiers of the same name in this mapping.
    tiers_by_name = {tier.name.removesuffix(_EXPORT_SUFFIX): tier for tier in textgrid.interval_tiers}
    return tiers_by_name.get(name) if "closures" in tiers_by_name and "port" in tiers_by_name else None


def _list_named_phone_tiers(textgrid: TextGrid) -> list[Tier]:
    """Return the non-empty tiers of single phones with a phone tier name, except an exported one."""
    exported_tier = find_exported_tier(textgrid, "phones")
    tiers = [
        tier
        for tier in textgrid.interval_tiers
        if _has_name(tier, _PHONE_NAME_PATTERN)
        and tier is not exported_tier
        and 0 < _compute_mean_label_length(tier) < _MAX_MEAN_PHONE_LABEL_LENGTH
    ]
    if len(tiers) > 1:
        return [tier for tier in tiers if _compute_phone_fraction(tier) >= 0.5] or tiers
    return tiers


def _find_phone_tier(textgrid: TextGrid) -> Tier | None:
    """Return the only tier with a phone tier name, otherwise the only tier with phone labels."""
    named_tiers = _list_named_phone_tiers(textgrid)
    exported_tier = find_exported_tier(textgrid, "phones")
    if exported_tier and len(named_tiers) != 1:
        return exported_tier
    candidates = named_tiers or [
        tier
        for tier in _list_unclassified_tiers(textgrid)
        if not _has_text_name(tier) and _compute_phone_fraction(tier) >= 0.75
    ]
    if not candidates:
        return None
    phone_tier = _require_single_tier(textgrid, candidates, "could be the phones")
    if transcript_tier := _find_named_transcript_tier(textgrid, phone_tier):
        text_tiers = [transcript_tier]
    elif named_tiers:
        text_tiers = []
    else:  # Syllables and very short words also show how many phones to expect.
        other_tiers = _list_other_lettered_tiers(textgrid, phone_tier)
        syllable_tiers = [tier for tier in textgrid.interval_tiers if "syll" in _normalize_name(tier.name)]
        text_tiers = list(filter(contains_text, other_tiers)) or other_tiers or syllable_tiers
    if text_tiers and not any(
        is_complete_segmentation(phone_tier, text_tier, has_phone_name=bool(named_tiers))
        for text_tier in text_tiers
    ):
        raise VtshapeError(
            f"{textgrid.source_location}: {phone_tier} has phone labels for only part of the text in "
            f"{_format_tiers(text_tiers)}, so it could be an annotation or another speaker. "
            f"The tiers are {_format_tiers(textgrid.interval_tiers)}. {_SELECTION_HINT}"
        )
    other_speaker_tiers = [
        tier
        for tier in textgrid.interval_tiers
        if tier not in (phone_tier, *text_tiers)
        and _has_text_name(tier)
        and not _has_name(tier, _ANNOTATION_NAME_PATTERN)
        and not is_simultaneous(tier, phone_tier)
    ]
    return _require_single_tier(textgrid, [phone_tier, *other_speaker_tiers], "could be the speech")


def _find_text_tier(textgrid: TextGrid) -> Tier | None:
    """Return the only text tier, preferring word tier names to sentence tier names to other names."""
    text_tiers = list(filter(contains_text, _list_unclassified_tiers(textgrid)))
    candidates = (
        _prefer_aligned_tiers([tier for tier in text_tiers if _has_name(tier, _WORD_NAME_PATTERN)])
        or _prefer_aligned_tiers([tier for tier in text_tiers if _has_name(tier, _SENTENCE_NAME_PATTERN)])
        or text_tiers
    )
    if not candidates:
        return None
    text_tier = _require_single_tier(textgrid, candidates, "could be the text")
    # A second speaker who says only "ah" has labels that are neither phones nor recognizable text.
    other_speaker_tiers = _list_other_lettered_tiers(textgrid, text_tier)
    if _has_text_name(text_tier):
        has_speaker_name = " " in _normalize_name(text_tier.name)
        other_speaker_tiers = [
            tier
            for tier in other_speaker_tiers
            if (has_speaker_name or _has_text_name(tier)) and not is_simultaneous(tier, text_tier)
        ]
    return _require_single_tier(textgrid, [text_tier, *other_speaker_tiers], "could be the text")


def _get_default_tier(textgrid: TextGrid, allow_text: bool) -> Tier:
    """Return a tier that is silent, or whose labels are best reported by a later, more specific error."""
    tiers = textgrid.interval_tiers
    labelled_tiers = [tier for tier in tiers if tier.speech_label_counts or _marks_speech_activity(tier)]
    named_tiers = [tier for tier in tiers if _has_name(tier, _PHONE_NAME_PATTERN)]
    if named_tiers and not labelled_tiers:
        return named_tiers[0]
    if len(labelled_tiers) == 1 and _marks_speech_activity(labelled_tiers[0]):
        return labelled_tiers[0]
    if len(tiers) == 1:
        has_other_name = _has_text_name(tiers[0]) or _has_name(tiers[0], _ANNOTATION_NAME_PATTERN)
        if named_tiers or not labelled_tiers or not has_other_name:
            return tiers[0]
    raise VtshapeError(
        f"{textgrid.source_location}: no tier of phones{' or words' if allow_text else ''} was found among "
        f"{_format_tiers(tiers)}. {_SELECTION_HINT}"
    )


def _find_named_transcript_tier(textgrid: TextGrid, phone_tier: Tier) -> Tier | None:
    word_tier = _find_companion_tier(textgrid, phone_tier, _WORD_NAME_PATTERN)
    return word_tier or _find_companion_tier(textgrid, phone_tier, _SENTENCE_NAME_PATTERN)


def _find_companion_tier(textgrid: TextGrid, phone_tier: Tier, name_pattern: re.Pattern[str]) -> Tier | None:
    """Return the only non-empty tier that matches `name_pattern` and has the speaker of `phone_tier`."""
    candidates = _prefer_aligned_tiers(
        [
            tier
            for tier in textgrid.interval_tiers
            if _has_name(tier, name_pattern) and tier is not phone_tier and _EXPORT_SUFFIX not in tier.name
        ]
    )
    if len(candidates) > 1:  # One pair of tiers per speaker, such as "anne - words" and "anne - phones".
        speaker_name = _PHONE_NAME_PATTERN.sub("", _normalize_name(phone_tier.name))
        candidates = [
            tier for tier in candidates if name_pattern.sub("", _normalize_name(tier.name)) == speaker_name
        ]
    return candidates[0] if len(candidates) == 1 and candidates[0].speech_label_counts else None


def _match_option(textgrid: TextGrid, tier_option: str | int) -> list[Tier]:
    tiers, matches = textgrid.interval_tiers, []
    if isinstance(tier_option, str):
        matches = [tier for tier in tiers if tier.name == tier_option] or [
            tier for tier in tiers if _fold_name(tier.name) == _fold_name(tier_option)
        ]
    if not matches and isinstance(tier_option, str | Integral):
        matches = [tier for tier in tiers if str(tier.number) == str(tier_option)]
    if not matches:
        raise VtshapeError(
            f"{textgrid.source_location}: it has no interval tier {tier_option!r}. "
            f"Choose from {_format_tiers(tiers)}."
        )
    return matches


def _require_single_tier(textgrid: TextGrid, candidates: list[Tier], criterion: str) -> Tier:
    if len(candidates) > 1:
        raise VtshapeError(
            f"{textgrid.source_location}: several tiers {criterion}: {_format_tiers(candidates)}. "
            f"{_SELECTION_HINT}"
        )
    return candidates[0]


def _list_unclassified_tiers(textgrid: TextGrid) -> list[Tier]:
    """Return the tiers that are not named as phones and are not known to be annotations."""
    return [
        tier
        for tier in textgrid.interval_tiers
        if not _has_name(tier, _PHONE_NAME_PATTERN)
        and not _has_name(tier, _ANNOTATION_NAME_PATTERN)
        and not _marks_speech_activity(tier)
    ]


def _list_other_lettered_tiers(textgrid: TextGrid, selected_tier: Tier) -> list[Tier]:
    """Return the other unclassified tiers in which most labels start with a letter."""
    return [
        tier
        for tier in _list_unclassified_tiers(textgrid)
        if tier is not selected_tier and _compute_label_fraction(tier, lambda label: label[0].isalpha()) > 0.5
    ]


def _prefer_aligned_tiers(tiers: list[Tier]) -> list[Tier]:
    """SPPAS writes several token tiers, of which only "TokensAlign" has one interval per word."""
    return [tier for tier in tiers if "align" in _normalize_name(tier.name)] or tiers


def _format_tiers(tiers: list[Tier]) -> str:
    return ", ".join(map(str, tiers[:_MAX_LISTED_TIER_COUNT]))


def _fold_name(name: str) -> str:
    return unicodedata.normalize("NFC", decode_trigraphs(name)).strip().casefold()


@lru_cache(maxsize=256)
def _normalize_name(name: str) -> str:
    """Convert a tier name to lower-case ASCII words: "PhonAlign_2" becomes "phon align 2"."""
    name = unicodedata.normalize("NFD", decode_trigraphs(name)).encode("ascii", "ignore").decode()
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", name)
    return " ".join(re.findall("[a-z]+|[0-9]+", name.lower()))


def _has_name(tier: Tier, name_pattern: re.Pattern[str]) -> bool:
    return _matches_name(tier.name, name_pattern)


@lru_cache(maxsize=1024)
def _matches_name(name: str, name_pattern: re.Pattern[str]) -> bool:
    return bool(name_pattern.search(_normalize_name(name)))


def _has_text_name(tier: Tier) -> bool:
    return _has_name(tier, _WORD_NAME_PATTERN) or _has_name(tier, _SENTENCE_NAME_PATTERN)


def _has_prose(tier: Tier) -> bool:
    """Test whether most whitespace-separated items are ordinary words, despite some phonetic notation."""
    items = " ".join(tier.speech_label_counts).split()
    word_count = sum(
        bool(_THREE_LETTER_PATTERN.search(item)) and not _PHONETIC_NOTATION_PATTERN.search(item)
        for item in items
    )
    notation_count = sum(bool(_PHONETIC_NOTATION_PATTERN.search(item)) for item in items)
    return _has_text_name(tier) and word_count > len(items) / 3 and notation_count <= len(items) / 4


def _marks_speech_activity(tier: Tier) -> bool:
    """Test whether the labels only classify time ranges as speech or silence."""
    labels = tier.speech_label_counts
    if not labels:
        return "sounding" in tier.labels
    # Praat's silence detector lets the user choose its two labels.
    if tier.name == "silences" and len(set(tier.labels)) == 2 and PAUSE_LABELS.isdisjoint(tier.labels):
        return not any(" " in label for label in labels)
    # A tier of French words can consist of "parole" or "silence".
    return all(map(_ACTIVITY_LABEL_PATTERN.fullmatch, labels)) and not (
        _has_text_name(tier)
        and {label.lower() for label in labels} <= {"parole", "silence", "pause", "bruit"}
    )


def _compute_label_fraction(tier: Tier, predicate: Callable[[str], object]) -> float:
    """Return the fraction of the speech intervals whose label satisfies `predicate`."""
    counts = tier.speech_label_counts
    return sum(count for label, count in counts.items() if predicate(label)) / max(1, sum(counts.values()))


def _compute_mean_label_length(tier: Tier) -> float:
    counts = tier.speech_label_counts
    return sum(len(label) * count for label, count in counts.items()) / max(1, sum(counts.values()))


def _compute_phone_fraction(tier: Tier) -> float:
    """Return the largest fraction of the speech intervals that are single phones of one alphabet."""
    predicates = [*(alphabet.parse_phone for alphabet in ALPHABETS), is_arpabet_phone]
    return max(_compute_label_fraction(tier, predicate) for predicate in predicates)
