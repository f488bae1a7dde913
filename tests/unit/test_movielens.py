import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import platformdirs
import pytest

from warmstart.errors import WarmstartError
from warmstart_console.movielens import download_movielens


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "small.zip", "w") as zipped:
        for name in ("README.txt", "ratings.csv", "movies.csv"):
            zipped.writestr(f"ml-latest-small/{name}", f"all of {name}")
    return tmp_path / "small.zip"


@pytest.fixture
def url(archive, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=archive.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/{archive.name}"
        server.shutdown()


def test_the_files_are_downloaded_once(cache, archive, url):
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    paths = download_movielens(url, checksum)
    assert [path.read_text() for path in paths] == ["all of ratings.csv", "all of movies.csv"]
    archive.unlink()
    assert download_movielens(url, checksum) == paths


def test_a_wrong_checksum_stores_nothing(cache, url):
    with pytest.raises(WarmstartError, match="checksum"):
        download_movielens(url, "0" * 64)
    assert not cache.exists()


def test_a_failed_download_is_named_in_one_line(cache, url):
    with pytest.raises(WarmstartError, match=r"^cannot download .*404.*movies\.csv$"):
        download_movielens(f"{url}.gone")
