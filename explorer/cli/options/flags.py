"""A refusal names a setting as Python does. On the command line it is a flag."""

import argparse
import re

from explorer.core.errors import InputError
from explorer.data.choices import ChoiceNeeded
from explorer.learning.methods import METHODS

_FLAGS = {each.key: each.flag for m in METHODS.values() for each in m.settings if each.flag}
_ONLY_IN_PYTHON = re.compile(r"(, or 'auto')?, or None(?=\.$)")


def flag_of(setting: str) -> str:
    return _FLAGS.get(setting, "--" + setting.replace("_", "-"))


def in_flags(refusal: InputError, options: argparse.Namespace) -> str:
    message = str(refusal)
    if isinstance(refusal, ChoiceNeeded):
        return message.replace(f"Set {refusal.option} to", f"Set {flag_of(refusal.option)} to")
    subject = re.match(r"[a-z_]+(?= (is|cannot be|names|for) )", message)
    if subject and subject[0] in options:
        return flag_of(subject[0]) + _ONLY_IN_PYTHON.sub("", message[subject.end() :])
    return message
