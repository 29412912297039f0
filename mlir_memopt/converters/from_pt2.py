"""Turns a .pt2 file into linalg on tensors, with torch-mlir."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import torch
from torch.export.graph_signature import InputKind, OutputKind
from torch.utils import _pytree as pytree
from torch_mlir import fx, ir
from torch_mlir.extras import fx_importer
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from .large_weights import LARGE_BYTES, LargeWeights
from .protocol import Answer, Request, UnreadableError
from .torch_lowering import run, write_as_linalg

_FX_TO_TORCH = (
    "func.func(torch-match-quantized-custom-ops),torchdynamo-export-to-torch-backend-pipeline"
)
_CONTAINER_TYPE = re.compile(rb'\\"type\\": \\"([\w.]+)\\"')


def convert(request: Request) -> Answer:
    # Decomposing also turns each change to an input or a buffer into an output.
    program = _load(request.model).run_decompositions(get_decomposition_table())
    program.state_dict.update(program.constants)  # Buffers that are not persistent are there.
    answer = Answer()
    inputs, state = _expose_state(program, answer)
    max_shapes = dict(_max_shapes(program, inputs))
    weights = LargeWeights()
    # Asked to lower the module too, this would first print it, weights and all.
    module = fx.export_and_import(program, decomposition_table={}, hooks=_Literals(weights))
    run(module, _FX_TO_TORCH)
    write_as_linalg(module, weights, request.output, max_shapes, state)
    return answer


def _load(path: str) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if re.search(r"(^|/)models/[^/]*\.json$", name):
                    for container in set(_CONTAINER_TYPE.findall(archive.read(name))):
                        _stand_in_for(container.decode())
        return torch.export.load(path)
    except zipfile.BadZipFile:
        raise UnreadableError("it is no archive from torch.export.save") from None
    except RuntimeError:
        raise UnreadableError(
            f"torch {torch.__version__} cannot load it; export it again with that version"
        ) from None


def _stand_in_for(name: str) -> None:
    """Inputs and outputs may be wrapped in a class of another package. Only its leaves matter."""
    container = type("Container", (list,), {})

    def unflatten(leaves: Any, context: Any) -> Any:
        made = container(leaves)
        made.context = context
        return made

    if name not in pytree.SERIALIZED_TYPE_TO_PYTHON_TYPE:
        pytree.register_pytree_node(
            container,
            lambda made: (list(made), made.context),
            unflatten,
            serialized_type_name=name,
            flatten_with_keys_fn=lambda made: (
                [(pytree.SequenceKey(at), leaf) for at, leaf in enumerate(made)],
                made.context,
            ),
        )


def _expose_state(program: Any, answer: Answer) -> tuple[list[Any], dict[int, int]]:
    """Make each buffer that the model changes a last input, and each change a last output.

    torch-mlir would freeze such a buffer. Returns the inputs, and by their position the outputs
    that replace them.
    """
    signature, graph = program.graph_signature, program.graph
    nodes = {node.name: node for node in graph.find_nodes(op="placeholder")}
    end = graph.output_node()
    outputs = list(zip(signature.output_specs, end.args[0], strict=True))
    outputs.sort(key=lambda output: output[0].kind is not OutputKind.USER_OUTPUT)
    outputs = [(spec, value) for spec, value in outputs if value is not None]
    end.args = (tuple(value for _, value in outputs),)
    changes = {
        (spec.kind is OutputKind.USER_INPUT_MUTATION, spec.target): number
        for number, (spec, _) in enumerate(outputs)
        if spec.target
    }

    inputs, state = list[Any](), {}
    for spec in sorted(signature.input_specs, key=lambda spec: spec.target is not None):
        node, name = nodes[spec.arg.name], spec.target or spec.arg.name
        is_given = spec.kind is InputKind.USER_INPUT
        if (is_given, name) in changes:
            state[len(inputs)] = changes[is_given, name]
        elif not is_given:
            continue
        elif not node.users and not isinstance(node.meta.get("val"), torch.Tensor):
            graph.erase_node(node)  # The export has taken its value as a constant.
            continue
        if not is_given:
            answer.notes.append(
                f"the model changes '{name}', so that is input {len(inputs)}:"
                " set its first contents, and keep it between calls"
            )
            spec.kind = InputKind.USER_INPUT
            if inputs:
                inputs[-1].append(node)
        inputs.append(node)
        answer.inputs.append({"name": name})
    return inputs, state


def _max_shapes(program: Any, inputs: list[Any]) -> Iterator[tuple[int, list[int]]]:
    """The bounds that the export was given, as in `Dim("length", max=512)`."""
    highest = {size: limits.upper for size, limits in program.range_constraints.items()}
    for position, node in enumerate(inputs):
        shape = getattr(node.meta.get("val"), "shape", ())
        if any(isinstance(size, torch.SymInt) for size in shape):
            with suppress(KeyError, AttributeError, TypeError):  # A size has no bound.
                yield (
                    position,
                    [n if isinstance(n, int) else int(highest[n.node.expr]) for n in shape],
                )


class _Literals(fx_importer.FxImporterHooks):  # type: ignore[misc]
    """Hands a weight's own bytes to MLIR. The importer would go through lists of Python numbers."""

    def __init__(self, weights: LargeWeights) -> None:
        self._weights = weights
        self._resources: dict[Any, Any] = {}

    def resolve_literal(self, importer: Any, literal: Any, info: Any) -> Any:
        if not isinstance(literal, torch.Tensor) or literal.numel() <= 1:
            return None
        type = fx_importer.create_mlir_tensor_type(literal)
        if literal not in self._resources:
            with torch._subclasses.fake_tensor.unset_fake_temporarily():
                data = literal.detach().contiguous().view(-1).view(torch.uint8).numpy()
            if data.size >= LARGE_BYTES:
                self._resources[literal] = self._weights.add(data.data, type)
            else:
                self._resources[literal] = ir.DenseResourceElementsAttr.get_from_buffer(
                    data, f"weight_{len(self._resources)}", type, alignment=literal.element_size()
                )
        result = importer._cc.tensor_to_vtensor_type(literal)
        attributes = {"value": self._resources[literal]}
        return ir.Operation.create("torch.vtensor.literal", [result], [], attributes).result
