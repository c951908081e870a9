"""Praat's short text format: a header, then unlabelled values in the order in which the class reads them."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from vtshape.export.text_formatting import format_number_rows, format_provenance, quote_text

if TYPE_CHECKING:
    from vtshape.speech import Speech


class PraatObject(NamedTuple):
    """A serialized Praat object.

    Attributes:
        class_name: The class, followed by the version of its layout if it has one.
        lines: The values, without line terminators.
    """

    class_name: str
    lines: Iterable[str]


def write_object_lines(path: Path, praat_object: PraatObject, comments: Iterable[str] = ()) -> None:
    """Write a Praat text file in UTF-8.

    Args:
        path: The destination file.
        praat_object: The object to write.
        comments: Lines to append after "!", which Praat ignores.
    """
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(f'File type = "ooTextFile"\nObject class = "{praat_object.class_name}"\n\n')
        file.writelines(f"{line}\n" for line in praat_object.lines)
        file.writelines(f"! {comment}\n" for comment in comments)


def write_object(
    speech: "Speech", path: Path, praat_object: PraatObject, time_point: float | None = None
) -> None:
    """Write an object, followed by comments with the metadata that its class has no field for.

    Args:
        speech: The result from which the object was computed.
        path: The destination file.
        praat_object: The object to write.
        time_point: The time in seconds, if the object represents a single frame.
    """
    write_object_lines(path, praat_object, _format_comments(speech, time_point))


def format_time_domain(speech: "Speech") -> str:
    """Format a time domain that includes every frame, because Praat's editors hide points outside it.

    Args:
        speech: The result to export.

    Returns:
        The start and end times in seconds, on two lines.
    """
    return f"{min(speech.start, float(speech.times[0]))!r}\n{max(speech.end, float(speech.times[-1]))!r}"


def format_tier_points(speech: "Speech", values: NDArray[Any]) -> Iterator[str]:
    """Format the body of a RealTier or a PitchTier with one point per frame.

    Args:
        speech: The result that provides the times.
        values: The value at each frame, shape (T,).

    Yields:
        The time domain, the point count, and one line per point.
    """
    yield format_time_domain(speech)
    yield str(len(values))
    yield from map("{} {}".format, format_number_rows(speech.times), format_number_rows(values))


def build_collection(named_objects: Collection[tuple[str, PraatObject]]) -> PraatObject:
    """Combine several objects into one file.

    Args:
        named_objects: Pairs of the name in Praat's object list and the object.

    Returns:
        A Collection.
    """

    def format_lines() -> Iterator[str]:
        yield str(len(named_objects))
        for name, praat_object in named_objects:
            yield f"{quote_text(praat_object.class_name)}\n{quote_text(name)}"
            yield from praat_object.lines

    return PraatObject("Collection", format_lines())


def _format_comments(speech: "Speech", time_point: float | None) -> Iterator[str]:
    if time_point is not None:
        yield f"At {time_point:.4f} s"
    if provenance := format_provenance(speech.provenance):
        yield provenance
    if speech.fitted_parts:
        yield f"Imputed from the reference anatomy: {', '.join(speech.fitted_parts)}"
    for start, end, _ in speech.timeline.unknown if speech.timeline else ():
        if time_point is None or start <= time_point < end:
            yield f"Unknown speech or noise, with the tract at rest: {start:.3f} to {end:.3f} s"
