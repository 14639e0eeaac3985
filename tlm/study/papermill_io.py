"""Lets papermill, which reads only JSON, read the Markdown notebooks under ``notebooks/``."""

import warnings
from typing import Any

# papermill warns of the file's ending before it asks the handler.
warnings.filterwarnings("ignore", r"The specified file \((\./)?notebooks/.*\.md\)", UserWarning)


class MarkdownHandler:
    """papermill imports this module as it starts, so papermill itself is imported late."""

    def __getattr__(self, name: str) -> Any:
        from papermill.iorw import LocalHandler

        return getattr(LocalHandler(), name)

    def read(self, path: str) -> str:
        import jupytext
        from papermill.iorw import LocalHandler

        if not path.endswith(".md"):
            return LocalHandler().read(path)
        return jupytext.writes(jupytext.read(path), "ipynb")


markdown_handler = MarkdownHandler()
