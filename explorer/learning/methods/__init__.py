"""The methods that a study can train, a file each. `method.py` says what such a file holds."""

from importlib import import_module

from explorer.learning.methods.method import Method, Task

# The first method of each task is its default.
_FILES = (
    "glvq",
    "neural_gas",
    "som",
    "affinity_propagation",
    "svc",
    "hierarchical",
)

METHODS: dict[str, Method] = {
    method.name: method for method in (import_module(f"{__name__}.{f}").METHOD for f in _FILES)
}
TASKS = tuple(dict.fromkeys(method.task for method in METHODS.values()))


def methods_for(task: Task) -> list[Method]:
    """List the methods that do a task, the default first."""
    return [method for method in METHODS.values() if method.task is task]
