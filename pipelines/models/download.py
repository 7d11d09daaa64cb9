"""Getting a model's original files from Hugging Face, or from the mirror named by HF_ENDPOINT."""

from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, snapshot_download
from huggingface_hub.errors import HfHubHTTPError

from pipelines.errors import ModelUnavailableError

_PATIENCE_SECONDS = 4
_WANTED = ["*.json", "model.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def download(name: str) -> Path:
    """The folder of a model's files, fetched with a progress bar unless the hub's cache has them."""
    try:
        return _snapshot(name, cached=True)
    except FileNotFoundError:
        pass
    try:
        # The download itself retries for minutes, so one short request first shows whether it can work.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_PATIENCE_SECONDS)
        return _snapshot(name, cached=False)
    except Exception as error:
        problem = "does not offer it" if isinstance(error, HfHubHTTPError) else "cannot be reached"
        if isinstance(error, OSError) and error.filename:
            problem = f"could not be read from ({error.strerror}: {error.filename})"
        raise ModelUnavailableError(
            f"Cannot download the model {name}, as {constants.ENDPOINT} {problem}: set HF_ENDPOINT to a "
            "mirror, or run `replydesk models fetch --to DIR` elsewhere and name that folder in the settings."
        ) from error


def _snapshot(name: str, *, cached: bool) -> Path:
    folder = Path(
        snapshot_download(
            name, allow_patterns=_WANTED, ignore_patterns=_OTHER_RUNTIMES, local_files_only=cached
        )
    )
    if cached:
        for needed in ("model.safetensors", "tokenizer.json", "config.json"):
            (folder / needed).stat()
    return folder
