import numpy as np
import pytest
from tiny_distilbert import write_tiny_base

torch = pytest.importorskip("torch")
onnxruntime = pytest.importorskip("onnxruntime")


@pytest.mark.parametrize(("quantise", "tolerance"), [(False, 0.003), (True, 0.08)])
def test_the_graph_gives_what_transformers_gives(tmp_path, quantise, tolerance):
    from safetensors.numpy import save_file

    from logwitness.execution.classifier.export import export
    from logwitness.training.network import Network

    base = write_tiny_base(tmp_path / "base")
    network = Network(base, "cpu")
    network.encoder.eval()
    batch = [[2, 3], [2, 5, 9, 30, 3], [2, *range(4, 50), 3]]
    with torch.no_grad():
        untrained = network(batch).numpy()
        for parameter in network.parameters():
            parameter.normal_(std=0.1)
        expected = network(batch).numpy()
    save_file(network.adapter(), tmp_path / "adapter.safetensors")

    export(base, tmp_path / "adapter.safetensors", tmp_path / "model.onnx", quantise=quantise)

    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    logits = np.concatenate([session.run(None, {"ids": ids})[0] for ids in batch])
    assert np.abs(logits - expected).max() < tolerance
    assert np.abs(untrained - expected).max() > 0.5
