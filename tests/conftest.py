import functools
import http.server
import os
import signal
import threading
from pathlib import Path

import pytest
from hypothesis import settings

from rebalance.solvers.threads import single_threaded

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests start ONNX Runtime themselves, and it would report its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Tests change folder, so a relative REBALANCE_DATA is pinned first.
if os.environ.get("REBALANCE_DATA"):
    os.environ["REBALANCE_DATA"] = str(Path(os.environ["REBALANCE_DATA"]).resolve())


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """The tests run in several processes, whose thread pools would fight over the cores."""
    with single_threaded():
        yield


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def isolated(tmp_path, cache, monkeypatch):
    """No test touches the user's folders or the network: downloads go to a closed loopback port."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REBALANCE_CACHE", str(cache))
    monkeypatch.setenv("REBALANCE_IMPORTS", str(tmp_path / "imports"))
    monkeypatch.setenv("REBALANCE_MIRROR", "http://127.0.0.1:9")


@pytest.fixture
def real_data():
    if not os.environ.get("REBALANCE_DATA"):
        pytest.skip("needs third-party data: set REBALANCE_DATA")
    return Path(os.environ["REBALANCE_DATA"])


@pytest.fixture
def samples(real_data):
    if not (real_data / "samples").is_dir():
        pytest.skip("needs third-party files in REBALANCE_DATA/samples")
    return real_data / "samples"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a loopback server offers as the mirror."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        monkeypatch.setenv("REBALANCE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield folder
        server.shutdown()
        thread.join()
