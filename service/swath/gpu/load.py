"""Chooses the shapes and the precision for a device, and loads a network there."""

from dataclasses import replace

from swath.gpu.backend import DeviceBackend, DeviceNetwork, Shape
from swath.gpu.device import Device
from swath.model.file import DEFAULT_MODEL, FLOAT_MODEL, Model, read_model
from swath.model.surgery import is_float32, to_half

SHEET_SIZE = (2048, 640)
"""Two of these cover a 4K frame at half scale; strips of smaller plans share one."""
_BATCHES, _SMALL_BATCHES = (1, 2, 4, 8, 16), (1, 2)


def input_shapes(model: Model, shares_memory: bool) -> list[Shape]:
    """Return the input shapes to prepare, smallest first."""
    contract = model.card.input
    width, height = contract.size or SHEET_SIZE
    batches = _SMALL_BATCHES if shares_memory else _BATCHES
    return [
        (batch, height, width, 3) for batch in ([contract.batch] if contract.batch else batches)
    ]


def in_half(model: Model) -> Model:
    """Return swath's own float32 network in float16, for speed, and any other as it is."""
    if model.card.output != "dense" or not is_float32(proto := model.proto()):
        return model
    to_half(proto)
    return replace(model, graph=proto.SerializeToString())


def load_on_device(name: str, model: Model, device_name: str) -> DeviceBackend:
    device = Device(device_name)
    if model.path == DEFAULT_MODEL:
        model = read_model(FLOAT_MODEL)
    model = in_half(model) if device.is_cuda else model
    shapes = input_shapes(model, device.shares_memory)
    network: DeviceNetwork
    if name == "tensorrt":
        from swath.gpu.tensorrt_network import TensorRtNetwork

        network = TensorRtNetwork(model, device, shapes)
    elif name == "onnxruntime":
        from swath.gpu.onnxruntime_network import BoundOnnxRuntimeNetwork

        network = BoundOnnxRuntimeNetwork(model, device)
    else:
        from swath.gpu.torch_network import TorchNetwork

        network = TorchNetwork(model, device)
    contract = model.card.input.model_copy(update={"size": shapes[0][2:0:-1]})
    card = model.with_card(input=contract).card
    return DeviceBackend(network, device, card, shapes, f"{name} ({device.name})")
