"""A parser's place among the tokens."""

from simcore.syntax.lexer import Token


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.place = tokens, 0

    @property
    def next(self) -> Token:
        return self.tokens[self.place]

    @property
    def last(self) -> Token:
        return self.tokens[self.place - 1]

    def peek(self) -> Token:
        return self.tokens[min(self.place + 1, len(self.tokens) - 1)]

    def sees(self, *texts: str) -> bool:
        token = self.tokens[self.place]
        return token.text in texts and token.kind != "quoted"

    def takes(self, *texts: str) -> bool:
        found = self.sees(*texts)
        self.place += found
        return found

    def touches(self) -> bool:
        """Whether the next token follows the last with no space."""
        return self.next.at.start == self.last.at.end
