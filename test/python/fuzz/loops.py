"""Writes loops, guards, loads and stores in the affine dialect or in scf, from one description.

An index is a list of numbers, induction variables, and pairs of a variable and its factor.
"""

from contextlib import ExitStack, contextmanager

from fuzz.buffers import commas, is_static


def scaled(index, factor):
    return [t * factor if isinstance(t, int) else (t[0], t[1] * factor) for t in _terms(index)]


def _terms(index):
    terms = index if isinstance(index, list) else [index]
    return [(term, 1) if isinstance(term, str) else term for term in terms]


class Loops:
    def __init__(self, b, shape, needs_scf=False):
        self.b = b
        # A size that is computed in a loop would be no valid affine symbol.
        self.is_affine = is_static(shape) and not needs_scf and b.choices.chance(60)
        self._dialect = "affine" if self.is_affine else "scf"

    def value(self, index):
        b, total = self.b, None
        for term in _terms(index):
            if isinstance(term, int):
                value = b.constant(term)
            elif term[1] == 1:
                value = term[0]
            else:
                value = b.value(f"arith.muli {term[0]}, {b.constant(term[1])} : index")
            total = b.value(f"arith.addi {total}, {value} : index") if total else value
        return total

    def load(self, x, indices):
        self.b.read(x)
        return self.b.value(f"{self._access('load')} {self._element(x, indices)}")

    def store(self, value, x, indices):
        self.b.emit(f"{self._access('store')} {value}, {self._element(x, indices)}")

    @contextmanager
    def loop(self, lowers, uppers, step=1, initial=None):
        """From the greatest of `lowers` to the least of `uppers`.

        Gives the variable, and a list that holds the carried f32 value: now, at the end of the
        body, and afterwards.
        """
        b, variable, carried = self.b, self.b.name("%i"), [self.b.name()]
        lower, upper = self._bound("max", lowers), self._bound("min", uppers)
        step = step if self.is_affine else b.constant(step)
        header = f"{self._dialect}.for {variable} = {lower} to {upper} step {step}"
        if initial is None:
            b.emit(f"{header} {{")
        else:
            result = b.value(f"{header} iter_args({carried[0]} = {initial}) -> (f32) {{")
        with b.nested():
            yield variable, carried
            if initial is not None:
                b.emit(f"{self._dialect}.yield {carried[0]} : f32")
                carried[0] = result
        b.emit("}")

    @contextmanager
    def over(self, shape):
        """Gives an index for each size, however the loops count: in tiles, by steps, or from 2."""
        with ExitStack() as stack:
            yield [stack.enter_context(self._over(size)) for size in shape]

    def choose(self, not_negative, if_true, if_false=None):
        """Calls the two functions in branches. With both, they give the f32 value to yield."""
        b = self.b
        if self.is_affine:
            dimensions, results, operands = self._map(not_negative)
            constraints = commas(f"{each} >= 0" for each in results)
            header = f"affine.if affine_set<{dimensions} : ({constraints})>{operands}"
        else:
            tests = [f"arith.cmpi sge, {self.value(i)}, {b.constant(0)}" for i in not_negative]
            flag, *others = (b.value(f"{test} : index") for test in tests)
            for other in others:
                flag = b.value(f"arith.andi {flag}, {other} : i1")
            header = f"scf.if {flag}"
        if if_false is None:
            b.emit(f"{header} {{")
            with b.nested():
                if_true()
            return b.emit("}")
        result = b.value(f"{header} -> (f32) {{")
        for branch, end in ((if_true, "} else {"), (if_false, "}")):
            with b.nested():
                b.emit(f"{self._dialect}.yield {branch()} : f32")
            b.emit(end)
        return result

    @contextmanager
    def _over(self, size):
        way = self.b.choices.weighted({"plain": 12, "shifted": 1, "tiled": 2, "unit": 1})
        if not isinstance(size, int):
            with self.loop([0], [self.b.extent(size)]) as (i, _):
                yield [i]
        elif way == "shifted":
            with self.loop([2], [size + 2]) as (i, _):
                yield [i, -2]
        elif way == "tiled":
            uppers = [size] * bool(size % 4 or self.b.choices.chance(30))
            with (
                self.loop([0], [size], step=4) as (i, _),
                self.loop([i], [[i, 4], *uppers]) as (j, _),
            ):
                yield [j]
        elif way == "unit":
            with self.loop([0], [1]) as (i, _), self.loop([0], [size]) as (j, _):
                yield [i, j]
        else:
            with self.loop([0], [size]) as (i, _):
                yield [i]

    def _access(self, verb):
        return f"{'affine' if self.is_affine else 'memref'}.{verb}"

    def _element(self, x, indices):
        spelled = map(self._spell if self.is_affine else self.value, indices)
        return f"{x}[{commas(spelled)}] : {x.type}"

    def _bound(self, kind, indices):
        if self.is_affine:
            dimensions, results, operands = self._map(indices)
            return f"{kind} affine_map<{dimensions} -> ({commas(results)})>{operands}"
        bound, *others = map(self.value, indices)
        for other in others:
            bound = self.b.value(f"arith.{kind}si {bound}, {other} : index")
        return bound

    def _map(self, indices):
        terms = (term for index in indices for term in _terms(index))
        variables = dict.fromkeys(term[0] for term in terms if not isinstance(term, int))
        names = {variable: f"d{number}" for number, variable in enumerate(variables)}
        results = [self._spell(index, names) for index in indices]
        return f"({commas(names.values())})", results, f"({commas(variables)})"

    def _spell(self, index, names=None):
        def spell(term):
            return f"{names[term[0]] if names else term[0]} * {term[1]}"

        return " + ".join(str(t) if isinstance(t, int) else spell(t) for t in _terms(index))
