"""The functions of a module, callees first, and who calls whom."""

from mlir_memopt.model.records import Function, Op
from mlir_memopt.model.semantics import Kind
from mlir_memopt.model.snapshot import Snapshot

_REFERENCES = ("func.call", "func.constant")


class CallGraph:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._by_op = {function.op: function for function in snapshot.functions}
        self._callees: dict[Op, Function | None] = {}
        self.called: dict[Function, list[Function]] = {}
        self.callers: dict[Function, list[Function]] = {}
        """For a function, those that call it or take its address."""
        self.functions = self._callees_first()
        self._ranks = {function: rank for rank, function in enumerate(self.functions)}

    def callee(self, caller: Function, call: Op) -> Function | None:
        """The function that is called, if its body is at hand."""
        if call not in self._callees:
            name = call.attribute("callee" if call.kind is Kind.CALL else "value")
            symbol = caller.scope.get(name.value)
            self._callees[call] = self._by_op.get(symbol) if symbol else None
        return self._callees[call]

    def earlier_callee(self, caller: Function, call: Op) -> Function | None:
        """As `callee`, but None for the call that closes a cycle of recursion."""
        callee = self.callee(caller, call)
        return callee if callee and self.precedes(callee, caller) else None

    def precedes(self, function: Function, other: Function) -> bool:
        return self._ranks[function] < self._ranks[other]

    def _callees_first(self) -> list[Function]:
        functions = self.snapshot.functions
        callees = self.called
        for function in functions:
            function.renumber()
            references = (op for op in function.ops if op.name in _REFERENCES)
            found = (self.callee(function, op) for op in references)
            callees[function] = [callee for callee in dict.fromkeys(found) if callee]
            for callee in callees[function]:
                self.callers.setdefault(callee, []).append(function)
        order, seen = [], set()
        pending = [(function, False) for function in reversed(functions)]
        while pending:
            function, is_finished = pending.pop()
            if is_finished:
                order.append(function)
            elif function not in seen:
                seen.add(function)
                pending += [(function, True), *((callee, False) for callee in callees[function])]
        return order
