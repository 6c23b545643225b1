"""A checkpoint to one ONNX file with its card."""

import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch

from swath.detector import Detector
from swath.model.card import METADATA_KEY, Card, InputContract
from swath_models.checkpoint import build_network, load_checkpoint
from swath_models.dataset import read_split
from swath_models.network import INPUT_MULTIPLE, Network
from swath_models.recipe import Recipe
from swath_models.scoring import SCORING_MIN_SCORE, average_precision

_OPSET = 18


def trained_network(checkpoint: Path) -> tuple[Recipe, Network]:
    """Return a checkpoint's recipe, and its network with the averaged weights."""
    recipe, state = load_checkpoint(checkpoint)
    average = torch.optim.swa_utils.AveragedModel(build_network(recipe, pretrained=False))
    average.load_state_dict(state["average"])
    assert isinstance(average.module, Network)
    return recipe, average.module.eval()


def _graph(network: Network) -> onnx.ModelProto:
    sides = {
        axis: INPUT_MULTIPLE * torch.export.Dim(name, min=1, max=512)
        for axis, name in ((1, "rows"), (2, "columns"))
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            network,
            (torch.zeros(2, 128, 160, 3, dtype=torch.uint8),),
            input_names=["images"],
            output_names=["maps"],
            dynamic_shapes=({0: torch.export.Dim("batch"), **sides},),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # The exporter's notes hold stack traces, with the paths of the exporting machine.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    return model


def _save(model: onnx.ModelProto, card: Card, path: Path) -> None:
    onnx.helper.set_model_props(model, {METADATA_KEY: card.model_dump_json()})
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())


def _accuracy(model: Path, data: Path, recipe: Recipe) -> dict[str, float]:
    """Score the file itself, through the real pipeline, on each source's validation images."""
    samples = read_split(data, "val", recipe)
    with Detector(model) as detector:
        found = [detector.detect(s.path, min_score=SCORING_MIN_SCORE).detections for s in samples]
    pairs = list(zip(samples, found, strict=True))
    return {
        f"{source}, no pose": round(average_precision(p for p in pairs if p[0].source == source), 3)
        for source in dict.fromkeys(sample.source for sample in samples)
    }


def export_onnx(checkpoint: Path, out: Path, data: Path | None = None) -> Card:
    """Write the model to `out`, atomically. With `data`, its card holds its accuracy there."""
    recipe, network = trained_network(checkpoint)
    model = _graph(network)
    contract = InputContract(multiple=INPUT_MULTIPLE)
    card = recipe.card.model_copy(update={"input": contract, "training_data": recipe.credits()})
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        draft = Path(folder, out.name)
        _save(model, card, draft)
        if data:
            card = card.model_copy(update={"accuracy": _accuracy(draft, data, recipe)})
            _save(model, card, draft)
        draft.replace(out)
    return card
