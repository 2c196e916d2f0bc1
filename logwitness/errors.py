"""The errors that a user can act on. Each message is one line that names the cause and, where there is one, the fix."""


class LogwitnessError(Exception):
    """The base of every error that logwitness raises on purpose."""


class InputError(LogwitnessError):
    """A path, file, option or setting cannot be used as given."""


class UnavailableError(LogwitnessError):
    """A model, server or optional package that was asked for is not there."""


def missing_extra(extra: str, purpose: str) -> UnavailableError:
    """The error for a feature whose optional packages are not installed."""
    return UnavailableError(f'{purpose} needs the "{extra}" extra: run {install_command(extra)}')


def install_command(extra: str) -> str:
    """Pip adds the extra to the logwitness that is installed, wherever that came from."""
    return f'pip install "logwitness[{extra}]"'
