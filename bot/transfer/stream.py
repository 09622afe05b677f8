"""A cursor over a JSON file of any size, which holds one value in memory at a time.

It steps through the outer arrays and objects and leaves each value to the standard decoder.
Streaming parsers built on YAJL cannot be used: they refuse or garble the half emoji (a lone
surrogate) that JavaScript leaves in exports.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from bot.transfer import limits
from bot.transfer.errors import Cause, Unreadable

CHUNK_BYTES = 1 << 18
MARGIN = 16  # a number or an escape this close to the end of the buffer may be incomplete
NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")  # files joined end to end have a BOM each


Pause = Callable[[], None]  # called before each value; it may sleep, or raise to end the reading


class Stream:
    def __init__(self, file: IO[bytes], errors: str = "strict", pause: Pause | None = None) -> None:
        self._file, self._pause = file, pause
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors)
        self._json = json.JSONDecoder(strict=False)
        self._text = ""
        self._at = 0
        self._start = 0  # of the value last read
        self._lines = 0  # before the buffer
        self.bytes_read = 0

    def error(self, cause: Cause, what: str) -> Unreadable:
        line = self._lines + self._text.count("\n", 0, self._start) + 1
        return Unreadable(cause, f"Line {line}: {what}.")

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (found := NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._fill():
                return ""
        self._at = self._start = found.start()
        return found[0]

    def value(self) -> Any:
        if self._pause:
            self._pause()
        self.peek()
        while True:
            try:
                value, end = self._json.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                rest = self._text[error.pos : error.pos + MARGIN]
                in_string = error.msg.startswith("Unterminated")
                if (in_string or len(rest) < MARGIN) and self._fill():
                    continue
                cut = in_string or (len(rest) < MARGIN and "}" not in rest and "]" not in rest)
                raise self._invalid(cut) from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise self.error("too_large", "a number has thousands of digits") from None
            length = end - self._at  # filling moves the buffer, even at the end of the file
            if isinstance(value, int | float) and end > len(self._text) - MARGIN and self._fill():
                continue
            self._check(value, self._at + length)
            self._at += length
            return value

    def elements(self) -> Iterator[None]:
        """Stop before each element of an array. The caller reads or skips it."""
        return self._members("[", "]", "an array")

    def fields(self) -> Iterator[str]:
        """Stop before each value of an object, giving its name. The caller reads or skips it."""
        for _ in self._members("{", "}", "an object"):
            if self.peek() != '"':
                raise self._invalid(not self.peek())
            name = self.value()
            self._expect(":")
            yield name

    def records(self) -> Iterator[None]:
        """Stop before each record, whether the file is one record, lines of them or an array."""
        while first := self.peek():
            if first == "[":
                yield from self.elements()
            else:
                yield

    def skip(self, levels: int = 2) -> None:
        """Pass over a value, in pieces, since it may be a list too long to hold."""
        first = self.peek()
        if levels and first in ("[", "{"):
            for _ in self.elements() if first == "[" else self.fields():
                self.skip(levels - 1 if first == "{" else 0)
        else:
            self.value()

    def _members(self, opening: str, closing: str, what: str) -> Iterator[None]:
        if self.peek() not in (opening, ""):
            if self.value() is None:
                return
            raise self.error("broken", f"{what} was expected")
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._invalid(not found)
        self._at += 1

    def _fill(self) -> bool:
        """Drop what has been read and read on. False at the end of the file."""
        held = len(self._text) - self._at
        if held > limits.VALUE_CHARS:
            raise self._too_long()
        data = self._file.read(max(CHUNK_BYTES, min(held, limits.VALUE_CHARS + MARGIN - held)))
        self.bytes_read += len(data)
        self._lines += self._text.count("\n", 0, self._at)
        self._text, self._at, self._start = self._text[self._at :], 0, 0
        try:
            # Never final: a file cut inside a character is reported as cut, not as mis-encoded.
            self._text += self._decoder.decode(data)
        except UnicodeDecodeError as error:
            self._lines += error.object.count(b"\n", 0, error.start) + self._text.count("\n")
            raise self.error("encoding", "the text is not UTF-8; save it as UTF-8") from None
        return bool(data)

    def _check(self, value: Any, end: int) -> None:
        if end - self._at > limits.VALUE_CHARS:
            raise self._too_long()
        brackets = self._text.count("[", self._at, end) + self._text.count("{", self._at, end)
        if brackets > limits.NESTING and isinstance(value, list | dict):
            level = [value]
            for _ in range(limits.NESTING):
                inside = (v.values() if isinstance(v, dict) else v for v in level if v)
                level = [v for values in inside for v in values if isinstance(v, list | dict)]
                if not level:
                    return
            raise self._too_deep()

    def _invalid(self, cut: bool) -> Unreadable:
        return self.error("broken", "the file is cut off" if cut else "this is not valid JSON")

    def _too_long(self) -> Unreadable:
        return self.error("too_large", f"one JSON value is over {limits.VALUE_CHARS:,} characters")

    def _too_deep(self) -> Unreadable:
        return self.error("too_large", f"the JSON is nested over {limits.NESTING} levels deep")
