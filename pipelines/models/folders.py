"""From a model's name or folder to a folder of int8 weights."""

import hashlib
import tempfile
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants

from pipelines.errors import ModelUnavailableError
from pipelines.models.card import CARD_FILE, Role


def int8_folder(model: str, role: Role) -> Path:
    """Converts on first use, and keeps the result beside the Hugging Face cache."""
    path = Path(model).expanduser()
    for ready in (path, path / role):
        if (ready / CARD_FILE).is_file():
            return ready
    if path.is_dir():
        stamps = sorted((file.name, file.stat().st_mtime_ns) for file in path.iterdir())
        key = hashlib.sha256(repr((path.resolve(), stamps)).encode()).hexdigest()[:16]
    elif path.is_absolute() or model.startswith(".") or model.count("/") != 1:
        raise ModelUnavailableError(f"The model {model} is neither a folder nor a name like owner/model.")
    else:
        key = model.replace("/", "--")

    target = Path(constants.HF_ASSETS_CACHE) / "replydesk" / key
    if not target.is_dir():
        _fill(target, model, path)
    return target


def _fill(target: Path, model: str, path: Path) -> None:
    from pipelines.models.convert import convert
    from pipelines.models.download import download

    source, name = (path, path.resolve().name) if path.is_dir() else (download(model), model)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if not target.is_dir():
            aside = Path(scratch) / "model"
            aside.mkdir()
            convert(source, aside, name)
            aside.rename(target)
