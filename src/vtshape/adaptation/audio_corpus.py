"""A directory of audio files, each beside the TextGrid of the same name."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from vtshape.adaptation.alignment_check import check_alignments
from vtshape.adaptation.audio_recording import AudioRecording, analyze_sound, read_sound
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.inputs.reader import read_timeline

AudioCorpus = StrPath | Sequence[StrPath]

_AUDIO_SUFFIXES = (".wav", ".flac")  # in order of preference


def list_audio_files(corpus: AudioCorpus) -> dict[Path, Path]:
    """Pair the audio files of a corpus with their TextGrids.

    Args:
        corpus: A directory, which is searched recursively, or a sequence of directories, audio files and
            TextGrids. Hidden files are skipped. If NAME.wav and NAME.flac both exist, the first is used.

    Returns:
        Audio path -> TextGrid path, in the order of `corpus` and then alphabetically.

    Raises:
        VtshapeError: If a path does not exist, if a file lacks its counterpart, or if there is no audio.
    """
    entries = [corpus] if isinstance(corpus, str | PathLike) else corpus
    if not isinstance(entries, Sequence) or not all(isinstance(entry, str | PathLike) for entry in entries):
        raise VtshapeError(f"corpus={corpus!r:.80} is invalid. Pass a directory, or a list of audio files.")
    paths_by_name: dict[Path, dict[str, Path]] = {}
    for path in (path for entry in entries for path in _list_candidate_files(Path(entry))):
        if path.suffix.lower() in (*_AUDIO_SUFFIXES, ".textgrid"):
            paths_by_name.setdefault(path.with_suffix(""), {})[path.suffix.lower()] = path
    pairs = {}
    for name, paths in paths_by_name.items():
        audio_path = next((paths[suffix] for suffix in _AUDIO_SUFFIXES if suffix in paths), None)
        if audio_path is None or ".textgrid" not in paths:
            missing = f"{name.name}.wav or .flac" if audio_path is None else f"{name.name}.TextGrid"
            raise VtshapeError(
                f"{audio_path or paths['.textgrid']}: there is no {missing} beside it. "
                "Add that file, or move this one out of the corpus."
            )
        pairs[audio_path] = paths[".textgrid"]
    if not pairs:
        raise VtshapeError(
            f"{describe_corpus(corpus)}: no recordings found. Put each NAME.wav or NAME.flac beside its "
            "NAME.TextGrid."
        )
    return pairs


def read_audio_corpus(
    corpus: AudioCorpus, *, tier: str | int | None = None, alphabet: TableOption = None
) -> list[AudioRecording]:
    """Read and check every recording of a corpus.

    Args:
        corpus: As for `list_audio_files`.
        tier: The phone tier, as for `vtshape.predict`.
        alphabet: The alphabet of its labels, as for `vtshape.predict`.

    Returns:
        The recordings, in the order of `list_audio_files`.

    Raises:
        VtshapeError: If a file is missing or invalid. The message names it.
    """
    recordings = [
        analyze_sound(
            read_sound(audio_path), read_timeline(textgrid_path, tier=tier, alphabet=alphabet), audio_path
        )
        for audio_path, textgrid_path in list_audio_files(corpus).items()
    ]
    check_alignments(recordings)
    return recordings


def describe_corpus(corpus: AudioCorpus) -> str:
    """Return the path of a corpus, or its first paths, for an error message.

    Args:
        corpus: As for `list_audio_files`.

    Returns:
        At most three paths.
    """
    if isinstance(corpus, str | PathLike):
        return str(corpus)
    return ", ".join(map(str, corpus[:3])) + (", ..." if len(corpus) > 3 else "") or "corpus"


def _list_candidate_files(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(
            child
            for child in path.rglob("*")
            if not any(name.startswith(".") for name in child.relative_to(path).parts) and child.is_file()
        )
    if not path.is_file():
        raise VtshapeError(f"{path}: no such file or directory. Check the path.")
    suffixes = (*_AUDIO_SUFFIXES, ".WAV", ".FLAC", ".textgrid", ".TextGrid")
    return [path, *(sibling for suffix in suffixes if (sibling := path.with_suffix(suffix)).is_file())]
