"""Downloads are tested only against a server that the test starts on loopback."""

import gzip
import hashlib
import socket
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import workbench as wb
from workbench.cli import main
from workbench.trees import downloads
from workbench.trees.catalogue import catalogue
from workbench.trees.downloads import DownloadError, Entry
from workbench.vectors import download_vectors


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A loopback server, and a catalogue that knows no other."""
    served, local, cache = (tmp_path / name for name in ("served", "local", "cache"))
    served.mkdir()
    (local / "sst").mkdir(parents=True)
    for label, split in enumerate(("train", "dev", "test")):
        (served / f"{split}.txt").write_text(f"({label} (2 a) (2 {split}))\n")
    with zipfile.ZipFile(served / "tiny.zip", "w") as archive:
        archive.writestr("tiny.1d.txt", "owl 0.5\n")
        archive.writestr("tiny.2d.txt", "owl 1 2\nelm 3 4\n")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"

    def entry(name, pattern, **more):
        files = {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in served.glob(pattern)}
        return {name: Entry(name, "", "", "", folder=name, url=url, files=files, **more)}

    listed = {
        "datasets": entry("sst", "*.txt"),
        "vectors": entry("tiny", "*.zip", members=["tiny.1d", "tiny.2d"], hash_checked=False),
    }
    monkeypatch.setattr(downloads, "entries", listed.__getitem__)
    monkeypatch.setenv("WORKBENCH_CACHE", str(cache))
    monkeypatch.setenv("WORKBENCH_DATA", str(local))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield SimpleNamespace(served=served, local=local, cache=cache, requests=requests, url=url)
    server.shutdown()
    server.server_close()


def test_files_are_downloaded_once(site):
    assert not catalogue()[0].available
    for _ in range(2):
        data = wb.dataset("sst")
        assert [data.train.labels, data.dev.labels, data.test.labels] == [[0], [1], [2]]
    assert sorted(site.requests) == ["/dev.txt", "/test.txt", "/train.txt"]
    assert catalogue()[0].available


def test_local_copies_come_first_and_may_be_gzipped(site):
    packed = gzip.compress((site.served / "train.txt").read_bytes())
    (site.local / "sst/train.txt.gz").write_bytes(packed)
    (site.served / "dev.txt").rename(site.local / "sst/dev.txt")
    assert wb.dataset("sst").train[0].words == ["a", "train"]
    assert site.requests == ["/test.txt"]


@pytest.mark.parametrize("name", ["dev.txt", "dev.txt.gz"])
def test_a_wrong_local_copy_is_refused_and_left_alone(site, name):
    copy = site.local / "sst" / name
    copy.write_text("(4 edited)")
    with pytest.raises(DownloadError, match=f"{name} .* Replace it"):
        wb.dataset("sst")
    assert copy.read_text() == "(4 edited)"


def test_a_wrong_download_is_not_kept(site):
    (site.served / "dev.txt").write_text("<html>Sign in</html>")
    with pytest.raises(DownloadError, match="not the published file"):
        wb.dataset("sst")
    assert not (site.cache / "sst/dev.txt").exists()


def test_a_damaged_cache_is_repaired(site):
    wb.dataset("sst")
    (site.cache / "sst/dev.txt").write_text("(1 (2")
    assert wb.dataset("sst").dev.labels == [1]


def test_when_a_download_fails_it_says_which_files_go_where(site, monkeypatch):
    (site.served / "train.txt").rename(site.local / "sst/train.txt")
    (site.served / "dev.txt").unlink()
    with pytest.raises(DownloadError) as caught:
        wb.dataset("sst")
    message = str(caught.value)
    assert str(site.local / "sst") in message
    assert f"{site.url}dev.txt" in message
    assert "train.txt" not in message

    monkeypatch.delenv("WORKBENCH_DATA")
    with pytest.raises(DownloadError, match=r"folder named sst.*WORKBENCH_DATA"):
        wb.dataset("sst")


def test_vectors_are_read_out_of_one_downloaded_archive(site):
    assert download_vectors("tiny.2d", keep=["Elm"]).matrix.tolist() == [[3, 4]]
    assert download_vectors("tiny.1d").dim == 1
    assert site.requests == ["/tiny.zip"]
    with pytest.raises(ValueError, match=r"tiny\.1d, tiny\.2d"):
        download_vectors("tiny")


def test_unpacked_vectors_need_no_archive(site):
    (site.local / "tiny").mkdir()
    (site.local / "tiny/tiny.2d.txt").write_text("oak 5 6\n")
    assert (download_vectors("tiny.2d").words, site.requests) == (["oak"], [])


def test_a_mismatch_says_when_the_hash_itself_is_unchecked(site):
    (site.served / "tiny.zip").write_text("other")
    with pytest.raises(DownloadError, match="second-hand"):
        download_vectors("tiny.2d")


def test_a_silent_server_is_given_up_on(site, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        entry = replace(catalogue()[0], url=f"http://127.0.0.1:{silent.getsockname()[1]}/")
        with pytest.raises(DownloadError, match=r"(?s)Could not download.*timeout=0.05"):
            downloads.fetch(entry)


def test_a_wrong_proxy_setting_is_not_blamed_on_the_file(site, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", "http://")
    with pytest.raises(DownloadError, match="Could not download"):
        wb.dataset("sst")


def test_data_is_gathered_and_carried_to_a_computer_without_a_network(
    site, tmp_path, monkeypatch, capsys
):
    packed = gzip.compress((site.served / "train.txt").read_bytes())
    (site.local / "sst/train.txt.gz").write_bytes(packed)
    drive = tmp_path / "drive"
    for _ in range(2):
        assert main(["data", "SST", "tiny", "--to", str(drive)]) == 0
    assert sorted(site.requests) == ["/dev.txt", "/test.txt", "/tiny.zip"]

    site.requests.clear()
    monkeypatch.delenv("WORKBENCH_DATA")
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path / "laptop"))
    assert main(["data"]) == 0
    assert capsys.readouterr().out.count("to download") == 2
    assert main(["data", "--from", str(drive)]) == 0
    assert wb.dataset("sst").train[0].words == ["a", "train"]
    assert download_vectors("tiny.1d").words == ["owl"]
    assert site.requests == []


def test_carrying_data_refuses_damage_and_replaces_no_file_of_the_users(site, tmp_path, capsys):
    def refusal(*arguments):
        assert main(["data", *map(str, arguments)]) == 2
        return capsys.readouterr().err

    drive = tmp_path / "drive"
    assert "not a folder" in refusal("--from", drive)
    assert "name the data sets" in refusal("--to", drive)
    assert "choose from sst, tiny" in refusal("imdb", "--to", drive)
    assert main(["data", "sst", "--to", str(drive)]) == 0
    assert "holds no data sets" in refusal("--from", drive / "sst")
    (drive / "sst/dev.txt").write_text("(4 edited)")
    assert "not the published file" in refusal("--from", drive)
    assert "not the published file" in refusal("sst", "--to", drive)
    assert (drive / "sst/dev.txt").read_text() == "(4 edited)"
    assert wb.dataset("sst").dev.labels == [1]
    (drive / "sst/dev.txt").unlink()
    assert "lacks dev.txt" in refusal("--from", drive)
