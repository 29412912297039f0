"""The dialects of front ends that bufferization cannot take, and the command that lowers each."""

TM_TENSOR_TO_LOOPS = "func.func(tm-tensor-bufferize,tm-tensor-to-loops)"
"""Passes of torch-mlir."""

_TM_TENSOR = "--tm-tensor-bufferize --tm-tensor-to-loops"
_STABLEHLO = "--stablehlo-legalize-to-linalg"
_COMMANDS = {
    "tm_tensor": f"torch-mlir-opt {_TM_TENSOR}",
    "torch": f"torch-mlir-opt --torch-backend-to-linalg-on-tensors-backend-pipeline {_TM_TENSOR}",
    "sparse_tensor": "mlir-opt --sparsification-and-bufferization",
    "stablehlo": f"stablehlo-opt {_STABLEHLO}",
    "chlo": f"stablehlo-opt --chlo-legalize-to-stablehlo {_STABLEHLO}",
}


def why_not_taken(dialect: str) -> str | None:
    """The error for a front end's dialect, which says what to do. None for any other dialect."""
    if dialect not in _COMMANDS:
        return None
    command = f"{_COMMANDS[dialect]} --mlir-print-op-generic"
    return f"cannot lower the '{dialect}' dialect; first run: {command}"
