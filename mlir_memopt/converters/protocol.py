"""What a converter is asked, and what it answers. Both travel as JSON."""

import json
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Request:
    model: str
    output: str
    """Where the MLIR text goes."""
    answer: str
    shapes: dict[str, list[int]]
    """By the position of an input, the shape to fix."""
    max_shapes: dict[str, list[int]]
    """The same for inputs whose open sizes are to stay open."""


@dataclass
class Answer:
    inputs: list[dict[str, Any]] = field(default_factory=list)
    """The fields of an `Annotation` for each."""
    outputs: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class UnreadableError(Exception):
    """The file is at fault. Any other exception means that the converter is."""


def batch_note(position: int) -> str:
    return f"the batch of input {position} has no bound, and is taken as 1"


def serve(module: str, text: str) -> None:
    request = Request(**json.loads(text))
    try:
        reply = asdict(import_module(f".{module}", __package__).convert(request))
    except ModuleNotFoundError as error:
        reply = {"missing": error.name}
    except UnreadableError as error:
        reply = {"refusal": str(error)}
    except Exception as error:
        reply = {"failure": str(error).strip() or type(error).__name__}
    Path(request.answer).write_text(json.dumps(reply))
