import argparse
import csv
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import pytest

from vtshape import Speaker, VtshapeError, train
from vtshape.cli.train import add_commands
from vtshape.training import experiments
from vtshape.training.corpus import load_corpus
from vtshape.training.splits import select_nested_subsets


def run_command(*arguments):
    parser = argparse.ArgumentParser()
    add_commands(parser.add_subparsers())
    args = parser.parse_args(map(str, arguments))
    return args.run(args)


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def get_groups(recordings):
    return {recording.group for recording in recordings}


@pytest.fixture
def grouped_corpus(create_corpus):
    return load_corpus(
        [replace(recording, group=f"day {index // 2}") for index, recording in enumerate(create_corpus(12))]
    )


def test_cross_validate_scores_each_group_once_as_held_out(grouped_corpus, small_recipe, monkeypatch):
    splits, run_trial = [], experiments._run_trial
    monkeypatch.setattr(
        experiments,
        "_run_trial",
        lambda split, **options: splits.append(split) or run_trial(split, **options),
    )
    result = experiments.cross_validate(grouped_corpus, folds=3, preset=small_recipe, progress=False)
    assert sorted(recording.name for split in splits for recording in split.test) == sorted(
        recording.name for recording in grouped_corpus
    )
    assert not any(get_groups(split.test) & get_groups(split.training + split.validation) for split in splits)
    assert len(set(result.get_scores("distance_mm")["tongue"])) == 3
    with pytest.raises(VtshapeError, match="folds=7 requires 7 recordings, but the corpus has 6"):
        experiments.cross_validate(grouped_corpus, folds=7)
    with pytest.raises(VtshapeError, match="seed=-1"):
        experiments.cross_validate(grouped_corpus, seed=-1)


def test_select_nested_subsets_contains_previous_subset(grouped_corpus):
    subsets = [
        get_groups(subset) for subset in select_nested_subsets(grouped_corpus, [1, 0.01, 0.5, 0.51], seed=0)
    ]
    assert list(map(len, subsets)) == [1, 3, 6]
    assert all(smaller < larger for smaller, larger in pairwise(subsets))


def test_train_and_evaluate_commands_write_outputs(create_corpus, write_corpus, tmp_path, capsys):
    corpus, speaker = write_corpus(tmp_path / "corpus", create_corpus(3)), tmp_path / "anne.safetensors"
    assert run_command("train", corpus, "-o", speaker, "--epochs", 2, "--parts", "tongue") == 0
    assert "2/2" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["anne.safetensors", "corpus"]
    assert Speaker.load(speaker).parts == ("tongue",)
    assert run_command("evaluate", speaker, corpus, "-o", tmp_path / "scores.csv") == 0
    row = read_csv(tmp_path / "scores.csv")[0]
    assert (row["measure"], row["item"]) == ("distance_mm", "tongue")
    assert f"{float(row['speaker']):.2f} ({float(row['phone_means']):.2f})" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "expected_counts"),
    [(["cross-validate", "--folds", 2], {"3", "4"}), (["data-efficiency", "--shares", 0.4, 1], {"2", "5"})],
)
def test_experiment_command_writes_table_and_figure(
    create_corpus, write_corpus, tmp_path, capsys, arguments, expected_counts
):
    corpus = write_corpus(tmp_path / "corpus", create_corpus(7))
    assert run_command(*arguments, "-o", tmp_path / "result.csv", "--epochs", 1, "--quiet", corpus) == 0
    assert {row["recordings"] for row in read_csv(tmp_path / "result.csv")} == expected_counts
    assert (tmp_path / "result.png").read_bytes().startswith(b"\x89PNG")
    assert "tongue" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("train", "a.pt"),
        ("train", "no/a.safetensors"),
        ("cross-validate", "a.png"),
        ("data-efficiency", "no/a.csv"),
    ],
)
def test_command_rejects_invalid_output_before_reading_corpus(tmp_path, name, output):
    with pytest.raises(VtshapeError, match=r"End the name|cannot be written"):
        run_command(name, tmp_path / "no corpus", "-o", tmp_path / output)


def test_command_module_does_not_import_torch():
    code = "import sys, vtshape.cli.train; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "existing_name"),
    [
        (["train", "corpus", "--epochs", 1, "-o", "a.safetensors"], "a.safetensors"),
        (["evaluate", "speaker.safetensors", "corpus", "-o", "a.csv"], "a.csv"),
        (["cross-validate", "corpus", "--epochs", 1, "--folds", 2, "-o", "a.csv"], "a.png"),
    ],
)
def test_command_replaces_user_file_only_with_overwrite(
    create_corpus, write_corpus, small_recipe, tmp_path, monkeypatch, arguments, existing_name
):
    monkeypatch.chdir(tmp_path)
    train(create_corpus(2), preset=small_recipe, progress=False).save("speaker.safetensors")
    (tmp_path / existing_name).write_bytes(b"user data")
    with pytest.raises(VtshapeError, match=f"{existing_name}: already exists.*--overwrite"):
        run_command(*arguments)  # the corpus does not exist yet, so the check precedes the training
    assert (tmp_path / existing_name).read_bytes() == b"user data"
    write_corpus(tmp_path / "corpus", create_corpus(2))
    assert run_command(*arguments, "--overwrite") == 0
    assert (tmp_path / existing_name).read_bytes() != b"user data"
    assert run_command(*arguments) == 0


@pytest.mark.parametrize(("flag", "message"), [("--start", "is an input"), ("--checkpoint", "Use two paths")])
def test_train_command_rejects_output_that_is_also_input(tmp_path, flag, message):
    path = tmp_path / "a.safetensors"
    path.write_bytes(b"user data")
    with pytest.raises(VtshapeError, match=message):
        run_command("train", "corpus", flag, path, "-o", path, "--overwrite")
