"""A checkpoint as an ONNX model."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

from swath.imaging.decode import Pixels
from swath.model.candidates import Maps
from swath.model.card import CLASSIFIER_KEY, Architecture, InputContract
from swath.model.file import Model, with_metadata
from swath_models.checkpoint import load_checkpoint
from swath_models.classifying.task import classifier_network
from swath_models.network import INPUT_MULTIPLE, Network, Reporter, silence_dead_channels
from swath_models.recipe import ClassifierRecipe, Recipe

_OPSET = 18


class _Trained:
    """A checkpoint's averaged weights, run by PyTorch, to hold an export against."""

    description = "the checkpoint"
    _network: nn.Module

    def run(self, batch: Pixels) -> Maps:
        with torch.inference_mode():
            maps: Maps = self._network.eval()(torch.from_numpy(batch)).numpy()
        return maps


def _load_average(network: nn.Module, state: dict[str, Any]) -> None:
    average = torch.optim.swa_utils.AveragedModel(network)
    average.load_state_dict(state["average"])
    network.load_state_dict(average.module.state_dict())
    silence_dead_channels(network)


class TrainedDetector(_Trained):
    def __init__(self, path: Path, recipe: Recipe, state: dict[str, Any]) -> None:
        self._path, self.recipe = path, recipe
        _load_average(network := Network(recipe, pretrained=False), state)
        self._network = Reporter(network, recipe)

    def to_model(self) -> Model:
        recipe, names = self.recipe, {1: "rows", 2: "columns"}
        sides = {i: INPUT_MULTIPLE * torch.export.Dim(n, min=1, max=512) for i, n in names.items()}
        graph = _graph(self._network, (128, 160), sides).SerializeToString()
        learns = tuple(recipe.learns)
        return Model(self._path, recipe.card, graph).with_card(
            input=InputContract(multiple=INPUT_MULTIPLE),
            stride=recipe.stride,
            architecture=Architecture(backbone=recipe.backbone, width=recipe.width, learns=learns),
            training_data=tuple(dict.fromkeys(recipe.card.training_data + recipe.credits())),
        )


class TrainedClassifier(_Trained):
    def __init__(self, recipe: ClassifierRecipe, state: dict[str, Any]) -> None:
        self.recipe = recipe
        _load_average(network := classifier_network(recipe, pretrained=False), state)
        self._network = nn.Sequential(network, nn.Softmax(dim=1))
        facts = {"side": recipe.crop, "training_data": recipe.credits()}
        self.card = recipe.card.model_copy(update=facts)

    def to_proto(self) -> onnx.ModelProto:
        return _graph(self._network, (self.card.side, self.card.side), {})


def read_trained(path: Path) -> TrainedDetector | TrainedClassifier:
    recipe, state = load_checkpoint(path)
    if isinstance(recipe, ClassifierRecipe):
        return TrainedClassifier(recipe, state)
    return TrainedDetector(path, recipe, state)


def write_unchecked(checkpoint: Path, out: Path) -> Recipe | ClassifierRecipe:
    """Write a model to score, which reports every class that was learnt; return the recipe."""
    recipe, state = load_checkpoint(checkpoint)
    if isinstance(recipe, ClassifierRecipe):
        trained = TrainedClassifier(recipe, state)
        out.write_bytes(with_metadata(trained.to_proto(), CLASSIFIER_KEY, trained.card))
        return recipe
    own = {item.name: item for item in recipe.card.classes}
    largest = max(own.values(), key=lambda item: item.length_m).model_dump(exclude={"min_score"})
    classes = [
        own[name].model_dump() if name in own else largest | {"name": name}
        for name in recipe.learns
    ]
    card = recipe.card.model_validate(recipe.card.model_dump() | {"classes": classes})
    everything = recipe.model_copy(update={"card": card})
    out.write_bytes(TrainedDetector(checkpoint, everything, state).to_model().to_bytes())
    return recipe


def _graph(network: nn.Module, size: tuple[int, int], sides: dict[int, Any]) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            network.eval(),
            (torch.zeros(2, *size, 3, dtype=torch.uint8),),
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
