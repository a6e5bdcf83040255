"""The exceptions of cdca. Their messages are those of the command."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import SweepResult


class Error(Exception):
    """Something failed, such as a download, or an attack that broke the rules."""


class InputError(Error, ValueError):
    """The settings, the data or the arguments are at fault. The command exits with 2 for these."""


class MethodError(Error):
    """Your attack, defense or victim returned something that cdca cannot use."""


class SweepError(Error):
    """Some cells of a sweep failed. The others ran and are stored, and `result` has them and the failures."""

    result: SweepResult
