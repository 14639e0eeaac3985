"""A user's YAML as plain values, or a ``YAMLError`` that has the fault's line."""

from typing import Any

import yaml


class _Loader(yaml.SafeLoader):
    """PyYAML lets Python's own errors through for a value such as the date ``2020-13-45``."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):
            cause = f"{str(node.value)[:40]!r} is no valid {node.tag.rpartition(':')[2]}"
            raise yaml.MarkedYAMLError(problem=cause, problem_mark=node.start_mark) from None


def parse_yaml(source: str | bytes) -> Any:
    loader = _Loader(source)
    try:
        return loader.get_single_data()
    except RecursionError:
        cause = "too deeply nested"
        raise yaml.MarkedYAMLError(problem=cause, problem_mark=loader.get_mark()) from None
