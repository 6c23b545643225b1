"""A checkpoint as an ONNX model."""

import logging
import warnings
from pathlib import Path

import onnx
import torch

from swath.imaging.decode import Pixels
from swath.model.candidates import Maps
from swath.model.card import InputContract
from swath.model.file import Model
from swath_models.checkpoint import build_network, load_checkpoint
from swath_models.network import INPUT_MULTIPLE, Network

_OPSET = 18


class TrainedNetwork:
    """A checkpoint's averaged weights, run by PyTorch, to hold an export against."""

    description = "the checkpoint"

    def __init__(self, checkpoint: Path) -> None:
        self._path = checkpoint
        self.recipe, state = load_checkpoint(checkpoint)
        average = torch.optim.swa_utils.AveragedModel(build_network(self.recipe, pretrained=False))
        average.load_state_dict(state["average"])
        assert isinstance(average.module, Network)
        self._network = average.module.eval()

    def run(self, batch: Pixels) -> Maps:
        with torch.inference_mode():
            maps: Maps = self._network(torch.from_numpy(batch)).numpy()
        return maps

    def to_model(self) -> Model:
        facts = {
            "input": InputContract(multiple=INPUT_MULTIPLE),
            "training_data": self.recipe.credits(),
        }
        model = Model(self._path, self.recipe.card, _graph(self._network).SerializeToString())
        return model.with_card(**facts)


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
