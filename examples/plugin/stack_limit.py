"""A pass of another package. Once that is installed, `memopt-opt --stack-limit` runs it."""

from dataclasses import dataclass

from mlir_memopt import MemoptError, Pass, analyze, option


@dataclass(frozen=True)
class StackLimit(Pass):
    """Fail if a function may need too much stack."""

    name = "stack-limit"

    max_bytes: int = option(4096, "the most that one call may take")

    def run(self, operation):
        for function in analyze(operation).functions:
            if function.stack.value is None or function.stack.value > self.max_bytes:
                message = f"@{function.name} needs too much stack: {function.stack}"
                raise MemoptError(message, function.location)
