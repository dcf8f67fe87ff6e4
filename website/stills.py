"""A view as plain HTML, drawn from its widgets' state. Unlike a photograph, it fits any width and either theme."""

from collections.abc import Mapping
from html import escape
from typing import Any

State = Mapping[str, Any]

_LAYOUT = ("display", "flex_flow", "grid_area", "grid_gap", "grid_template_areas", "grid_template_columns")
_CAPTION = "A still picture. In the notebook, this view answers you."


def still(widget: str, widgets: Mapping[str, State]) -> str:
    return f'<figure class="still">{_draw(widget, widgets)}<figcaption>{_CAPTION}</figcaption></figure>'


def _draw(reference: str, widgets: Mapping[str, State]) -> str:
    state = widgets[reference.removeprefix("IPY_MODEL_")]
    layout = widgets[state["layout"].removeprefix("IPY_MODEL_")]
    style = ";".join(f"{name.replace('_', '-')}:{layout[name]}" for name in _LAYOUT if layout.get(name))
    kind = state["_model_name"].removesuffix("Model")
    inside = "".join(_draw(child, widgets) for child in state.get("children", [])) or _control(kind, state)
    return f'<div class="still-{kind}" style="{escape(style)}">{inside}</div>'


def _control(kind: str, state: State) -> str:
    label, value = escape(state.get("description", "")), state.get("value", "")
    match kind:
        case "HTML":
            return str(value)
        case "Label":
            return escape(value)
        case "Button":
            return f"<button disabled>{label}</button>"
        case "Checkbox":
            return _choice("checkbox", label, value)
        case "IntSlider" | "FloatSlider":
            limits = " ".join(f'{name}="{state[name]}"' for name in ("min", "max", "step", "value"))
            return f'<label>{label} <input type="range" {limits} disabled> {value:g}</label>'
        case "RadioButtons" | "ToggleButtons":
            options = enumerate(state["_options_labels"])
            return label + "".join(_choice("radio", escape(text), place == state["index"]) for place, text in options)
        case "Dropdown" if state["index"] is not None:
            value = f"{state['_options_labels'][state['index']]} ▾"
        case _ if "children" in state:
            return ""
    return f'{label}<span class="still-field">{escape(str(value or state.get("placeholder", "")))}</span>'


def _choice(kind: str, label: str, is_chosen: bool) -> str:
    return f'<label><input type="{kind}" disabled{" checked" if is_chosen else ""}> {label}</label>'
