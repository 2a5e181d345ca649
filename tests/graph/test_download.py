import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from straynode.errors import StraynodeError
from straynode.graph.catalog import PINNED_HOST, Download
from straynode.graph.download import mirrored, retrieve

CONTENT = b"published bytes" * 100
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({"/gone": 404, "/moved": 302}.get(self.path, 200))
        self.send_header("Location", "/whole")
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[:10] if self.path == "/cut" else CONTENT)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def host():
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_files_arrive_under_their_names(host, tmp_path):
    downloads = [Download("a", f"{host}/whole", DIGEST), Download("b", f"{host}/moved")]
    retrieve(downloads, tmp_path, tmp_path / "empty mirror")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(
        "ab", CONTENT
    )


@pytest.mark.parametrize(
    ("path", "digest", "cause"),
    [("cut", None, "only 10 of 1,500"), ("gone", None, "Not Found"), ("whole", "0" * 64, "SHA")],
)
def test_a_failed_download_leaves_nothing(host, tmp_path, path, digest, cause):
    with pytest.raises(StraynodeError, match=cause):
        retrieve([Download("a", f"{host}/{path}", digest)], tmp_path, None)
    assert list(tmp_path.iterdir()) == []


def test_no_network_names_the_file_and_where_to_put_it(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        download = Download("a.zip", f"http://127.0.0.1:{deaf.getsockname()[1]}/a")
        for mirror, place in [(None, "set `mirror`"), (tmp_path, str(tmp_path / "a.zip"))]:
            with pytest.raises(StraynodeError) as caught:
                retrieve([download], tmp_path / "out", mirror)
            (line,) = str(caught.value).splitlines()
            assert all(part in line for part in ("a.zip", download.url, place))


def test_a_mirror_is_used_first_and_checked_too(host, tmp_path):
    download = Download("a", f"{host}/gone", DIGEST)
    (tmp_path / "a").write_bytes(CONTENT)
    retrieve([download], tmp_path / "out", tmp_path)
    (tmp_path / "a").write_bytes(b"edited")
    with pytest.raises(StraynodeError, match="is not the published a"):
        retrieve([download], tmp_path / "out", tmp_path)
    assert (tmp_path / "out" / "a").read_bytes() == CONTENT


def test_a_mirror_may_keep_a_pinned_file_under_its_address(tmp_path):
    copy = tmp_path / "owner/repo/commit/file.txt"
    copy.parent.mkdir(parents=True)
    copy.touch()
    assert mirrored(Download("a", f"{PINNED_HOST}owner/repo/commit/file.txt"), tmp_path) == copy
