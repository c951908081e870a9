import csv
import io
import json
import re
import shutil
import subprocess
import tempfile
import warnings
import wave
from pathlib import Path

import parselmouth
import pytest
import vtshape_web
from PIL import Image
from vtshape_web import input_limits
from vtshape_web.application import read_data_file
from vtshape_web.request_guard import PAGE_HEADER

import vtshape
from vtshape import plugin_api
from vtshape.model.speaker import BUNDLED_SPEAKER_DIRECTORY
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, to_ipa


def post_fields(client, endpoint, **fields):
    """Post a form. A `Path` is uploaded as a file."""
    data = {
        name: (io.BytesIO(value.read_bytes()), value.name) if isinstance(value, Path) else value
        for name, value in fields.items()
    }
    return client.post(f"/api/{endpoint}", data=data)


def fetch_player_data(client, **fields):
    response = post_fields(client, "view", **fields)
    assert response.status_code == 200, response.json
    return response.json["playerData"]


def fetch_error(client, endpoint="view", **fields):
    """Return the error of a request, after checking that the page can format it."""
    response = post_fields(client, endpoint, **fields)
    assert response.status_code >= 400
    for template in read_data_file("page_text")[response.json["key"]].values():
        template.format_map(response.json["fields"])
    return response.json


def list_phones(player_data, track_index=0):
    return [phone["ipa"] for phone in player_data["tracks"][track_index]["phones"]]


def transcribe_word(word):
    return [to_ipa(token) for token in vtshape.phonemize(word)]


def list_chart_entries():
    """Return the phone, the example word and the submitted text of each button of the chart."""
    return [
        (*entry.split(), table["template"].format(entry.split()[0]))
        for table in read_data_file("phone_chart")
        for cells in table["rows"].values()
        for cell in cells
        for entry in cell
    ]


@pytest.fixture
def without_sound_plugin(monkeypatch):
    monkeypatch.setattr(plugin_api, "list_format_names", lambda: ["csv"])


def test_view_equals_library_result_for_every_speaker(client):
    for speaker in plugin_api.list_bundled_speakers():
        expected = plugin_api.build_player_data(vtshape.predict(text="oui", speaker=speaker, rate=0.5))
        actual = fetch_player_data(client, text="oui", speaker=speaker, rate="0.5")
        assert actual["tracks"] == json.loads(json.dumps(expected["tracks"]))
        assert f'<option value="{speaker}"' in client.get("/").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tu", "t y"),
        ("/tu/", "t u"),
        (" [tu] ", "t u"),
        ("bɔ̃ʒuʁ", "b ɔ̃ ʒ u ʁ"),
        ("/bo~ZuR/", "b ɔ̃ ʒ u ʁ"),
        ("/ t y /", "t y"),
        ("et/ou", "e u"),
        ("pø", "p ø"),
        ("/pa/, /ba/", "p a b a"),
        ("cœur", "k œ ʁ"),
        ("e\u0301te\u0301", "e t e"),
    ],
)
def test_view_distinguishes_spelling_from_transcription(client, text, expected):
    assert list_phones(fetch_player_data(client, text=text)) == expected.split()


def test_view_starts_comparison_at_differing_phone(client):
    player_data = fetch_player_data(client, text="dessus", text2="/dəsu/")
    [(start, end)] = player_data["differences"]
    assert [list_phones(player_data, index)[-1] for index in (0, 1)] == ["y", "u"]
    assert start < player_data["initialTime"] < end


def test_view_starts_at_consonant_of_chart_syllable(client):
    player_data = fetch_player_data(client, text="/aʃa/")
    consonant = player_data["tracks"][0]["phones"][1]
    assert consonant["start"] < player_data["initialTime"] < consonant["end"]


@pytest.mark.parametrize(
    ("fields", "key", "input_index"),
    [
        ({"text": "?!"}, "error_text", 0),
        ({"text": "a", "text2": "/θa/"}, "error_phones", 1),
        ({"text": "le son /y/"}, "error_mixed_text", 0),
        ({"text": "/ty"}, "error_mixed_text", 0),
        ({"text": "a", "alphabet": "M=a,M=o"}, "error_alphabet_conflict", 0),
        ({"text": "a", "rate": "fast"}, "error_number", 0),
        ({"text": "a", "rate": "nan"}, "error_text", 0),
        ({"text": "a", "text2": "a", "speaker2": "german"}, "error_choice", 1),
        ({"text": "a" * (input_limits.MAX_TEXT_LENGTH + 1)}, "error_text_length", 0),
        ({"text": "977977977 " * 99, "rate": "0.25"}, "error_duration", 0),
    ],
)
def test_view_reports_invalid_input(client, fields, key, input_index):
    error = fetch_error(client, **fields)
    assert (error["key"], error["inputIndex"]) == (key, input_index)


def test_view_reports_unexpected_exception(client, monkeypatch):
    monkeypatch.setattr(vtshape, "predict", lambda **_: 1 / 0)
    error = fetch_error(client, text="a")
    assert error["key"] == "error_internal" and "ZeroDivisionError" in error["fields"]["detail"]


def test_view_returns_warnings_with_upload_name(client, write_textgrid, monkeypatch):
    predict = vtshape.predict

    def predict_with_warning(source, **options):
        warnings.warn(f"{source}: suspicious", stacklevel=1)
        return predict(source, **options)

    monkeypatch.setattr(vtshape, "predict", predict_with_warning)
    path = write_textgrid({"phones": ["p", "a"]}, "lesson.TextGrid")
    for _ in range(2):  # Python's default filter would report only the first.
        assert post_fields(client, "view", textgrid=path).json["warnings"] == ["lesson.TextGrid: suspicious"]


def test_view_explains_missing_sound_plugin(client, without_sound_plugin):
    assert post_fields(client, "view", text="a").json["noSoundKey"] == "no_sound_plugin"
    assert 'value="wav"' not in client.get("/").text


def test_view_omits_sound_of_long_input(client, monkeypatch):
    pytest.importorskip("vtshape_vtl")
    assert post_fields(client, "view", text="a").json["noSoundKey"] is None
    monkeypatch.setattr("vtshape_web.responses.MAX_AUTO_SOUND_SECONDS", 0.1)
    assert post_fields(client, "view", text="a").json["noSoundKey"] == "no_sound_duration"


def test_upload_selects_tier_and_alphabet(client, write_textgrid):
    path = write_textgrid({"Anne phones": ["p", "a"], "Luc phones": ["b", "@"]}, "leçon.TextGrid")
    detail = fetch_error(client, textgrid=path)["fields"]["detail"]
    assert detail.startswith("leçon.TextGrid") and "tier=" in detail and tempfile.gettempdir() not in detail
    assert list_phones(fetch_player_data(client, textgrid=path, tier="1")) == ["p", "a"]
    player_data = fetch_player_data(client, textgrid=path, tier="Luc phones", alphabet="prosodylab")
    assert list_phones(player_data) == ["b", "ɑ̃"]


def test_upload_maps_private_labels(client, write_textgrid):
    path = write_textgrid({"phones": ["b", "M", "b", "A"]})
    assert list_phones(fetch_player_data(client, textgrid=path, alphabet="A=a~, M=o~")) == [
        "b",
        "ɔ̃",
        "b",
        "ɑ̃",
    ]


def test_upload_accepts_only_textgrid_among_binary_files(client, write_textgrid, tmp_path):
    textgrid_path, sound_path = tmp_path / "binary.TextGrid", tmp_path / "sound.TextGrid"
    parselmouth.read(str(write_textgrid({"phones": ["p", "a"]}))).save_as_binary_file(str(textgrid_path))
    parselmouth.Sound([0.0] * 10).save_as_binary_file(str(sound_path))
    assert list_phones(fetch_player_data(client, textgrid=textgrid_path)) == ["p", "a"]
    assert fetch_error(client, textgrid=sound_path)["key"] == "error_binary_class"


def test_upload_rejects_long_duration_before_prediction(client, write_textgrid, monkeypatch):
    monkeypatch.setattr(vtshape, "predict", None)
    path = write_textgrid({"phones": ["p", "a"]}, interval_seconds=input_limits.MAX_DURATION_SECONDS)
    assert fetch_error(client, textgrid=path)["key"] == "error_duration"


@pytest.mark.parametrize(
    ("byte_count", "key"),
    [
        (0, "error_textgrid"),
        (input_limits.MAX_UPLOAD_BYTES + 1, "error_upload_size"),
        (input_limits.MAX_REQUEST_BYTES + 1, "error_request"),
    ],
)
def test_upload_rejects_invalid_size(client, byte_count, key):
    assert fetch_error(client, textgrid=(io.BytesIO(b" " * byte_count), "a.TextGrid"))["key"] == key


def test_request_values_are_never_paths(client, write_textgrid, tmp_path, monkeypatch):
    """Each value names a valid file, which the library would read if it received the value as a path."""
    monkeypatch.chdir(tmp_path)
    textgrid_path = write_textgrid({"phones": ["Z", "Z"]}, "a.TextGrid")
    Path("a.txt").write_text("joue")
    Path("table.tsv").write_text("Z\tS\n")
    speaker_path = shutil.copy(BUNDLED_SPEAKER_DIRECTORY / "french.safetensors", tmp_path)

    for text in ("a.txt", "a.TextGrid"):
        player_data = fetch_player_data(client, text=text, text2=text)
        assert "ʒ" not in list_phones(player_data, 0) + list_phones(player_data, 1)
    for endpoint in ("view", "sound", "download"):
        error = fetch_error(client, endpoint, text="a", format="csv", speaker=speaker_path)
        assert (error["key"], error["fields"]["name"]) == ("error_choice", "speaker")
    assert fetch_error(client, textgrid=textgrid_path, alphabet="table.tsv")["fields"]["name"] == "alphabet"
    shutil.copy("table.tsv", "Z=table.tsv")
    assert "ʃ" not in list_phones(fetch_player_data(client, textgrid=textgrid_path, alphabet="Z=table.tsv"))
    assert fetch_error(client, textgrid="a.TextGrid")["key"] == "error_text"
    assert fetch_error(client, "download", text="a", format="a.csv")["fields"]["name"] == "format"


def test_upload_name_is_not_written(client, write_textgrid, tmp_path):
    upload = (
        io.BytesIO(write_textgrid({"phones": ["p", "a"]}).read_bytes()),
        str(tmp_path / "copy.TextGrid"),
    )
    assert list_phones(fetch_player_data(client, textgrid=upload)) == ["p", "a"]
    assert not (tmp_path / "copy.TextGrid").exists()


def test_static_route_stays_in_its_directory(client):
    assert client.get("/static/page.js").mimetype == "text/javascript"
    assert client.get("/static/../application.py").status_code == 404


def test_sound_has_duration_of_utterance(client):
    pytest.importorskip("vtshape_vtl")
    with wave.open(io.BytesIO(post_fields(client, "sound", text="ou", rate="2").data)) as file:
        duration = file.getnframes() / file.getframerate()
    assert duration == pytest.approx(vtshape.predict(text="ou", rate=2).end, abs=0.01)


def test_download_exports_table_and_textgrid(client, tmp_path):
    table = post_fields(client, "download", text="/pu/", format="csv", language="fr", time="0.1").text
    rows = csv.DictReader(line for line in table.splitlines() if not line.startswith("#"))
    assert [row["phone"] for row in rows if row["phone"] != SILENCE] == ["p", "u"]
    path = tmp_path / "download.TextGrid"
    path.write_bytes(post_fields(client, "download", text="/pu/", format="textgrid").data)
    assert list_phones(fetch_player_data(client, textgrid=path)) == ["p", "u"]


def test_download_picture_uses_time_and_language(client, tmp_path):
    response = post_fields(
        client, "download", text="vie", text2="vue", format="png", language="fr", time="0.25"
    )
    vtshape.compare("vie", "vue").export(tmp_path / "expected.png", language="fr", time=0.25)
    assert Image.open(io.BytesIO(response.data)).tobytes() == Image.open(tmp_path / "expected.png").tobytes()


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="ffmpeg is not installed")
def test_download_slow_video_lasts_four_times_longer(client, write_textgrid, tmp_path):
    textgrid_path, path = write_textgrid({"phones": ["p", "a"]}, interval_seconds=0.05), tmp_path / "a.mp4"
    path.write_bytes(post_fields(client, "download", textgrid=textgrid_path, format="slow_mp4").data)
    command = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0", path]
    assert float(subprocess.check_output(command)) == pytest.approx(0.4, abs=0.06)


@pytest.mark.parametrize("fields", [{"format": "png", "language": "de"}, {"format": "csv", "text2": "o"}])
def test_download_reports_exporter_error(client, fields):
    error = fetch_error(client, "download", text="a", **fields)
    assert error["key"] == "error_download" and tempfile.gettempdir() not in error["fields"]["detail"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:8642", 200), ("localhost:9000", 200), ("site.test", 400), ("localhost.site.test:8642", 400)],
)
def test_guard_checks_host_header(client, host, status):
    for path in ("/", "/player.js", "/static/page.js"):
        assert client.get(path, headers={"Host": host}).status_code == status
    assert client.post("/api/view", data={"text": "a"}, headers={"Host": host}).status_code == status


@pytest.mark.parametrize("endpoint", ["view", "sound", "download"])
def test_guard_rejects_request_from_other_origin(client, endpoint):
    other_client, url, data = client.application.test_client(), f"/api/{endpoint}", {"text": "a"}
    assert other_client.post(url, data=data).status_code == 403
    assert other_client.get(url, query_string=data).status_code == 405
    for origin in ("http://site.test", "http://localhost:9000", "null"):
        assert (
            other_client.post(url, data=data, headers={PAGE_HEADER: "1", "Origin": origin}).status_code == 403
        )
    preflight = other_client.options(url, headers={"Origin": "http://site.test"})
    assert "Access-Control-Allow-Origin" not in preflight.headers


def test_page_does_not_echo_query_string(client):
    assert client.get("/?text=<b>a</b>&lang=<b>").data == client.get("/").data


def test_chart_has_every_french_phone_once():
    expected = sorted(to_ipa(token) for token in FRENCH_TOKENS if token != SILENCE)
    assert sorted(phone for phone, _, _ in list_chart_entries()) == expected


def test_chart_buttons_and_examples_contain_their_phone():
    for phone, word, text in list_chart_entries():
        assert phone in map(to_ipa, plugin_api.read_timeline(phones=text).tokens), text
        assert phone in transcribe_word(word), word


def test_minimal_pairs_differ_only_in_their_phones():
    for contrasts in read_data_file("minimal_pairs").values():
        for contrast in contrasts:
            for pair in contrast["pairs"]:
                aligned_phones = zip(*map(transcribe_word, pair), strict=True)
                differences = [list(phones) for phones in aligned_phones if phones[0] != phones[1]]
                assert differences == [contrast["phones"]], pair


def test_page_text_covers_all_keys_in_both_languages(client):
    translations = read_data_file("page_text")
    for key, texts in translations.items():
        assert texts.keys() == {"en", "fr"}, key
        assert set(re.findall(r"{\w+}", texts["en"])) == set(re.findall(r"{\w+}", texts["fr"])), key
    used_keys = set(re.findall(r'data-(?:text|label|title|placeholder)="([^"]+)"', client.get("/").text))
    for path in Path(vtshape_web.__file__).parent.rglob("*"):
        if path.suffix in (".py", ".js"):
            used_keys |= set(re.findall(r'"((?:error|no_sound)_\w+)"', path.read_text("utf-8")))
    assert used_keys <= translations.keys()
