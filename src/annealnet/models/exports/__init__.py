"""A trained model in forms that run without annealnet.

`computation` describes a prediction once, as a list of `expression`s; each other module writes that list
in one language.
"""

from importlib import import_module
from pathlib import Path

from annealnet.files import StrPath, replacing
from annealnet.models.exports.computation import describe
from annealnet.models.model import Model
from annealnet.translation import Message

# Each form's suffix, and the most weights that it can hold and still be opened or read.
FORMS = {
    "onnx": (".onnx", 200_000_000),
    "python": (".py", 1_000_000),
    "matlab": (".m", 1_000_000),
    "excel": (".xlsx", 1_000_000),
    "formula": (".txt", 2_000),
}


def export(model: Model, path: StrPath, to: str | None = None) -> None:
    """Write a model, scaling and encoding included, as "onnx", "python", "matlab", "excel" or "formula".

    Without `to`, the suffix of `path` chooses: .onnx, .py, .m, .xlsx or .txt.
    """
    content = render(model, choose_form(path, to), Path(path).stem)
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def choose_form(path: StrPath, to: str | None) -> str:
    suffix = Path(path).suffix.lower()
    implied = next((form for form, (own, _) in FORMS.items() if own == suffix), None)
    form = to or implied
    if form not in FORMS:
        raise ValueError(f"Choose what to export {path} to: {', '.join(FORMS)}.")
    if form != implied and (implied or form in ("matlab", "excel")):
        raise ValueError(f"An export to {form} needs a name that ends in {FORMS[form][0]}, not {path}.")
    return form


def render(model: Model, form: str, name: str = "model") -> bytes:
    """The content of an export. A MATLAB function is given the `name` of its file."""
    computation = describe(model)
    computation.check_size(computation.n_weights, FORMS[form][1], Message("weights"), form)
    return import_module(f"annealnet.models.exports.{form}").render(computation, name)
