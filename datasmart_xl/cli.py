"""The `datasmart-xl` command. Each command imports what it needs, so that all start quickly."""

import gc
import inspect
import io
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from datasmart_xl.cells.values import Cell, CellError, DateSerial
from datasmart_xl.errors import Cancelled, InputError

if TYPE_CHECKING:
    from datasmart_xl.functions.core.parameters import Parameter
    from datasmart_xl.tools.core.declaration import Outcome, Tool

PROGRAM = "datasmart-xl"
FAILED, MISUSED, INTERRUPTED = 1, 2, 130
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
# These tools are commands of their own too.
_SHORTCUTS = {
    "solve": "Solve a sheet's Solver model.",
    "model": "Show, create or change a sheet's Solver model.",
}

Workbook = Annotated[
    Path,
    typer.Argument(
        metavar="WORKBOOK", help="An .xlsx, .xlsm, .csv, .xls, .xlsb or .ods file.", show_default=False
    ),
]
Sheet = Annotated[
    str, typer.Option("--sheet", help="The sheet meant. By default, the active one.", show_default=False)
]
Selection = Annotated[
    str, typer.Option("--select", help="The cells to select first, such as Data!B2.", show_default=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_OUTPUT_HELP = "The workbook to write. It may be the input."


def start() -> None:
    """Install, and open the tour workbook.

    With no spreadsheet on this machine, calculate the tour and print its results.
    """
    from datasmart_xl.setup import commands

    commands.start()


def install(
    text_model: Annotated[
        str | None, typer.Option(help="Another text model: its folder, or its name on huggingface.co.")
    ] = None,
) -> None:
    """Add DataSmart to Excel and LibreOffice Calc, for this user."""
    from datasmart_xl.setup import commands

    commands.install(text_model=text_model)


def uninstall() -> None:
    """Remove DataSmart and all that it keeps on this machine."""
    from datasmart_xl.setup import commands

    commands.uninstall()


def doctor() -> None:
    """Check the installation, and name the fix for any fault."""
    from datasmart_xl.setup import commands

    if not commands.doctor():
        raise typer.Exit(FAILED)


def evaluate(
    formula: Annotated[str, typer.Argument(help="Such as '=LOF(B1:K401,5)'.", show_default=False)],
    book: Annotated[Path | None, typer.Option(help="The workbook that it reads.", show_default=False)] = None,
    sheet: Sheet = "",
    as_json: AsJson = False,
) -> None:
    """Print a formula's result.

    Each row is a line, with tabs between its cells.
    """
    from datasmart_xl.hosts.file.operations import work_out

    result = work_out(formula, book, sheet)
    if as_json:
        print(json.dumps(result.rows))
    if result.error:
        raise InputError(result.error)
    if not as_json:
        print("\n".join("\t".join(_shown(cell, result.date1904) for cell in row) for row in result.rows))


def calc(
    workbook: Workbook,
    output: Annotated[Path, typer.Option("-o", "--output", help=_OUTPUT_HELP, show_default=False)],
) -> None:
    """Calculate DataSmart formulas and all that depends on them."""
    from datasmart_xl.hosts.file import calculate

    for note in calculate(workbook, output).notes:
        print(note, file=sys.stderr)
    print(f"Saved {output}.")


def _shown(cell: Cell, date1904: bool) -> str:
    from datasmart_xl.cells.dates import date_text
    from datasmart_xl.cells.kinds import cell_text

    if isinstance(cell, DateSerial):
        return date_text(cell, date1904)
    if isinstance(cell, float):
        return f"{cell:.6f}".rstrip("0").rstrip(".") if 0.1 <= abs(cell) < 1e15 else f"{cell + 0:.6g}"
    text = cell.value if isinstance(cell, CellError) else cell_text(cell)
    return " ".join(text.replace("\t", " ").splitlines())


def _tool_command(tool: "Tool") -> Callable[..., None]:
    """A command whose flags are the tool's options."""

    def command(**given: Any) -> None:
        options = {each.name: given[each.name] for each in tool.options if given[each.name] not in (None, [])}
        for each in tool.options:
            if each.kind == "ranges" and each.name in options:
                options[each.name] = ",".join(options[each.name])
        _run(tool, options, given)

    taken = {option.name for option in tool.options}
    # Where a tool's own --output is a range, the file has only the short flag.
    output = typer.Option("-o", *{"--output"} - {f"--{name}" for name in taken}, help=_OUTPUT_HELP)
    common: dict[str, tuple[Any, Any]] = {}
    if tool.needs_workbook:
        common = {
            "_workbook": (Workbook, inspect.Parameter.empty),
            "_output": (Annotated[Path | None, output], None),
            "_select": (Selection, ""),
        }
        common |= {} if "sheet" in taken else {"_sheet": (Sheet, "")}
    flags = (
        common | {option.name: (_flag(option), None) for option in tool.options} | {"_json": (AsJson, False)}
    )
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter(name, keyword, annotation=kind, default=default)
        for name, (kind, default) in flags.items()
    ]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {name: kind for name, (kind, _) in flags.items()}
    command.__doc__ = f"{tool.summary}\n\n{tool.notes}".replace("**", "")
    return command


def _flag(option: "Parameter") -> Any:
    """The tool checks the values itself, so that every host words a mistake in the same way."""
    name = option.name.replace("_", "-")
    repeats = option.kind in ("lines", "ranges")
    notes = [
        option.help,
        "Repeat it for more." * repeats,
        option.default_text and f"Default: {option.default_text}.",
    ]
    text = " ".join(filter(None, notes))
    if option.kind == "boolean":
        return Annotated[bool | None, typer.Option(f"--{name}/--no-{name}", help=text, show_default=False)]
    metavar = "|".join(option.choices) or option.kind.removesuffix("s").upper()
    flag = typer.Option(f"--{name}", help=text, metavar=metavar, show_default=False)
    return Annotated[list[str] | None, flag] if repeats else Annotated[str | None, flag]


def _run(tool: "Tool", options: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    from datasmart_xl.functions.core.dispatch import describe
    from datasmart_xl.tools.core.declaration import Outcome

    began = time.perf_counter()
    try:
        outcome = _outcome(tool, options, given)
    except Exception as failure:
        details = {"status": "error", "objective": None, "seconds": time.perf_counter() - began}
        outcome = Outcome(message=describe(failure), details=details, failed=True)
    output = given.get("_output")
    if given["_json"]:
        print(json.dumps({**outcome.details, "message": outcome.message}, default=str))
    if outcome.failed:
        raise InputError(outcome.message)
    if not given["_json"]:
        ending = [outcome.open_path, output and f"Saved {output}."]
        print(
            "\n".join(
                map(str, filter(None, [*outcome.details.get("findings", ()), outcome.message, *ending]))
            )
        )
    if outcome.edits and not output:
        print("Nothing was saved. Add -o and a file name to keep this.", file=sys.stderr)


def _outcome(tool: "Tool", options: Mapping[str, Any], given: Mapping[str, Any]) -> "Outcome":
    from datasmart_xl.hosts.file.operations import run_on_file
    from datasmart_xl.tools.core.running import run

    if not tool.needs_workbook:
        return run(tool, None, options)
    sheet = given.get("_sheet") or options.get("sheet", "")
    return run_on_file(tool, given["_workbook"], given["_output"], given["_select"], sheet, options)


def _application(arguments: Sequence[str]) -> typer.Typer:
    settings: dict[str, Any] = {
        "add_completion": False,
        "rich_markup_mode": None,
        "pretty_exceptions_enable": False,
    }
    app = typer.Typer(
        **settings, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
    )
    app.callback(help="Clustering, prediction, forecasting and optimisation for spreadsheets.")(_before_any)
    for plain in (start, install, uninstall, doctor, calc):
        app.command()(plain)
    app.command("eval")(evaluate)
    tools = typer.Typer(**settings, help="Run a ribbon tool on a workbook.", no_args_is_help=False)
    app.add_typer(tools, name="run")
    for name, summary in _SHORTCUTS.items():
        app.command(name, short_help=summary)(
            _declared_command(name) if arguments[0] == name else lambda: None
        )
    if arguments[0] == "run":
        from datasmart_xl.tools.core.registry import all_tools

        named = [name for name in arguments[1:2] if not name.startswith("-")]
        for name in named or all_tools():
            command = _declared_command(name)
            tools.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
    return app


def _declared_command(name: str) -> Callable[..., None]:
    from datasmart_xl.tools.core.registry import find_tool

    return _tool_command(find_tool(name))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version(PROGRAM))
        raise typer.Exit


def _before_any(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def exit_status(arguments: Sequence[str]) -> int:
    """Runs a command line. A failure is one line on standard error."""
    arguments = list(arguments) or ["--help"]
    try:
        status = _application(arguments)(arguments, prog_name=PROGRAM, standalone_mode=False) or 0
        sys.stdout.flush()
        if status == INTERRUPTED:
            raise KeyboardInterrupt
    except (KeyboardInterrupt, Cancelled, typer.Abort):
        return _fail("Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except SystemExit:
        raise
    except BaseException as failure:
        # A panic in a Rust library is not an Exception.
        if usage := getattr(failure, "format_message", None):
            return _fail(f"{usage()} Add --help to see how it is used.", MISUSED)
        from datasmart_xl.functions.core.dispatch import describe

        return _fail(describe(failure), FAILED)
    return status


def _fail(message: str, status: int) -> int:
    print(" ".join(filter(None, map(str.strip, message.splitlines()))), file=sys.stderr)
    return status


def main() -> NoReturn:
    # A request to end then unwinds as Ctrl+C does, and leaves no half-written file.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage, and at the end there is no need to look for any.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = exit_status(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
