"""Makes python.md from the source text of all that users call."""

import ast
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from docs.reference.markdown import as_code, link, page, table

PYTHON_OPENING = """\
These are the names that programs may use. Where a function takes training's or a classifier's
settings as keywords, [Settings](settings.md) lists them."""
ALL = ()  # stands for the module's `__all__`
MODULES: dict[str, Sequence[str]] = {
    "neuroevo": ALL,
    "neuroevo.classify": ALL,
    "neuroevo.view.explaining": ("explain",),
    "neuroevo.meta": ALL,
    "neuroevo.meta.levels": ALL,
    "neuroevo.meta.pictures": ALL,
    "neuroevo.meta.extending": ("extend",),
    "neuroevo_envs.game": (
        *("RUNNING", "ENDED", "WON", "TRUNCATED"),
        *("Game", "Look", "Grid", "Retakes", "LevelEditing"),
    ),
    "neuroevo_envs.randomness": ("random", "uniform", "below", "bell"),
    "neuroevo_envs.gym_env": ("GameEnv",),
}
# Members that only other modules of the project use, or that Gymnasium documents.
LEFT_OUT = {
    "Agent": (
        "network rules_version observations actions shift scale output_range declared_ticks "
        "level_count trained_levels validated_levels new_instances controls policy lacks_levels "
        "with_champion with_levels_of to_tree"
    ),
    "Model": "network offsets curve fences origin training scores_of_inputs reading",
    "Generator": "to_graph",
    "Game": "level_count is_fixed params_for",
    "Grid": "emphasis",
    "GameEnv": "reset step render close",
}
# Classes that functions return are described too, and so are these, which their fields hold.
FIELD_CLASSES = ("Champion", "Validation")
LINE_LENGTH = 100


class Source(NamedTuple):
    """A module's text, and the statements in it."""

    lines: list[str]
    body: list[ast.stmt]

    def comment(self, statement: ast.stmt) -> str:
        """The comment lines just above an assignment, and the comment after it."""
        words = []
        above = statement.lineno - 2
        while self.lines[above].lstrip().startswith("#"):
            words.insert(0, self.lines[above].lstrip(" #"))
            above -= 1
        words.append(self.lines[statement.end_lineno - 1].partition("  # ")[2])
        return " ".join(filter(None, words))


@cache
def source_of(module: str) -> Source:
    """Read and parse a module."""
    text = inspect.getsource(importlib.import_module(module))
    return Source(text.splitlines(), ast.parse(text).body)


def name_of(statement: ast.stmt) -> str:
    """The name that a statement defines, or an empty string."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
            return name
    return ""


def definition_of(thing: Any) -> Any:
    """The statement that defines a class or a function."""
    return next(one for one in source_of(thing.__module__).body if name_of(one) == thing.__name__)


def is_our_class(thing: Any) -> bool:
    """Whether it is a class of this project."""
    return inspect.isclass(thing) and thing.__module__.startswith("neuroevo")


def classes_in(annotation: ast.expr | None, module: str) -> list[type]:
    """The classes of this project that an annotation names."""
    known = vars(importlib.import_module(module))
    names = re.findall(r"\w+", ast.unparse(annotation)) if annotation else []
    return [known[name] for name in names if is_our_class(known.get(name))]


def docstring_as_markdown(docstring: str | None) -> str:
    """Turn sections such as `Args:` into lists, and other indented lines into blocks of code."""

    def section(match: re.Match[str]) -> str:
        title = match["title"]
        body = textwrap.dedent(match["body"]).strip()
        if title in ("Returns", "Yields"):
            return f"\n{title}: {' '.join(body.split())}\n\n"
        if title not in ("Args", "Attributes", "Raises"):
            introduction = f"{title}:\n" if title else ""
            return f"{introduction}\n```text\n{body}\n```\n\n"
        items = []
        for item in re.split(r"\n(?=\S)", body):
            names, _, meaning = " ".join(item.split()).partition(": ")
            items.append(f"- {as_code(names.split(', '))}: {meaning}")
        return f"\n{title}:\n\n" + "\n".join(items) + "\n\n"

    indented = r"^(?:(?P<title>\w+):\n|\n)(?P<body>(?:\n* {4}.*\n)+)"
    text = re.sub(rf"(?m){indented}", section, f"{docstring or ''}\n")
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def value_text(node: ast.expr, module: str) -> str:
    """A default as it is written, except that a named number or string is spelt out."""
    if isinstance(node, ast.Name):
        value = getattr(importlib.import_module(module), node.id, None)
        if type(value) in (int, float, str):
            return repr(value)
    return ast.unparse(node)


def signature(name: str, function: ast.FunctionDef, module: str) -> str:
    """A function's signature as a block of code, without `self`."""
    arguments = function.args

    def show(argument: ast.arg, default: ast.expr | None = None) -> str:
        text = ast.unparse(argument)
        return f"{text} = {value_text(default, module)}" if default else text

    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    parts = [part for part in map(show, positional, defaults) if part != "self"]
    if arguments.vararg:
        parts.append(f"*{show(arguments.vararg)}")
    elif arguments.kwonlyargs:
        parts.append("*")
    parts += map(show, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        parts.append(f"**{show(arguments.kwarg)}")
    returns = ast.unparse(function.returns) if function.returns else "None"
    arrow = "" if returns == "None" else f" -> {returns}"
    text = f"{name}({', '.join(parts)}){arrow}"
    if len(text) > LINE_LENGTH:
        text = f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + f"){arrow}"
    return f"```py\n{text}\n```"  # not `python`, which marks the examples that tests run


def decorators_of(statement: ast.stmt) -> set[str]:
    """The decorators of a function, as they are written."""
    return {ast.unparse(one) for one in getattr(statement, "decorator_list", ())}


def members_of(kind: type) -> Iterator[ast.AnnAssign | ast.FunctionDef]:
    """The fields, properties and methods for users that a class itself defines."""
    left_out = LEFT_OUT.get(kind.__name__, "").split()
    for member in definition_of(kind).body:
        name = name_of(member)
        if name in left_out or (name.startswith("_") and name not in ("__init__", "__call__")):
            continue
        if isinstance(member, ast.AnnAssign) and "ClassVar" not in ast.unparse(member.annotation):
            yield member
        # Users get instances from functions such as `load`, so class methods are left out.
        if isinstance(member, ast.FunctionDef) and "classmethod" not in decorators_of(member):
            yield member


def is_method(member: ast.stmt) -> bool:
    """Whether a member of a class is called, unlike a field or a property."""
    is_property = decorators_of(member) & {"property", "cached_property"}
    return isinstance(member, ast.FunctionDef) and not is_property


def field_row(member: ast.AnnAssign | ast.FunctionDef, module: str) -> list[str]:
    """A field's or a property's name, type and meaning."""
    if isinstance(member, ast.FunctionDef):
        meaning = " ".join((ast.get_docstring(member) or "").split())
        return [f"`{member.name}`", f"`{ast.unparse(member.returns)}`", meaning]
    kind = ast.unparse(member.annotation)
    if member.value and not isinstance(member.value, ast.Call):
        kind += f" = {value_text(member.value, module)}"
    return [f"`{name_of(member)}`", f"`{kind}`", source_of(module).comment(member)]


class PythonPage:
    """Collects the paragraphs of python.md, and describes nothing twice."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        # Each function, method and constructor on the page: its definition and its description.
        self.functions: dict[str, tuple[ast.FunctionDef, str]] = {}
        self._headings: dict[type, str] = {}  # under which each class's own members stand
        self._waiting: list[type] = []  # classes to describe after the current function or class
        exports = {module: self._exports(module) for module in MODULES}
        self._exported = [thing for names in exports.values() for thing in names.values()]
        for module, names in exports.items():
            self._add_module(module, names)

    @staticmethod
    def _exports(module: str) -> dict[str, Any]:
        """The module's names for users, with functions before classes."""
        imported = importlib.import_module(module)
        things = {name: getattr(imported, name) for name in MODULES[module] or imported.__all__}
        return dict(sorted(things.items(), key=lambda item: inspect.isclass(item[1])))

    def _add_module(self, module: str, things: dict[str, Any]) -> None:
        introduction = inspect.getdoc(importlib.import_module(module))
        self.parts += [f"## `{module}`", docstring_as_markdown(introduction)]
        constants = {name: thing for name, thing in things.items() if not callable(thing)}
        self.parts.append("\n".join(constant_line(module, *one) for one in constants.items()))
        for name, thing in things.items():
            heading = f"`{module}.{name}`"
            if inspect.isclass(thing):
                self._add_class(heading, thing)
            elif name not in constants:
                self.parts.append(f"### {heading}")
                self._add_function(heading, name, definition_of(thing), thing.__module__)
            while self._waiting:
                kind = self._waiting.pop(0)
                if not any(kind is one for one in [*self._exported, *self._headings]):
                    self._add_class(f"`{kind.__name__}`", kind)

    def _add_function(
        self, heading: str, name: str, function: ast.FunctionDef, module: str, opening: str = ""
    ) -> None:
        """Add a signature and a description. `opening` is put before the function's docstring."""
        own = docstring_as_markdown(ast.get_docstring(function))
        description = f"{opening}\n\n{own}".strip()
        self.parts += [signature(name, function, module), description]
        self.functions[heading] = (function, description)
        self._waiting += classes_in(function.returns, module)

    def _add_class(self, heading: str, kind: type) -> None:
        """Add a class, with what it inherits from our classes that are not on the page yet."""
        owners = [one for one in kind.__mro__ if is_our_class(one)]
        new_owners = [one for one in owners if one not in self._headings or one is kind]
        members = [(one, owner.__module__) for owner in new_owners for one in members_of(owner)]
        methods = [(one, module) for one, module in members if is_method(one)]
        description = docstring_as_markdown(ast.get_docstring(definition_of(kind)))
        self.parts.append(f"### {heading}")
        if constructor := next((pair for pair in methods if pair[0].name == "__init__"), None):
            methods.remove(constructor)
            self._add_function(heading, kind.__name__, *constructor, opening=description)
        else:
            self.parts.append(description)
        self._add_fields([pair for pair in members if not is_method(pair[0])], description)
        for owner in owners:
            names = [name_of(one) for one in members_of(owner)]
            unlisted = [name for name in names if name not in listed_names(description)]
            if owner not in new_owners and unlisted:
                self.parts.append(f"As in {link(self._headings[owner])}: {as_code(unlisted)}.")
        self._headings |= dict.fromkeys(new_owners, heading)
        for method, module in methods:
            method_heading = f"`{kind.__name__}.{method.name}`"
            self.parts.append(f"#### {method_heading}")
            self._add_function(method_heading, method.name, method, module)

    def _add_fields(self, fields: list[tuple[Any, str]], description: str) -> None:
        """Add a table of the fields and properties that a class's docstring does not list."""
        rows = [
            field_row(field, module)
            for field, module in fields
            if name_of(field) not in listed_names(description)
        ]
        if rows:
            self.parts.append(table(["Field", "Type", "Meaning"], rows))
        for field, module in fields:
            held = classes_in(getattr(field, "annotation", None), module)
            self._waiting += [one for one in held if one.__name__ in FIELD_CLASSES]


def constant_line(module: str, name: str, value: Any) -> str:
    """A list item with a number's comment, or with a dictionary's keys."""
    if isinstance(value, dict):
        return f"- `{name}` has the keys {as_code(value)}."
    source = source_of(module)
    comment = source.comment(next(one for one in source.body if name_of(one) == name))
    return f"- `{name}`: {comment}" if comment else f"- `{name}`"


def listed_names(description: str) -> list[str]:
    """The names that the list items of a description explain, such as those under `Args:`."""
    openings = re.findall(r"^- (`.*?`): ", description, re.M)
    return re.findall(r"\w+", " ".join(openings))


def python_page() -> str:
    """The text of python.md."""
    contents = "\n".join(f"- {link(f'`{module}`')}" for module in MODULES)
    return page("Python", [PYTHON_OPENING, contents, *PythonPage().parts])
