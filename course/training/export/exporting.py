"""An adapter and its base as one model, for llama.cpp and Ollama."""

import os
import tempfile
from pathlib import Path

from course.errors import CourseError
from course.model.adapters import read_adapter
from course.model.download import fetch_model, model_name
from course.training.export.gguf_file import write_gguf
from course.training.export.templates import Templates

GGUF_FILE, MODELFILE, TEMPLATE_FILE = "model.gguf", "Modelfile", "chat_template.jinja"


def export(adapter_folder: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Writes three files in `out`, or else beside the adapter, and returns their folder. It overwrites none."""
    adapter = read_adapter(adapter_folder)
    folder = Path(adapter_folder if out is None else out).expanduser()
    if present := [name for name in (GGUF_FILE, MODELFILE, TEMPLATE_FILE) if os.path.lexists(folder / name)]:
        raise CourseError(
            f"{folder} already holds {', '.join(present)}. Delete that, or name another folder with --out."
        )
    base = fetch_model(adapter.base or model_name())
    templates = Templates(base, adapter.tools)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".exporting-") as staging:
        write_gguf(base, Path(staging, GGUF_FILE), templates.jinja(), adapter)
        Path(staging, MODELFILE).write_text(templates.modelfile(GGUF_FILE), encoding="utf-8", newline="\n")
        Path(staging, TEMPLATE_FILE).write_text(templates.jinja(), encoding="utf-8", newline="\n")
        for file in list(Path(staging).iterdir()):
            file.replace(folder / file.name)
    return folder
