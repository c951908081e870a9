"""Detection and removal of file-format markup in text that is to be spoken."""

import html
import re

from vtshape.errors import VtshapeError

_CLOCK_TIME = r"(?:\d{1,2}:)?\d{1,2}:\d\d(?:[.,]\d{1,3})?"
_SUBTITLE_TIMING = rf"^[ \t]*(?:{_CLOCK_TIME} *-+> *{_CLOCK_TIME}.*|(?:\d+:\d\d:\d\d\.\d+,?){{2}})$"
_DECIMAL_TIME = r"\d+[.,]\d+"
_HTML_INLINE_TAGS = "a|b|i|u|em|strong|span|font|sup|sub|small|mark|abbr|q"
_HTML_BLOCK_TAGS = "p|div|h[1-6]|ul|ol|li|blockquote|table|tr|td|th|body|html|section|article"
_HTML_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>"']+))*\s*/?"""

# Formats from which the speech cannot be extracted without a choice by the user, in order of precedence.
_UNSUPPORTED_FORMAT_PATTERNS = {
    format_name: re.compile(pattern, re.MULTILINE)
    for format_name, pattern in {
        "a Praat object, such as a TextGrid": r'"ooTextFile|"Praat chronological|^[ \t]*(?:xmin|xmax) = \d',
        "RTF": r"\A\s*\{\\rtf",
        "PDF": r"\A%PDF-",
        "LaTeX": r"\\(?:documentclass|begin|(?:sub)*section|chapter|text[a-z]{2,3}|emph)\*?[{\[]",
        "JSON": r'\A\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
        "SubStation Alpha subtitles": r"^\[Script Info\]|^Dialogue: *\d+,\d+:\d\d",
        "a CHAT transcript": r"^@(?:Begin|Participants:)|^\*[A-Z]{3}:\t",
        "CoNLL-U": r"^# sent_id =|^1(?:\t[^\t\n]+){9}$",
        "a table of timed labels": (
            rf"(?:^|\t){_DECIMAL_TIME}[\t;]{_DECIMAL_TIME}(?:[\t;]|$)|\t\d\d:\d\d:\d\d\.\d+\t"
            rf"|^(?:\S+ \S+ )?\d+\.\d+[ ,]\d+\.\d+[ ,]\S|\A\s*\d+\s\d{{4,}}\s\S+\n\d{{4,}}\s\d{{4,}}\s"
        ),
        "a transcript with timestamps": (
            rf"\[(?:\d{{1,2}}:)?\d\d:\d\d(?:[.,]\d+)?(?:\]| *-+>)"
            rf"|^\(?{_CLOCK_TIME}\)?\n.+\n+\(?{_CLOCK_TIME}\)?$"
            r"|^\(?\d\d:\d\d:\d\d\b.*\n+(?:.+\n+)?\(?\d\d:\d\d:\d\d\b"
        ),
        "HTML": r"(?i)<!doctype html|<(?:html|head|script|style)[\s>]",
        "XML": r"""<\?xml|</[A-Za-z][\w:.-]*>|<[A-Za-z][\w:-]* [\w:-]+=["']""",
        "Markdown": r"^```|^\|? *:?-{3,}:? *\| *:?-{3,}",
    }.items()
}
_SUBTITLE_TIMING_PATTERN = re.compile(_SUBTITLE_TIMING, re.MULTILINE)
_SUBTITLE_MARKUP_PATTERN = re.compile(r"</?(?:v|c|lang)\b[^<>\n]*>|<[\d:.]+>|\{\\[^{}\n]*\}")
_HTML_BLOCK_TAG_PATTERN = re.compile(rf"(?i)</?(?:{_HTML_BLOCK_TAGS}){_HTML_ATTRIBUTES}>")
_HTML_LINE_BREAK_PATTERN = re.compile(r"(?i)<br\s*/?>")
_HTML_INLINE_TAG_PATTERN = re.compile(rf"(?i)</?(?:{_HTML_INLINE_TAGS}){_HTML_ATTRIBUTES}>|<!--[^<>]*-->")
_HTML_ENTITY_PATTERN = re.compile(r"&(?:[A-Za-z]{2,8}|#\d{2,6}|#[xX][\da-fA-F]{2,5});")
_MARKDOWN_HEADING_PATTERN = re.compile(r"^#{1,6} +([A-ZÀ-Ý].*)", re.MULTILINE)
_MARKDOWN_LINK_PATTERN = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*[./][^()\s]*\)")


def detect_markup_format(text: str) -> str | None:
    """Identify the file format of text that is not plain text.

    Args:
        text: The decoded content of a file.

    Returns:
        The name of the format, or None if no format is recognized.

    Example:
        >>> detect_markup_format('<?xml version="1.0"?>')
        'XML'
    """
    if _SUBTITLE_TIMING_PATTERN.search(text):
        return "subtitles"
    return next(
        (name for name, pattern in _UNSUPPORTED_FORMAT_PATTERNS.items() if pattern.search(text)), None
    )


def strip_markup(text: str, source_location: str) -> str:
    """Remove subtitle timings, HTML tags and Markdown marks, and reject other file formats.

    Args:
        text: Text to be spoken, with any line terminators.
        source_location: The file or parameter name that prefixes an error message.

    Returns:
        The speech content. Plain text is returned unchanged, apart from its line terminators.

    Raises:
        VtshapeError: The text is in a format from which the speech cannot be extracted unambiguously.

    Example:
        >>> strip_markup("Un <b>caf&eacute;</b>", "text")
        'Un café'
    """
    text = text.replace("\r\n", "\n")
    if _SUBTITLE_TIMING_PATTERN.search(text):
        text = _extract_subtitle_text(text)
    # A phonetician writes graphemes as <a> or <u>, so inline tags are HTML only if there is an end tag.
    if "</" in text or "/>" in text or _HTML_LINE_BREAK_PATTERN.search(text):
        text = _HTML_BLOCK_TAG_PATTERN.sub("\n\n", _HTML_LINE_BREAK_PATTERN.sub("\n", text))
        text = _HTML_INLINE_TAG_PATTERN.sub("", text)
    if format_name := detect_markup_format(text):
        raise VtshapeError(
            f"{source_location}: expected plain text, but the format is {format_name}. "
            "Save only the words to be spoken as plain text, or pass the path of a TextGrid."
        )
    text = _MARKDOWN_HEADING_PATTERN.sub(r"\n\1\n", _MARKDOWN_LINK_PATTERN.sub(r"\1", text))
    return _HTML_ENTITY_PATTERN.sub(lambda entity: html.unescape(entity[0]), text)


def _extract_subtitle_text(subtitles: str) -> str:
    """Join the text of all cues of an SRT, WebVTT or SubViewer file."""
    preamble, *cues = _SUBTITLE_TIMING_PATTERN.split(subtitles)
    # A cue ends at a blank line, or at the sequence number of the next cue.
    cue_texts = [re.split(r"\n[ \t]*\n|\n\d+[ \t]*\n\Z", cue)[0] for cue in cues]
    if not preamble.lstrip().startswith("WEBVTT"):
        cue_texts.insert(0, re.sub(r"(?m)^\d+[ \t]*\n\Z", "", preamble))
    return _SUBTITLE_MARKUP_PATTERN.sub("", "".join(cue_texts))
