"""Marks that transcribers add to speech: speaker tags, noises, overlaps, codes and false starts."""

import re

from vtshape.text.lexicon import look_up_word
from vtshape.text.loanwords import apply_grapheme_rules
from vtshape.text.placeholders import PlaceholderTable
from vtshape.text.pronunciation import pronounce_word
from vtshape.text.proper_nouns import is_given_name
from vtshape.text.typography import FRENCH_LETTERS
from vtshape.text.word_lists import VOWEL_LETTERS, load_word_set


def _join_alternatives(key: str) -> str:
    return "|".join(sorted(load_word_set("transcription_marks", key)))


_NOISE = (
    rf"(?i:(?:(?:{_join_alternatives('noise_modifiers')}) )?"
    rf"(?:{_join_alternatives('noises')}|{_join_alternatives('noise_expressions')})\b[^()\[\]<>{{}}*\n]{{0,40}}"
    r"|x+(?: x+)*|\?+|\.+|\d\.\d+ ?s|0\.\d)"
)
_NOISE_COMMENT = re.compile(
    rf"(?<!\w)(?:\({{1,2}} ?{_NOISE}\){{1,2}}|\[ ?{_NOISE}\]|\{{{_NOISE}\}}|<{_NOISE}>|\*{_NOISE}\*)|&=\w+"
)
_SPEAKER_NAME = (
    r"(?:[A-Z]\d{0,2}|(?i:loc|spk|enq|int|locuteur|locutrice|speaker)[ _]?\d{0,2}|[A-Z]{2,3}\d{1,2})"
)
_SPEAKER_TAG = re.compile(
    rf"(?m)^ *[-*]? *(?:{_SPEAKER_NAME} ?:(?!\d)|\[{_SPEAKER_NAME}\] ?:?)|(?<=\s)(?:[LE]\d|spk\d):"
    r"|^\*[A-Z]{3}:|^%[a-z]{3}:.*"  # a speaker and an annotation line in the CHAT format
)
# A given name or a role before a colon is a speaker tag only in a transcript or a dialogue.
_NAMED_SPEAKER = re.compile(r"(?m)^ *(?:L[ea] |L')?([^\W\d]+)(?:-[^\W\d]+)?(?: \d)? ?:(?= *[^\s\d])")
# Marks that have no reading in any text: unintelligible speech, pauses, lengthening, footnote references.
_SILENT_MARK = re.compile(
    r"(?<![\w'])(?:xxx+|XXX+|\+\++)(?![\w'])|(?<=[^\W\d]):{2,}"
    r"|(?<=[^\s\d])(?:\[(?:\d{1,3}|note \d+|réf\. [^\]]{1,20})\])+|(?m:^ *(?:>+|#+) (?=\D))|~~"
)
_OVERLAP = re.compile(rf"<{_SPEAKER_NAME} ?:[^<>]*>")  # another speaker's words in the PFC corpus

# (pattern, replacement), applied in order to transcripts only.
_TRANSCRIPT_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\b(?:ipu|gpd|gpf)_\d+", ""),  # the identifier of an SPPAS unit
        (r"(?m)^ *[A-Z]{2,3} ?:(?!\d)", ""),  # a speaker's initials
        (r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}|\(\([^()]*\)\)|\(\d+[.,]\d+\)", " , "),  # comments, timed pauses
        (r"(?<!\S)(?:[+#@*]+|/+)(?!\S)(?! \d)", " , "),  # noises and pauses
        (r"(?<=[a-zà-ÿ'])[012][1-5][1-5][1-4](?!\d)|(?<=\b[A-ZÀ])[012][1-5][1-5][1-4]\b", ""),  # PFC schwa
        (r"(?<=[a-zà-ÿ][sxztdnrpg])[12][0-4](?:[zntrpkgl]|VO|h)*\b", ""),  # PFC liaison codes
        (r"(?<=[^\W\d])\([^\W\d]{1,4}\)", ""),  # letters that were not pronounced: "p(e)tit"
        (r"(?<=[^\W\d]):(?=[^\W\d])", ""),  # lengthening
        (
            r"(?i)(?<![\w'])(?<!un )(?<!le )([cdjlmnst]) (?=(?!et |ou )(?:[aeiouhéèêâîô]\w|[aày]\b))",
            r"\1'",
        ),  # "c est"
        (r"&(?=[^\W\d])|[_=^↑↓](?! ?\d)", " "),  # SPPAS joins words with "_"
    ]
]
_FALSE_START = re.compile(
    rf"(?<![\w/-])([{FRENCH_LETTERS}]{{1,40}})([-/~])(?![^\s,.?!])(?=((?:[ ,.]+[\w'~/-]+){{0,3}}))"
)


def has_speaker_tags(text: str) -> bool:
    """Return whether a text is a transcript, judging from tags such as "L1:".

    Args:
        text: Text with normalized characters and its original lines.

    Returns:
        True if a line starts with a speaker code, or two lines start with a given name or a role.
    """
    return _SPEAKER_TAG.search(text) is not None or sum(map(_is_speaker, _NAMED_SPEAKER.findall(text))) > 1


def _is_speaker(word: str) -> bool:
    spelling = word.lower()
    return spelling in load_word_set("transcription_marks", "speaker_roles") or (
        word[0].isupper() and is_given_name(spelling)
    )


def remove_transcription_marks(text: str, is_transcript: bool) -> str:
    """Remove what a transcriber wrote and the speaker did not say.

    Args:
        text: Text with normalized characters and its original lines.
        is_transcript: Whether to remove also the marks that have another meaning in ordinary text.

    Returns:
        The text with a phrase boundary in place of each noise or change of speaker.
    """
    text = _NOISE_COMMENT.sub(" , ", _SPEAKER_TAG.sub(" , ", _OVERLAP.sub(" , ", text)))
    text = _SILENT_MARK.sub(lambda match: " , " if match[0][0] in "xX+" else "", text)
    if is_transcript:
        text = _NAMED_SPEAKER.sub(lambda match: " , " if _is_speaker(match[1]) else match[0], text)
    for pattern, replacement in _TRANSCRIPT_RULES if is_transcript else ():
        text = pattern.sub(replacement, text)
    return text


def protect_false_starts(text: str, placeholders: PlaceholderTable, is_transcript: bool) -> str:
    """Replace interrupted words ("s- sortons", "p/", "do~") by placeholders for their sounds.

    Args:
        text: Text with joined lines.
        placeholders: The table that receives the fragments.
        is_transcript: Whether a fragment is expected even if no later word completes it.

    Returns:
        The text with a placeholder for each fragment.
    """

    def replace_fragment(match: re.Match[str]) -> str:
        fragment = match[1].lower()
        later_words = re.findall(rf"[{FRENCH_LETTERS}]+(?![\w~/-])", match[3].lower().replace("'", ""))
        completion = next((word for word in later_words if word.startswith(fragment)), None)
        if completion == fragment or (not completion and len(fragment) > 1 and look_up_word(fragment)):
            return match[1]
        if completion:
            tokens = pronounce_word(completion)[: len(apply_grapheme_rules(completion, len(fragment)))]
        elif is_transcript or (match[2] == "-" and match[1].islower() and match.start() > 0):
            # A dummy continuation keeps the last letter from being read as word-final.
            continuation = "ta" if fragment[-1] in VOWEL_LETTERS + "nm" and len(fragment) > 1 else "a"
            tokens = apply_grapheme_rules(fragment + continuation, len(fragment))
        else:
            return match[0]  # a list label: "A- Les causes"
        return placeholders.add_span(match[1] + match[2], tokens) if tokens else ""

    return _FALSE_START.sub(replace_fragment, text)
