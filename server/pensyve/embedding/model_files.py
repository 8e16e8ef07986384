"""Where a model's two files are: in a folder, in the Hugging Face cache, or still on the hub."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from huggingface_hub import constants

from pensyve.errors import Unavailable

TOKENIZER = "tokenizer.json"
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")

# Stored vectors and the ranking's weights belong to these very files, whatever the hub's main branch comes to hold.
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


@dataclass(frozen=True)
class ModelFiles:
    graph: Path
    tokenizer: Path


def locate(model: str, *, download: bool, progress: bool) -> ModelFiles:
    """Find a model given as a folder or a hub name. The network is used only for one that is not yet cached."""
    if not find_spec("onnxruntime"):
        raise Unavailable(
            "ONNX Runtime is not installed, as it has no build for some systems, such as Alpine Linux;"
            " to recall by meaning too, use a gateway on another machine"
        )
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 - Path.expanduser raises for an unknown ~user
    if not _HUB_NAME.fullmatch(model):
        if files := _files_in(folder):
            return files
        raise Unavailable(
            f"the model folder {folder} lacks {TOKENIZER} or an ONNX file ({', '.join(GRAPHS)});"
            " set PENSYVE_MODEL to a folder that has both, or to a hub name"
        )
    if files := _cached(model) or _files_in(folder):
        return files
    if not download:
        raise Unavailable(f"the model {model} is not downloaded yet; run `pensyve setup`")
    return _download(model, progress)


def _files_in(folder: Path) -> ModelFiles | None:
    try:
        graph = next((folder / name for name in GRAPHS if (folder / name).is_file()), None)
        return ModelFiles(graph, folder / TOKENIZER) if graph and (folder / TOKENIZER).is_file() else None
    except OSError:
        return None


def _cached(model: str) -> ModelFiles | None:
    # The client says where its cache is. Its own look-up, `try_to_load_from_cache`, takes over 200 ms to import,
    # which each start would pay; its constants take 10.
    repository = Path(constants.HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"
    try:
        revision = _REVISIONS.get(model) or (repository / "refs" / "main").read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return None
    return _files_in(repository / "snapshots" / revision)


def _download(model: str, progress: bool) -> ModelFiles:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars, httpx  # type: ignore[attr-defined]

    revision = _REVISIONS.get(model)

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(model, name, revision=revision))

    def exists(name: str) -> bool:
        # Unlike a download, this is not retried, so a machine without a network learns it at once.
        try:
            get_hf_file_metadata(hf_hub_url(model, name, revision=revision), timeout=constants.DEFAULT_REQUEST_TIMEOUT)
        except EntryNotFoundError:
            return False
        return True

    # Windows lets few users make links, and a model of one revision gains nothing from them.
    constants.HF_HUB_DISABLE_SYMLINKS_WARNING = True
    (enable_progress_bars if progress else disable_progress_bars)()
    try:
        if graph := next(filter(exists, GRAPHS), None):
            return ModelFiles(tokenizer=fetch(TOKENIZER), graph=fetch(graph))
    except (OSError, ValueError, RuntimeError, httpx.HTTPError, EntryNotFoundError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise Unavailable(
            f"the model {model} could not be downloaded ({cause});"
            " check the network and PENSYVE_MODEL, then run `pensyve setup`"
        ) from error
    raise Unavailable(f"the model {model} has no ONNX file; set PENSYVE_MODEL to an ONNX sentence encoder")
