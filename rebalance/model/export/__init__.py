"""A model as one ONNX file, from raw columns to the decision. Only this package needs the extra `onnx`."""
