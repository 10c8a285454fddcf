"""The model file: safetensors, with a JSON description in its metadata. docs/model-file.md has the format."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from annealnet.data.factors import Factors
from annealnet.data.schema import Schema
from annealnet.files import StrPath, replacing
from annealnet.models.encoding.columns import CategoryColumn, NumberColumn
from annealnet.models.encoding.encoder import Encoder
from annealnet.models.ensemble import Ensemble, Member
from annealnet.models.footprint import Footprint
from annealnet.models.links import Link
from annealnet.models.migrations import migrate_format_1
from annealnet.models.model import Classifier, Regressor, State
from annealnet.models.noise import Noise
from annealnet.models.series.parts import read_series
from annealnet.models.targets import Classes, Numbers, Targets
from annealnet.network import draws
from annealnet.network.layout import ACTIVATIONS, Network, build_network
from annealnet.network.run import Record
from annealnet.tables.recipe import Recipe
from annealnet.translation import Message
from annealnet.version import __version__

FORMAT_VERSION = 2


class _Facts(msgspec.Struct):
    """The fields of a `State` that are stored as they are."""

    settings: dict[str, Any]
    work: float
    interrupted: bool
    outliers: list[int]
    metadata: dict[str, Any]


def write_model(path: StrPath, state: State, parameters: dict[str, Any]) -> None:
    encoder, members, targets = state.ensemble.encoder, state.ensemble.members, state.targets
    stages, stage_numbers = np.unique(state.records["stage"], return_inverse=True)
    arrays = {f"history.{name}": values for name, values in {**state.records, "stage": stage_numbers}.items()}
    for i, member in enumerate(members):
        arrays |= {f"network.{i}.inputs": member.network.inputs, f"network.{i}.weights": member.weights}
    for i, (network, weights) in enumerate(state.ensemble.draws):
        arrays |= {f"draws.{i}.inputs": network.inputs, f"draws.{i}.weights": weights}
    if encoder.axes.size:
        arrays["axes"] = encoder.axes
    if isinstance(targets, Classes):
        about = {
            "task": "classification",
            "classes": targets.labels.tolist(),
            "dtype": targets.labels.dtype.str,
        }
        arrays |= {} if targets.gains is None else {"targets.gains": targets.gains}
    else:
        about = {"task": "regression", "flat": targets.flat}
        about |= {"links": list(map(asdict, targets.links)), "noise": list(map(asdict, targets.noise))}
        arrays |= {f"targets.{name}": getattr(targets, name) for name in ("centre", "spread", "errors")}
    if state.footprint:
        arrays |= {f"footprint.{name}": values for name, values in vars(state.footprint).items()}
    description = {
        "targets": {**about, "names": targets.names},
        "schema": asdict(encoder.schema),
        "columns": [asdict(column) for column in encoder.columns],
        "networks": [_layout(network) | {"share": share} for network, _, share in members],
        "draws": [_layout(path.network) for path in state.ensemble.draws],
        "stages": stages.tolist(),
        "factors": state.factors and asdict(state.factors),
        "parameters": parameters,
        "recipe": state.recipe and asdict(state.recipe),
        "series": state.series and asdict(state.series),
        **{name: getattr(state, name) for name in _Facts.__struct_fields__},
    }
    arrays = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    text = json.dumps(description, default=_plain_number)
    header = {"format": "annealnet", "version": str(FORMAT_VERSION), "written_by": __version__}
    data = safetensors.numpy.save(arrays, {**header, "model": text, "sha256": _digest(text, arrays)})
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def _layout(network: Network) -> dict[str, Any]:
    return {"units": network.sizes[1:].tolist(), "activation": ACTIVATIONS[network.activation]}


def open_model(path: StrPath) -> Classifier | Regressor:
    """Read a model only to use it. Unlike `load`, this does not wait for scikit-learn."""
    state = read_model(path)[0]
    model = Classifier() if isinstance(state.targets, Classes) else Regressor()
    model.restore(state)
    return model


def read_model(path: StrPath) -> tuple[State, dict[str, Any]]:
    """Return what the file holds: the model, and its estimator's options as plain data."""
    if not Path(path).is_file():
        raise FileNotFoundError(Message("There is no model file at {path}.", path=path))
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            _check_header(path, header)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (safetensors.SafetensorError, TypeError) as error:
        raise ValueError(
            Message(
                "{path} is not an annealnet model, or is cut short ({error}).", path=path, error=str(error)
            )
        ) from None
    if _digest(header.get("model", ""), arrays) != header.get("sha256"):
        raise ValueError(
            Message(
                "{path} is damaged: its contents do not match their checksum. Save the model again.",
                path=path,
            )
        )
    try:
        description = json.loads(header["model"])
        if header["version"] == "1":
            migrate_format_1(description, arrays)
        return _state(description, arrays), description["parameters"]
    except (LookupError, TypeError, ValueError, ArithmeticError, msgspec.ValidationError) as error:
        raise ValueError(
            Message(
                "{path} is damaged: its parts do not fit together ({error}).", path=path, error=str(error)
            )
        ) from None


def _check_header(path: StrPath, header: dict[str, str]) -> None:
    if header.get("format") != "annealnet":
        raise ValueError(Message("{path} is a safetensors file, but not an annealnet model.", path=path))
    if header.get("version") not in [str(version + 1) for version in range(FORMAT_VERSION)]:
        raise ValueError(
            Message(
                "{path} has format version {version}, from a newer annealnet; "
                "this one reads versions up to {newest}. Upgrade annealnet.",
                path=path,
                version=header.get("version"),
                newest=FORMAT_VERSION,
            )
        )


def _state(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> State:
    schema = msgspec.convert(description["schema"], Schema)
    columns: list[Any] = [
        msgspec.convert(column, CategoryColumn if kind == "category" else NumberColumn)
        for column, kind in zip(description["columns"], schema.kinds, strict=True)
    ]
    encoder, targets = Encoder(columns, schema, arrays.get("axes")), _targets(description["targets"], arrays)

    def stored(name: str, about: dict[str, Any]) -> tuple[Network, np.ndarray]:
        layout = about["units"], about["activation"], targets.loss
        return build_network(arrays[f"{name}.inputs"], encoder.width, *layout), arrays[f"{name}.weights"]

    networks, paths = enumerate(description["networks"]), enumerate(description["draws"])
    members = [Member(*stored(f"network.{i}", about), about["share"]) for i, about in networks]
    ensemble = Ensemble(encoder, members, tuple(draws.Path(*stored(f"draws.{i}", own)) for i, own in paths))
    if isinstance(targets, Numbers):
        for noise in targets.noise:
            noise.check(len(columns))
    if ensemble.n_outputs != targets.n_outputs:
        raise ValueError(
            f"the networks have {ensemble.n_outputs} outputs, and the targets {targets.n_outputs}"
        )
    history = {name: arrays[f"history.{name}"] for name in ("network", *Record._fields)}
    history["stage"] = np.array(description["stages"])[history["stage"]]
    footprint = Footprint(**own) if (own := _under("footprint.", arrays)) else None
    recipe = description["recipe"] and msgspec.convert(description["recipe"], Recipe)
    series = description["series"] and read_series(description["series"], schema.names, targets.names)
    facts = msgspec.structs.asdict(msgspec.convert(description, _Facts))
    facts["factors"] = msgspec.convert(description.get("factors"), Factors | None)
    return State(ensemble, targets, history, recipe=recipe, series=series, footprint=footprint, **facts)


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name.removeprefix(prefix): values for name, values in arrays.items() if name.startswith(prefix)}


def _targets(about: dict[str, Any], arrays: dict[str, np.ndarray]) -> Targets:
    own = _under("targets.", arrays)
    if about["task"] == "classification":
        count = len(about["classes"])
        targets: Targets = Classes(about["names"], np.array(about["classes"], about["dtype"]), **own)
        shapes: dict[str, tuple[int, ...]] = {"gains": (count, count)}
    else:
        links, noise = (
            msgspec.convert(about["links"], list[Link]),
            msgspec.convert(about["noise"], list[Noise]),
        )
        count, targets = (
            len(about["names"]),
            Numbers(about["names"], flat=about["flat"], links=links, noise=noise, **own),
        )
        if len(links) != count or len(noise) not in (0, count):
            raise ValueError("the targets' scales are wrong")
        shapes = {"centre": (count,), "spread": (count,), "errors": (count, own["errors"].shape[1])}
    for name, values in own.items():
        if values.shape != shapes[name] or not np.isfinite(values).all():
            raise ValueError(f"the targets' {name} are wrong")
    return targets


def _digest(text: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _plain_number(value: Any) -> Any:
    if isinstance(value, (np.generic, np.ndarray)):
        return value.tolist()
    raise ValueError(
        f"Classes and metadata_ can be saved only as numbers, text, lists and dicts, not {value!r}."
    )
