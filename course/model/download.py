"""Finds the model's files, and downloads them once. Nothing here imports torch."""

import json
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from course.errors import CourseError
from course.model.environment import hidden, unused_proxies

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
READER = "deepset/tinyroberta-squad2"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
REVISIONS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    DEFAULT_MODEL: "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    READER: "12b287c9df677e28b07f0a023850dba68c997dbf",
    EMBEDDER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "ibm-granite/granite-4.0-350m": "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2",
}

_HUB_SECONDS = 30
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_INDEX = "model.safetensors.index.json"
_VOCABULARIES = ["tokenizer.json", "tokenizer.model", "vocab.json"]
_SMALL_FILES = [
    *_VOCABULARIES,
    *["generation_config.json", "tokenizer_config.json", "special_tokens_map.json"],
    *["added_tokens.json", "chat_template.jinja", "merges.txt", _INDEX],
]
_MEND_NAME = f"Set COURSE_MODEL to a Hugging Face name or a model's folder, or unset it to use {DEFAULT_MODEL}."


def model_name(name: str | None = None, default: str = "") -> str:
    return os.fspath(name or "") or os.environ.get("COURSE_MODEL", "").strip() or default or DEFAULT_MODEL


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name)) and _own_folder(name) is None


def find_model(name: str | None = None) -> Path | None:
    """The model's folder if all of it is on this computer. Never uses the network."""
    folder = _own_folder(model_name(name)) or _cached_folder(model_name(name))
    return folder if folder and not _missing(folder) else None


def fetch_model(name: str | None = None) -> Path:
    """The model's folder, after downloading whatever it lacks."""
    if found := find_model(name):
        return found
    name = model_name(name)
    folder = _own_folder(name) or _download(name)
    if missing := _missing(folder):
        raise CourseError(f"The model {name!r} has no {missing}. {_MEND_NAME}")
    return folder


def weight_files(folder: Path) -> list[Path]:
    if not (folder / _INDEX).is_file():
        return [folder / "model.safetensors"]
    try:
        shards = json.loads((folder / _INDEX).read_text(encoding="utf-8-sig"))["weight_map"]
        return [folder / name for name in sorted(set(shards.values()))]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(folder, error) from error


def damaged(folder: Path, error: Exception) -> CourseError:
    cause = str(error).strip().partition("\n")[0][:200]
    if isinstance(error, ImportError):
        return CourseError(f"The model needs a package that does not load ({cause}). Run `course doctor`.")
    cached = next((parent for parent in folder.parents if parent.name.startswith("models--")), None)
    mend = f"If its files are damaged, delete {cached} and it is downloaded again. " if cached else ""
    return CourseError(f"The model in {folder} cannot be loaded ({cause}). {mend}{_MEND_NAME}")


def _own_folder(name: str) -> Path | None:
    path = os.path.expanduser(name)
    return Path(path).resolve() if os.path.isdir(path) else None


def _cached_folder(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=REVISIONS.get(name))
    except (ValueError, OSError):
        return None
    return Path(config).parent if isinstance(config, str) else None


def _missing(folder: Path) -> str | None:
    for path in [folder / "config.json", *weight_files(folder)]:
        if not path.is_file():
            return path.name
    return None if any((folder / name).is_file() for name in _VOCABULARIES) else _VOCABULARIES[0]


def _download(name: str) -> Path:
    if not _HUB_NAME.fullmatch(name):
        raise CourseError(f"{name!r} is neither a folder nor a model's name. {_MEND_NAME}")
    from huggingface_hub import constants, hf_hub_download, model_info

    revision = REVISIONS.get(name)
    print(f"Downloading {name}. This happens once.", file=sys.stderr, flush=True)
    try:
        with warnings.catch_warnings(action="ignore"), hidden(unused_proxies(constants.ENDPOINT)):
            listed = {
                file.rfilename for file in model_info(name, revision=revision, timeout=_HUB_SECONDS).siblings or []
            }
            folder = Path(hf_hub_download(name, "config.json", revision=revision)).parent
            for file_name in sorted(listed.intersection(_SMALL_FILES)):
                hf_hub_download(name, file_name, revision=revision)
            # The weights come last, so a folder that has them is whole.
            for path in weight_files(folder):
                hf_hub_download(name, path.name, revision=revision, tqdm_class=_progress_bar())
    except Exception as error:  # The hub's client raises those of whichever HTTP library it has this year.
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:500].rstrip(".")
        raise CourseError(
            f"{name} could not be downloaded to {constants.HF_HUB_CACHE}. {reason}.\n"
            "Mend that and try again, or set COURSE_MODEL to another name, or to a folder that holds a copy of the "
            "model. HF_HOME chooses where downloads go."
        ) from error
    return folder


def _progress_bar() -> Any:
    """The hub's bar hides unless it is on a terminal, which leaves an editor's console silent for minutes."""
    from huggingface_hub.utils.tqdm import tqdm

    class Shown(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": False, "mininterval": 1})  # type: ignore[no-untyped-call]

    return Shown
