"""Models to ONNX in each precision and to TensorRT engines, each checked against its source."""
