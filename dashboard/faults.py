"""What the page and the server's log say when something fails."""

import errno
import logging
import traceback
from typing import Any

from core.errors import InputError
from dashboard.components.text import show_problems


def explain(error: Exception) -> bool:
    """Show a fault that the user can mend, even a callback's. False leaves it to Streamlit."""
    if isinstance(error, InputError):
        show_problems(error.problems)
    elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
        show_problems(["The disk is full. Free some space and try again: nothing saved is lost."])
    else:
        return False
    return True


def without_message(*arguments: Any, **named: Any) -> logging.LogRecord:  # noqa: ANN401
    """A log record with an exception's place and type, but not its message: that can quote data."""
    record = logging.LogRecord(*arguments, **named)
    if record.exc_info and (error := record.exc_info[1]):
        record.exc_text = "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
        record.exc_info = None
    return record
