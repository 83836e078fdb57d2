"""`python -m docs.generate`: write the API reference, and draw the figures of the examples."""

import inspect
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import pyrtree

DOCS = Path(__file__).parent
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def api_reference():
    public = {name: getattr(pyrtree, name) for name in pyrtree.__all__}
    public["testing.assert_matches_r"] = pyrtree.testing.assert_matches_r
    for module in ("plot", "datasets"):
        names = getattr(pyrtree, module).__all__
        public |= {f"{module}.{name}": getattr(getattr(pyrtree, module), name) for name in names}
    names = sorted((name for name in public if callable(public[name])), key=str.lower)
    links = " · ".join(f"[{name}](#{name.lower().replace('.', '')})" for name in names)
    entries = "\n\n".join(_entry(name, public[name]) for name in names)
    return f"# API reference\n\nWritten from the docstrings.\n\n{links}\n\n{entries}\n"


def _entry(name, thing):
    has_call = inspect.isfunction(thing) or hasattr(thing, "get_params")
    text = (f"{name}{_signature(thing)}\n\n" if has_call else "") + inspect.getdoc(thing)
    methods = [
        f"- `{method}{_signature(member)}`: {' '.join(doc.split(chr(10) * 2)[0].split())}"
        for method, member in inspect.getmembers(thing, inspect.isfunction)
        if not method.startswith(("_", "set_")) and member.__module__.startswith("pyrtree")
        if (doc := inspect.getdoc(member))
    ]
    return f"## {name}\n\n```\n{text}\n```\n\n{chr(10).join(methods)}".strip()


def _signature(thing):
    parameters = inspect.signature(thing).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return inspect.Signature(plain)


def draw_figures():
    for page in DOCS.glob("*.md"):
        namespace = {}
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for code, _ in EXAMPLE.findall(page.read_text("utf-8")):
                exec(code, namespace)
            for figure in Path(folder).glob("*.png"):
                shutil.copy(figure, DOCS / "figures")


if __name__ == "__main__":
    (DOCS / "api.md").write_text(api_reference(), "utf-8")
    draw_figures()
