"""The ONNX file of a predictor: its inputs, outputs, metadata and weights."""

import json
from pathlib import Path
from typing import IO, Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.core.files import replacing
from nnlab.core.version import VERSION
from nnlab.experiment.predictor import Predictor
from nnlab.export.graph import OPSETS, ROWS, SMALL, Graph, Tensor, look_up
from nnlab.export.inputs import OUTPUTS, declared, too_fine_for_float32
from nnlab.export.predictors import predict

IR_VERSION = 8  # that of the operator set; older runtimes refuse a later one
MOST_BYTES = 2**30  # of weights in the file itself: protobuf allows 2 GiB, and makes several copies


class OnnxFile:
    @using_threads()
    def __init__(self, predictor: Predictor) -> None:
        layout, graph = predictor.layout, Graph()
        inputs, rows = declared(graph, layout, fine=too_fine_for_float32(predictor))
        y, probabilities = predict(predictor, rows)
        results = [_spelt(y, layout), *filter(None, [probabilities])]
        outputs = []
        for name, result in zip(OUTPUTS, results, strict=False):
            graph.nodes.append(helper.make_node("Identity", [result.name], [name]))
            outputs.append(graph.input(name, result.dtype, [ROWS, *result.shape]).info)
        self.constants = graph.constants
        self.metadata: dict[str, Any] = {
            "inputs": {each.tensor.name: each.description for each in inputs},
            "classes" if layout.classes else "targets": layout.classes or layout.targets,
        }
        self.model = helper.make_model(
            helper.make_graph(graph.nodes, "nnlab", [each.tensor.info for each in inputs], outputs),
            producer_name="nnlab",
            producer_version=VERSION,
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        )
        helper.set_model_props(self.model, {k: json.dumps(v) for k, v in self.metadata.items()})

    @property
    def needs_data_file(self) -> bool:
        return sum(values.nbytes for values in self.constants.values()) > MOST_BYTES

    def serialised(self, data: Path) -> bytes:
        """The file's content. If it cannot hold the weights, they are written to `data`."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        outside = {
            name: values
            for name, values in (self.constants.items() if self.needs_data_file else ())
            if values.size > SMALL and values.dtype.kind == "f"
        }
        for name, values in self.constants.items():
            if name not in outside:
                model.graph.initializer.append(numpy_helper.from_array(values, name))
        if outside:
            with replacing(data) as file:
                model.graph.initializer.extend(
                    _stored(*each, file, data.name) for each in outside.items()
                )
        return bytes(model.SerializeToString())


def _spelt(y: Tensor, layout: Layout) -> Tensor:
    """As `Run.predict` gives them."""
    if not layout.classes:
        return y.take(0) if y.shape == (1,) else y
    labels = np.array(layout.classes)
    if labels.dtype.kind != "U":
        return look_up(labels, y)
    numbers = list(range(len(labels)))
    return y.op(
        "LabelEncoder", domain="ai.onnx.ml", keys_int64s=numbers, values_strings=labels.tolist()
    )


def _stored(name: str, values: Array, file: IO[bytes], location: str) -> onnx.TensorProto:
    """Append the values to the data file, and refer to them there."""
    file.write(bytes(-file.tell() % 2**16))  # so that a runtime can map them into memory
    place = {"location": location, "offset": file.tell(), "length": values.nbytes}
    file.write(np.ascontiguousarray(values).data)
    return onnx.TensorProto(
        name=name,
        dims=values.shape,
        data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
        external_data=[onnx.StringStringEntryProto(key=k, value=str(v)) for k, v in place.items()],
    )
