"""The Flask application. It keeps no state: each request carries its whole input."""

import json
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from flask import Flask, Response, jsonify, render_template, request
from werkzeug.exceptions import HTTPException, InternalServerError

from vtshape import plugin_api
from vtshape_web import input_limits
from vtshape_web.page_error import PageError, attribute_errors_to
from vtshape_web.request_guard import PAGE_HEADER, install_request_guard
from vtshape_web.responses import DOWNLOADS, build_view, export_download, has_sound_plugin, synthesize_sound
from vtshape_web.utterances import DEFAULT_SPEAKER, Utterance, check_choice
from vtshape_web.worker_process import WorkerProcess

_FIELD_SUFFIXES = ("", "2")  # of the first and the second utterance
_INVALID_INPUT_STATUS = 422


def create_application(sound_worker: WorkerProcess, download_worker: WorkerProcess) -> Flask:
    """Create the application.

    Args:
        sound_worker: Runs the synthesis for the player.
        download_worker: Runs the exporters, so that a video does not delay the sound of the next word.

    Returns:
        The WSGI application.
    """
    application = Flask(__package__)
    application.config["MAX_CONTENT_LENGTH"] = input_limits.MAX_REQUEST_BYTES
    install_request_guard(application)
    application.register_error_handler(PageError, _format_page_error)
    application.register_error_handler(HTTPException, _format_http_error)

    @application.get("/")
    def get_page() -> str:
        return _render_page()

    @application.get("/player.js")
    def get_player_script() -> Response:
        return Response(plugin_api.build_player_script(), mimetype="text/javascript")

    @application.get("/player.css")
    def get_player_style() -> Response:
        return Response(plugin_api.read_player_style(), mimetype="text/css")

    @application.post("/api/view")
    def post_view() -> Response:
        return jsonify(build_view(_parse_utterances()))

    @application.post("/api/sound")
    def post_sound() -> Response:
        return Response(_run_job(sound_worker, synthesize_sound, _parse_utterance("")), mimetype="audio/wav")

    @application.post("/api/download")
    def post_download() -> Response:
        check_choice("format", name := request.form.get("format", ""), DOWNLOADS)
        download = DOWNLOADS[name]
        options = {
            option: _parse_number(option) if option == "time" else request.form[option]
            for option in download.page_options
            if option in request.form
        }
        content = _run_job(download_worker, export_download, _parse_utterances(), download, options)
        return Response(content, mimetype="application/octet-stream")

    return application


def read_data_file(name: str) -> Any:
    """Read one of the JSON files in the package's `data` directory.

    Args:
        name: "page_text", "phone_chart" or "minimal_pairs".

    Returns:
        The parsed content.
    """
    return json.loads(files(__package__).joinpath("data", f"{name}.json").read_text("utf-8"))


def _render_page() -> str:
    settings = {
        "translations": read_data_file("page_text"),
        "defaultSpeaker": DEFAULT_SPEAKER,
        "pageHeader": PAGE_HEADER,
        "maxUploadBytes": input_limits.MAX_UPLOAD_BYTES,
        "maxUploadMegabytes": input_limits.MAX_UPLOAD_MEGABYTES,
        "maxSoundSeconds": input_limits.MAX_AUTO_SOUND_SECONDS,
    }
    return render_template(
        "index.html",
        settings=settings,
        speakers=plugin_api.list_bundled_speakers(),
        alphabets=sorted(plugin_api.ALPHABETS_BY_NAME),
        phone_chart=read_data_file("phone_chart"),
        minimal_pairs=read_data_file("minimal_pairs"),
        downloads={name: value for name, value in DOWNLOADS.items() if name != "wav" or has_sound_plugin()},
    )


def _parse_utterances() -> list[Utterance]:
    has_second = "text2" in request.form or "textgrid2" in request.files
    utterances = []
    for input_index, suffix in enumerate(_FIELD_SUFFIXES[: 1 + has_second]):
        with attribute_errors_to(input_index):
            utterances.append(_parse_utterance(suffix))
    return utterances


def _parse_utterance(suffix: str) -> Utterance:
    upload = request.files.get(f"textgrid{suffix}")
    return Utterance(
        text=request.form.get(f"text{suffix}", ""),
        speaker=request.form.get(f"speaker{suffix}", DEFAULT_SPEAKER),
        rate=_parse_number(f"rate{suffix}") if f"rate{suffix}" in request.form else 1.0,
        textgrid=None if upload is None else upload.read(),
        file_name="" if upload is None else upload.filename or "TextGrid",
        tier=request.form.get(f"tier{suffix}") or None,
        alphabet=_parse_alphabet(request.form.get(f"alphabet{suffix}", "")),
    )


def _parse_alphabet(value: str) -> str | dict[str, str] | None:
    """Convert pairs such as "A=a~,M=o~" to a mapping, which the library cannot interpret as a path."""
    if "=" not in value:
        return value.strip().lower() or None
    pairs = {pair.strip().rpartition("=")[::2] for pair in value.split(",") if pair.strip()}
    if len(dict(pairs)) < len(pairs):
        raise PageError("error_alphabet_conflict", {"value": value[:80]})
    return dict(pairs)


def _parse_number(name: str) -> float:
    try:
        return float(request.form[name])
    except ValueError:
        raise PageError("error_number", {"name": name, "value": request.form[name][:80]}) from None


def _run_job(worker: WorkerProcess, function: Callable[..., bytes], *arguments: Any) -> bytes:
    """Run a job that is cancelled when the browser abandons the request."""
    is_cancelled = request.environ.get("waitress.client_disconnected", bool)
    return worker.run_job(function, *arguments, is_cancelled=is_cancelled)


def _format_page_error(error: PageError) -> tuple[Response, int]:
    return jsonify(key=error.key, fields=error.fields, inputIndex=error.input_index), _INVALID_INPUT_STATUS


def _format_http_error(error: HTTPException) -> tuple[Response, int]:
    key, detail = "error_request", f"{error.code} {error.name}: {error.description}"
    if isinstance(error, InternalServerError):  # Flask has logged the traceback.
        key, detail = (
            "error_internal",
            f"{type(error.original_exception).__name__}: {error.original_exception}",
        )
    return jsonify(key=key, fields={"detail": detail}, inputIndex=None), error.code or 500
