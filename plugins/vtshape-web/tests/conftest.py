import pytest
from praatio.textgrid import IntervalTier, Textgrid
from vtshape_web.application import create_application
from vtshape_web.http_server import run_server
from vtshape_web.request_guard import PAGE_HEADER
from vtshape_web.serve_command import bind_loopback_socket


class InlineWorker:
    """Runs jobs in the test's process, where they see its monkeypatches."""

    def run_job(self, function, *arguments, is_cancelled):
        return function(*arguments)


@pytest.fixture(scope="session")
def client():
    """A Flask test client that sends the page's header."""
    test_client = create_application(InlineWorker(), InlineWorker()).test_client()
    test_client.environ_base["HTTP_" + PAGE_HEADER.upper().replace("-", "_")] = "1"
    return test_client


@pytest.fixture(scope="module")
def server_url():
    """The URL of a server with real worker processes."""
    with bind_loopback_socket(0) as listening_socket, run_server(listening_socket):
        yield f"http://127.0.0.1:{listening_socket.getsockname()[1]}/"


@pytest.fixture
def write_textgrid(tmp_path):
    """A function that saves tiers of labels, each of `interval_seconds`, and returns the path."""

    def write(labels_by_tier, file_name="input.TextGrid", interval_seconds=0.15):
        textgrid = Textgrid()
        for name, labels in labels_by_tier.items():
            entries = [
                (index * interval_seconds, (index + 1) * interval_seconds, label)
                for index, label in enumerate(labels)
            ]
            textgrid.addTier(IntervalTier(name, entries))
        textgrid.save(str(tmp_path / file_name), "long_textgrid", includeBlankSpaces=True)
        return tmp_path / file_name

    return write
