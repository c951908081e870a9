"""Fixtures that write TextGrids and read their tokens."""

from itertools import count

import pytest

from vtshape.inputs.reader import read_timeline


def format_textgrid(tiers, start, end, short):
    fields = [("xmin = ", start), ("xmax = ", end), ("tiers? ", "<exists>"), ("size = ", len(tiers))]
    for number, (name, intervals) in enumerate(tiers, 1):
        list_header = "item []:\n" if number == 1 else ""
        fields += [
            (f"{list_header}item [{number}]:\n  class = ", '"IntervalTier"'),
            ("  name = ", f'"{name}"'),
        ]
        fields += [("  xmin = ", start), ("  xmax = ", end), ("  intervals: size = ", len(intervals))]
        for index, (interval_start, interval_end, label) in enumerate(intervals, 1):
            fields += [
                (f"  intervals [{index}]:\n    xmin = ", interval_start),
                ("    xmax = ", interval_end),
            ]
            fields += [("    text = ", '"' + label.replace('"', '""') + '"')]
    body = "\n".join(f"{'' if short else key}{value}" for key, value in fields)
    return f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{body}\n'


def distribute_labels(labels, duration):
    return [
        (round(index * duration, 9), round((index + 1) * duration, 9), label)
        for index, label in enumerate(labels)
    ]


@pytest.fixture(scope="session")
def write_textgrid(tmp_path_factory):
    """A function that writes a TextGrid and returns its path.

    A tier is a list of (start, end, label), a list of labels, or a string of labels separated by spaces.
    Labels without times last `label_duration` seconds each.
    """
    directory, file_numbers = tmp_path_factory.mktemp("textgrids"), count()

    def write_file(
        *tier_pairs, label_duration=0.1, short=False, encoding="utf-8", newline="\n", **named_tiers
    ):
        tiers = []
        for name, tier in (*tier_pairs, *named_tiers.items()):
            entries = tier.split(" ") if isinstance(tier, str) else tier
            has_times = not isinstance(entries[0], str)
            tiers.append((name, entries if has_times else distribute_labels(entries, label_duration)))
        times = [time for _, intervals in tiers for interval in intervals for time in interval[:2]]
        path = directory / f"{next(file_numbers)}.TextGrid"
        path.write_text(format_textgrid(tiers, min(times), max(times), short), encoding, newline=newline)
        return path

    return write_file


@pytest.fixture(scope="session")
def write_aligned_words(write_textgrid):
    """A function that writes the tiers "words" and "phones" from (word, phone labels) pairs."""

    def write_file(*pairs, word_tier_name="words", phone_tier_name="phones"):
        words, labels = [], []
        for word, word_labels in pairs:
            start = round(0.1 * len(labels), 9)
            labels += word_labels.split()
            words.append((start, round(0.1 * len(labels), 9), word))
        return write_textgrid((word_tier_name, words), (phone_tier_name, labels))

    return write_file


@pytest.fixture(scope="session")
def read_tokens():
    """A function that returns the tokens of `read_timeline` as one string."""
    return lambda *arguments, **options: " ".join(read_timeline(*arguments, **options).tokens)
