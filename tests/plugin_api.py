"""Writes docs/plugin-api.md from the code: python -m tests.plugin_api"""

import ast
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "plugin-api.md"
# By module, the names that plugins may import. None stands for all that it defines.
PUBLIC = {
    "onefold": "hookimpl Method JobKind Command OnefoldError InputError SpecError PluginError",
    "onefold.plugin.stages": None,
    "onefold.plugin.data": None,
    "onefold.plugin.fields": None,
    "onefold.plugin.state": "Stored",
    "onefold.plugin.frozen": None,
    "onefold.plugin.authorships": None,
    "onefold.jobs": "Job Step Value apply constant both PART Result",
    "onefold.testing": "checks Sample",
    "onefold.toolkit.arrays": "Ints Floats Flags Hashes sigmoid logit",
    "onefold.toolkit.checks": "require require_array",
    "onefold.toolkit.classifier": "Classifier",
    "onefold.toolkit.dictionary": "dictionary",
    "onefold.toolkit.documents": "Documents aligned",
    "onefold.toolkit.hashing": "text_hashes",
    "onefold.toolkit.placing": None,
    "onefold.toolkit.points": "Points",
    "onefold.toolkit.pretrained": "Pretrained",
    "onefold.toolkit.spaces": "Spaces SpaceFeaturizer",
    "onefold.toolkit.strings": "Strings",
    "onefold.toolkit.text": "fold words",
}
_TOP = """# Plugin API

These are all the names that a [plugin](plugins.md) may import. `python -m tests.plugin_api` writes
this page from the code.
"""


def _name(node):
    match node:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.TypeAlias(name=ast.Name(id=name)):
            return name
    return "_"


def _body(module):
    return ast.parse(Path(find_spec(module).origin).read_text()).body


def definitions(module, wanted=None):
    """A module's public definitions by name, followed to where it imports them from."""
    body = _body(module)
    own = {_name(node): node for node in body if not _name(node).startswith("_")}
    if not (wanted := wanted or PUBLIC[module]):
        return own
    imports = (node for node in body if isinstance(node, ast.ImportFrom))
    homes = {alias.name: node.module for node in imports for alias in node.names}
    return {name: own.get(name) or definitions(homes[name], name)[name] for name in wanted.split()}


def _stub(node):
    """The definition without its code, and without its private members."""
    if not isinstance(node, ast.ClassDef | ast.FunctionDef):
        return ast.unparse(node)
    lines = [f'"""{text}"""'] if (text := ast.get_docstring(node)) else []
    if isinstance(node, ast.ClassDef):
        members = (m for m in node.body if _name(m) == "__init__" or not _name(m).startswith("_"))
        lines += map(_stub, members)
    node.body = [ast.Expr(ast.Constant(...))]
    head = ast.unparse(node).removesuffix("\n    ...")
    return "\n".join([head, *(textwrap.indent(line, "    ") for line in lines)]) + " ..." * (
        not lines
    )


def page():
    sections = (
        f"## `{module}`\n\n```python\n" + "\n\n".join(map(_stub, definitions(module).values()))
        for module in PUBLIC
    )
    text = "\n".join([_TOP, *(section + "\n```\n" for section in sections)])
    formatter = [sys.executable, "-m", "ruff", "format", f"--stdin-filename={PAGE}"]
    return subprocess.check_output(formatter, input=text, text=True)


if __name__ == "__main__":
    PAGE.write_text(page())
