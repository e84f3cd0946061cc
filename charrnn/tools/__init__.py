"""What is made from a trained model: the two web pages, and ONNX."""
