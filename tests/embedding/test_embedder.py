import os
import re
import shutil
import socket
import subprocess
import sys

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.embedding import DEFAULT_MODEL, Embedder, token_table
from pensyve.embedding.model_files import locate
from pensyve.embedding.token_table import TokenTable
from pensyve.errors import Unavailable
from pensyve.memory.encoder import Encoder
from pensyve.ranking.vectors import unpack


@pytest.fixture(scope="module")
def embedder(encoder):
    return Embedder()


@pytest.fixture
def folder(encoder, tmp_path):
    files = locate(DEFAULT_MODEL, download=False, progress=False)
    shutil.copy(files.graph, tmp_path / "model.onnx")
    shutil.copy(files.tokenizer, tmp_path)
    return tmp_path


def test_a_text_is_encoded_alike_whatever_comes_with_it(embedder):
    assert embedder.memories(["Use pnpm."]) == embedder.memories(["x " * 300, "Use pnpm."])[1:]


def test_a_folder_serves_as_a_model(embedder, folder):
    assert Embedder(str(folder)).memories(["Use pnpm."]) == embedder.memories(["Use pnpm."])


def test_a_damaged_model_is_an_error_that_names_the_remedy(folder):
    (folder / "model.onnx").write_bytes(b"half a download")
    broken = Embedder(str(folder))
    with pytest.raises(Unavailable, match=r"cannot be loaded.*pensyve setup"):
        broken.load(download=False)
    assert not broken.ready


def test_a_missing_model_is_not_fetched_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(Unavailable, match="not downloaded"):
        Embedder().load(download=False)
    with pytest.raises(Unavailable, match=r"lacks tokenizer\.json"):
        Embedder(str(tmp_path)).load(download=True)


def test_the_default_model_stays_the_same_when_the_hubs_main_branch_moves(encoder, tmp_path, monkeypatch):
    pinned = locate(DEFAULT_MODEL, download=False, progress=False).tokenizer.parent
    repository = tmp_path / "cache" / pinned.parents[1].name
    for revision in (pinned.name, "later"):
        (repository / "snapshots" / revision).mkdir(parents=True)
        for name in ("model.onnx", "tokenizer.json"):
            (repository / "snapshots" / revision / name).touch()
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("later", encoding="utf-8")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(repository.parent))

    assert locate(DEFAULT_MODEL, download=False, progress=False).tokenizer.parent.name == pinned.name


@pytest.mark.slow
def test_the_download_goes_through_a_socks_proxy(tmp_path):
    script = "from pensyve.embedding import Embedder; Embedder().load(download=True)"
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(60)
        variables = {name: value for name, value in os.environ.items() if not re.search("(?i)_proxy$|^HF_", name)}
        variables |= {"ALL_PROXY": f"socks5://127.0.0.1:{proxy.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        with subprocess.Popen([sys.executable, "-c", script], env=variables, stderr=subprocess.PIPE) as download:
            with proxy.accept()[0] as connection:
                greeting = connection.recv(3)
                connection.sendall(b"\x05\xff")
            complaint = download.communicate()[1]

    assert greeting == b"\x05\x01\x00"
    assert b"could not be downloaded" in complaint


def test_a_cached_model_loads_silently_without_the_downloader_or_telemetry(encoder):
    script = (
        "import os, sys; from pensyve.embedding import Embedder; Embedder().load(download=True);"
        "assert 'huggingface_hub.file_download' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("unit", ["deploy with care ", "a1b2c3d4 ", "部署前先运行", "1 2 3 "])
def test_200_characters_fit_their_share_of_the_disk(embedder, unit):
    varied = "".join(unit.replace("1", str(number)) for number in range(99))[:200]
    assert len(embedder.memories([varied])[0].payload) < 4200


def test_a_script_that_the_model_cannot_read_gets_no_key(embedder):
    assert [vectors.keys for vectors in embedder.memories(["部署前先运行脚本", "Запускайте тесты"])] == [[], []]


@settings(max_examples=40)
@given(st.text(st.characters(), max_size=700))
def test_any_text_gives_a_payload_that_reads_back(embedder, text):
    [vectors] = embedder.memories([text])
    assert len(vectors.keys) == sum(bool(passage.gist) for passage in unpack(vectors.payload))


async def test_an_unused_model_is_unloaded_and_gives_the_same_vectors_when_it_is_wanted_again(encoder):
    resting = Encoder(encoder.name)
    await resting.ready()
    before = await resting.memories(["Migrations need a lock timeout"], [])
    resting.unload_after = 0
    await resting.ready()
    await anyio.sleep(0.01)
    assert not resting.knows("lock")
    resting.unload_after = 60
    assert await resting.ready()
    assert resting.knows("lock")
    assert await resting.memories(["Migrations need a lock timeout"], []) == before


def test_the_token_table_is_read_from_the_file_and_gives_the_same_vectors(embedder, monkeypatch):
    files, text = locate(DEFAULT_MODEL, download=False, progress=False), "Run the migrations before you deploy."
    [table] = TokenTable(files.graph).arrays.values()
    assert table.shape == (30522, 384) and not table.flags.owndata

    monkeypatch.setattr(token_table, "_BYTE_TYPES", {})

    assert Embedder().memories([text]) == embedder.memories([text])
