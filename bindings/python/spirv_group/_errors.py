"""The exceptions that the package raises."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A place in the input. Each part is None where it is not known."""

    function: str | None
    file: str | None
    line: int | None


class LinkError(Exception):
    """Why a call failed. `kind` says whose fault it is: input, target, tool or linker."""

    def __init__(
        self,
        message: str,
        help: str | None = None,
        kind: str = "input",
        function: str | None = None,
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        # An exception is pickled as its arguments, so all of them go to the base class.
        super().__init__(message, help, kind, function, file, line)
        self.kind = kind
        self.message = self.cause = message
        self.help = self.remedy = help
        self.place = Place(function, file, line)

    def __str__(self) -> str:
        return f"{self.message}\nhelp: {self.help}" if self.help else self.message


class ArgumentError(LinkError, ValueError):
    """A request, a buffer or an array that cannot be used."""
