"""A small int8 network as a .tflite file, and what TFLite's integer arithmetic makes of it."""

import math
from typing import NamedTuple

import flatbuffers
import numpy as np
import tflite
from numpy.lib.stride_tricks import sliding_window_view

INPUT_SHAPE = (1, 16, 16, 3)
INPUT_SCALE, INPUT_ZERO_POINT = 0.25, -7
TYPES = {"int8": 9, "int32": 2, "uint8": 3, "float32": 0}


class Layer(NamedTuple):
    kind: str
    weights: np.ndarray
    bias: np.ndarray
    stride: int
    weight_scales: np.ndarray
    scale: float
    zero_point: int


def make_layers():
    random = np.random.default_rng(0)
    shapes = [
        ("CONV_2D", (10, 3, 3, 3), 1, 1.0, -20),
        ("DEPTHWISE_CONV_2D", (1, 3, 3, 10), 2, 2.0, 5),
        ("CONV_2D", (16, 1, 1, 10), 1, 4.0, -11),
        ("CONV_2D", (5, 8, 8, 16), 8, 64.0, 3),
    ]
    layers = []
    for kind, shape, stride, scale, zero_point in shapes:
        channels = shape[0 if kind == "CONV_2D" else 3]
        weights = random.integers(-127, 128, shape, np.int8)
        bias = random.integers(-3000, 3000, channels, np.int32)
        scales = random.uniform(0.002, 0.008, channels).astype(np.float32)
        layers.append(Layer(kind, weights, bias, stride, scales, scale, zero_point))
    return layers


def reference(layers, x):
    """Returns the output and the number of multiply-accumulates."""
    scale, zero_point, work = INPUT_SCALE, INPUT_ZERO_POINT, 0
    for layer in layers:
        size, stride = layer.weights.shape[1], layer.stride
        before, odd = divmod(max(size - stride, 0), 2)
        border = [(0, 0), (before, before + odd), (before, before + odd), (0, 0)]
        padded = np.pad(x.astype(np.int64) - zero_point, border)
        windows = sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]
        formula = "nhwcij,fijc->nhwf" if layer.kind == "CONV_2D" else "nhwcij,fijc->nhwc"
        sums = np.einsum(formula, windows, layer.weights.astype(np.int64)) + layer.bias
        fraction, exponent = np.frexp(scale * layer.weight_scales.astype(np.float64) / layer.scale)
        high = (sums * np.round(fraction * 2**31).astype(np.int64) + 2**30) >> 31
        rounded = np.sign(high) * ((abs(high) + (1 << -exponent - 1)) >> -exponent)
        x = np.clip(rounded + layer.zero_point, -128, 127).astype(np.int8)
        scale, zero_point = layer.scale, layer.zero_point
        work += math.prod(x.shape[:3]) * layer.weights.size
    return x, work


def write_model(layers, ends="int8", custom_op=None):
    """The bytes of the file. Its batch is open, and its input and output have the type `ends`."""
    file = _File()
    shape, scale, zero_point = INPUT_SHAPE, INPUT_SCALE, INPUT_ZERO_POINT
    first = x = file.activation("image", ends, shape, scale, zero_point)
    if ends != "int8":
        x = file.op("QUANTIZE", [x], file.activation("x", "int8", shape, scale, zero_point))
    for number, layer in enumerate(layers):
        is_dense = layer.kind == "CONV_2D"
        weights = file.constant(layer.weights, layer.weight_scales, 0 if is_dense else 3)
        bias = file.constant(layer.bias, layer.weight_scales * scale, 0)
        shape = (1, shape[1] // layer.stride, shape[2] // layer.stride, len(layer.bias))
        scale, zero_point = layer.scale, layer.zero_point
        output = file.activation(f"layer{number}", "int8", shape, scale, zero_point)
        options = {"StrideW": layer.stride, "StrideH": layer.stride}
        options |= {} if is_dense else {"DepthMultiplier": 1}
        name = "Conv2DOptions" if is_dense else "DepthwiseConv2DOptions"
        x = file.op(layer.kind, [x, weights, bias], output, name, options)
    if ends != "int8" or custom_op:
        kind = "CUSTOM" if custom_op else "DEQUANTIZE" if ends == "float32" else "QUANTIZE"
        scores = file.activation("scores", ends, shape, scale, zero_point)
        x = file.op(kind, [x], scores, custom=custom_op)
    return file.finish(first, x)


class _File:
    def __init__(self):
        self.builder = flatbuffers.Builder()
        self.buffers = [self.table("Buffer")]
        self.tensors, self.operators, self.codes = [], [], []

    def table(self, kind, **fields):
        getattr(tflite, f"{kind}Start")(self.builder)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(self.builder, value)
        return getattr(tflite, f"{kind}End")(self.builder)

    def numbers(self, values, type="int32"):
        return self.builder.CreateNumpyVector(np.array(values, type).reshape(-1))

    def tables(self, offsets):
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return self.builder.EndVector()

    def tensor(self, type, shape, scales, zero_points, axis=0, **fields):
        if type != "float32":
            fields["Quantization"] = self.table(
                "QuantizationParameters",
                Scale=self.numbers(scales, "float32"),
                ZeroPoint=self.numbers(zero_points, "int64"),
                QuantizedDimension=axis,
            )
        self.tensors.append(
            self.table("Tensor", Shape=self.numbers(shape), Type=TYPES[type], **fields)
        )
        return len(self.tensors) - 1

    def activation(self, name, type, shape, scale, zero_point):
        zero_point += 128 * (type == "uint8")
        name, signature = self.builder.CreateString(name), self.numbers([-1, *shape[1:]])
        return self.tensor(type, shape, scale, zero_point, Name=name, ShapeSignature=signature)

    def constant(self, values, scales, axis):
        data = self.numbers(values.reshape(-1).view(np.uint8), "uint8")
        self.buffers.append(self.table("Buffer", Data=data))
        name = self.builder.CreateString(f"constant{len(self.buffers)}")
        fields = {"Buffer": len(self.buffers) - 1, "Name": name}
        return self.tensor(values.dtype.name, values.shape, scales, 0 * scales, axis, **fields)

    def op(self, kind, inputs, output, options_name=None, options=None, custom=None):
        code = getattr(tflite.BuiltinOperator, kind)
        named = {"CustomCode": self.builder.CreateString(custom)} if custom else {}
        self.codes.append(
            self.table("OperatorCode", DeprecatedBuiltinCode=code, BuiltinCode=code, **named)
        )
        fields = {"Inputs": self.numbers(inputs), "Outputs": self.numbers(output)}
        if options_name:
            fields["BuiltinOptions"] = self.table(options_name, **options)
            fields["BuiltinOptionsType"] = getattr(tflite.BuiltinOptions, options_name)
        self.operators.append(self.table("Operator", OpcodeIndex=len(self.codes) - 1, **fields))
        return output

    def finish(self, first, last):
        graph = self.table(
            "SubGraph",
            Tensors=self.tables(self.tensors),
            Inputs=self.numbers(first),
            Outputs=self.numbers(last),
            Operators=self.tables(self.operators),
        )
        model = self.table(
            "Model",
            Version=3,
            OperatorCodes=self.tables(self.codes),
            Subgraphs=self.tables([graph]),
            Buffers=self.tables(self.buffers),
        )
        self.builder.Finish(model, b"TFL3")
        return bytes(self.builder.Output())
