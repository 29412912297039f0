"""Passes of another package, registered by the metadata beside this file."""

import os
import sys
import time
from dataclasses import dataclass
from typing import Literal

from mlir_memopt.bindings import bindings_of
from mlir_memopt.diagnostics import Diagnostic, MemoptError
from mlir_memopt.model.locations import read_location
from mlir_memopt.passes.base import Pass, option
from mlir_memopt.units import parse_bytes


@dataclass(frozen=True)
class Tag(Pass):
    """Record how many ops there are."""

    name = "sample-tag"
    label: str = option("ops", "the attribute to set")

    def apply(self, session):
        operation, ir = session.operation, bindings_of(session.operation).ir
        ops = []
        operation.walk(lambda op: ops.append(op.name) or ir.WalkResult.ADVANCE)
        count = ir.Attribute.parse(str(len(ops)), operation.context)
        operation.attributes[f"sample.{self.label}"] = count
        if session.remarks:
            place = read_location(operation.location)
            session.emit(Diagnostic("remark", f"counted {len(ops)} ops", place))


@dataclass(frozen=True)
class Fail(Pass):
    """Go wrong in a chosen way."""

    name = "sample-fail"
    how: Literal["refuse", "corrupt", "bug", "abort", "hang"] = option("refuse", "the way")
    budget: int | None = option(None, "what to name when refusing", parse=parse_bytes)

    def run(self, operation):
        match self.how:
            case "refuse":
                raise MemoptError(f"over {self.budget} bytes", read_location(operation.location))
            case "corrupt":
                list(operation.regions[0].blocks[0])[-1].operation.erase()
            case "bug":
                raise KeyError("oops")
            case "abort":
                os.abort()
            case "hang":
                print("waiting", file=sys.stderr, flush=True)
                time.sleep(60)
