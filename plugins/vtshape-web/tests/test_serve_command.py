import http.client
import os
import queue
import re
import signal
import subprocess
import sys
from contextlib import closing, nullcontext

import pytest
from vtshape_web import http_server, serve_command
from vtshape_web.serve_command import bind_loopback_socket

from vtshape.cli import main


def test_bind_loopback_socket_uses_loopback_address():
    with bind_loopback_socket(0) as listening_socket:
        assert listening_socket.getsockname()[0] == "127.0.0.1"


def test_serve_reports_port_in_use(capsys):
    with bind_loopback_socket(0) as listening_socket:
        port = listening_socket.getsockname()[1]
        assert main(["serve", "--port", str(port), "--no-browser"]) == 1
    assert re.fullmatch(rf"vtshape: port {port} is already in use\..*--port\.\n", capsys.readouterr().err)


@pytest.mark.parametrize("port", ["65536", "-1", "http"])
def test_serve_rejects_invalid_port(port, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["serve", "--port", port])
    assert f"from 0 to 65535, got '{port}'" in capsys.readouterr().err


@pytest.mark.parametrize("opens_browser", [True, False])
def test_serve_opens_browser_unless_disabled(opens_browser, monkeypatch, capsys):
    opened_urls = queue.Queue()

    def raise_interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # restores the variable that the command sets
    monkeypatch.setattr(http_server, "run_server", nullcontext)
    monkeypatch.setattr(serve_command.webbrowser, "open", opened_urls.put)
    monkeypatch.setattr(serve_command.time, "sleep", raise_interrupt)
    assert main(["serve", "--port", "0"] + ["--no-browser"] * (not opens_browser)) == 0
    if opens_browser:
        assert opened_urls.get(timeout=30) in capsys.readouterr().out.split()
    assert opened_urls.empty()


@pytest.mark.skipif(os.name != "posix", reason="uses process groups")
def test_serve_exits_cleanly_on_ctrl_c_during_synthesis(tmp_path):
    command = [sys.executable, "-m", "vtshape", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
        # A background shell passes on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
            headers = {"X-Vtshape-Page": "1", "Content-Type": "application/x-www-form-urlencoded"}
            with (
                closing(http.client.HTTPConnection("127.0.0.1", port)) as sound_connection,
                closing(http.client.HTTPConnection("127.0.0.1", port)) as view_connection,
            ):
                sound_connection.request("POST", "/api/sound", "text=" + "bonjour+" * 100, headers)
                view_connection.request("POST", "/api/view", "text=oui", headers)
                assert view_connection.getresponse().status == 200
                os.killpg(process.pid, signal.SIGINT)
                # The pipes reach their end only after the worker process has exited too.
                _, error_output = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, error_output) == (0, "")
    assert list(tmp_path.iterdir()) == []
