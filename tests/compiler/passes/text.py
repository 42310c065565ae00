"""Reading the IR from the text that the printer writes, so that a pass is tested on text.

What is set before the first `def` is state or a tally. Any other name is a local.
A variable holds whole numbers, unless its name starts with `real_`.
"""

import ast
import re
from textwrap import dedent

from simcore.compiler import ir
from simcore.compiler.ir import Operator, Update
from simcore.compiler.printer import show
from simcore.dice.pools import Pool
from simcore.syntax.source import NOWHERE

SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Lt: "<",
    ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.And: "and", ast.Or: "or",
}  # fmt: skip


def check(passes, before, after):
    stage = read(before)
    for own in passes:
        own(stage)
    assert show(stage) == dedent(after).strip()


def read(text):
    *lines, want = ast.parse(dedent(text)).body
    defs = [line for line in lines if isinstance(line, ast.FunctionDef)]
    start = lines[: lines.index(defs[0])]
    procedures = {own.name: ir.Procedure(own.name, n, 1) for n, own in enumerate(defs)}
    fields = {line.targets[0].id for line in start}
    for own in defs:
        procedures[own.name].body = Reader(fields, procedures, own.name).block(own.body)
    top = Reader(fields, procedures, "main")
    terms = {ir.internal(f"total{n}"): top.term(own) for n, own in enumerate(want.value.args)}
    main, *others = procedures.values()
    return ir.Stage(top.block(start), main, others, terms)


class Reader:
    def __init__(self, fields, procedures, name):
        self.fields, self.procedures, self.own = fields, procedures, procedures[name]

    def symbol(self, name):
        if name == "_fate":
            return ir.FATE
        if found := re.fullmatch(r"t(\d+)", name):
            return ir.temporary(int(found[1]), self.own)
        return ir.field(name) if name in self.fields else ir.local(name, self.own)

    def term(self, node):
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                dtype = ir.DType.REAL if name.startswith("real_") else ir.DType.INT
                return ir.Var(self.symbol(name), dtype)
            case ast.UnaryOp(ast.USub(), ast.Constant(value)):
                return -value
            case ast.Call(ast.Name(name), operands):
                return ir.op(Operator(name), *map(self.term, operands))
            case ast.BinOp(a, sign, b) | ast.Compare(a, [sign], [b]) | ast.BoolOp(sign, [a, b]):
                return ir.op(Operator(SIGNS[type(sign)]), self.term(a), self.term(b))
        raise SyntaxError(ast.unparse(node))

    def block(self, lines):
        return [self.statement(line) for line in lines if not isinstance(line, ast.Pass)]

    def statement(self, node):
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("roll"), sizes)):
                return ir.Draw(self.symbol(name), Pool(), tuple(map(self.term, sizes)), 0, NOWHERE)
            case ast.Assign([ast.Name(name)], value):
                return ir.Assign(self.symbol(name), self.term(value))
            case ast.AugAssign(ast.Name(name), ast.Add(), value):
                return ir.Assign(self.symbol(name), self.term(value), Update.ADD)
            case ast.If(test, then, otherwise):
                return ir.If(self.term(test), self.block(then), self.block(otherwise))
            case ast.While(test, body):
                return ir.Loop([], self.term(test), self.block(body), 1, NOWHERE)
            case ast.Match(subject, cases):
                rows = [(own.pattern.value.value, self.block(own.body)) for own in cases]
                return ir.Switch(self.term(subject), [(row, row, block) for row, block in rows])
            case ast.Return():
                return ir.Exit(stops=False)
            case ast.Expr(ast.Call(ast.Name("stop"))):
                return ir.Exit(stops=True)
            case ast.Expr(ast.Call(ast.Name("raise_to"), [ast.Name(name), value])):
                return ir.Assign(self.symbol(name), self.term(value), Update.MAX)
            case ast.Expr(ast.Call(ast.Name(name), [], keywords)):
                callee = self.procedures[name]
                arguments = [(ir.local(own.arg, callee), self.term(own.value)) for own in keywords]
                return ir.Call(callee, arguments, [], 0, NOWHERE)
        raise SyntaxError(ast.unparse(node))
