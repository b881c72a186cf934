"""`help()` describes all that users call, with each of its arguments."""

import inspect
import re
from functools import cached_property

import pytest

import explorer
from explorer.study.model_view import ModelView
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout


def public_members(owner):
    for name in dir(owner):
        member = getattr(owner, name)
        described = inspect.isroutine(member) or isinstance(member, property | cached_property)
        if described and not name.startswith("_"):
            yield f"{owner.__name__}.{name}", member


PUBLIC = {name: getattr(explorer, name) for name in explorer.__all__}
for owner in (explorer.Study, ModelView, Readout, NewCases):
    PUBLIC.update(public_members(owner))


def arguments_of(thing):
    function = thing.__init__ if inspect.isclass(thing) else thing
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return set()
    return set(inspect.signature(function).parameters) - {"self"}


def named_in(section, docstring):
    """The names that a numpydoc section lists, also several on one line."""
    body = docstring.partition(f"\n{section}\n{'-' * len(section)}\n")[2]
    body = re.split(r"^.+\n-{3,}$", body, flags=re.MULTILINE)[0]
    heads = (line.partition(":")[0] for line in body.splitlines() if not line.startswith(" "))
    return {name for head in heads for name in re.findall(r"\w+", head)}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_docstring_that_names_each_argument(name):
    docstring = inspect.cleandoc(PUBLIC[name].__doc__ or "")
    assert docstring
    # Only `load` makes a dataset, so its fields are described as attributes.
    if PUBLIC[name] is not explorer.Dataset:
        assert named_in("Parameters", docstring) == arguments_of(PUBLIC[name])
