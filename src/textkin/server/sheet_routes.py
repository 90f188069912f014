"""What the page calls about the user's spreadsheets. These routes serve the page alone and may change.

Each request carries all the user's choices and decisions, so the server may forget anything at any time.
"""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import numpy as np
from fastapi import APIRouter, Request
from pydantic import Field, Strict
from starlette.responses import Response

import textkin
from textkin.files.read import parse_table
from textkin.files.streams import format_suffix, unpack
from textkin.files.table import ReadOptions, Table
from textkin.files.write import write_table
from textkin.jobs.decisions import decisions_table, read_decisions
from textkin.jobs.inputs import InputTable, LinkOptions, choose_sides, plain_sides
from textkin.jobs.merge import MergePlan, plan_merge
from textkin.jobs.review import clean_table, unique_rows
from textkin.jobs.rows import Rows
from textkin.methods.base import Method
from textkin.records.values import Kind
from textkin.server import routing as shared
from textkin.server import sizes, workbench
from textkin.server.intent_routes import list_predictions
from textkin.server.replies import Refusal, json_reply
from textkin.server.routing import Body, new_router
from textkin.server.service import Service
from textkin.server.sheets import Held, Latest, Sheet
from textkin.server.watched import WatchedWork
from textkin.server.workbench import Search
from textkin.support.errors import TextkinError, coded
from textkin.support.notices import collected, warn
from textkin.training.intents import learn_examples

_MOST_SHEETS, _MOST_SEARCHES = 12, 4
_Place = Annotated[int, Field(ge=0, lt=2**31)]
_Query = Annotated[str, Field(max_length=200)]


class _Options(Body):
    """Arguments of `dedupe` and `match`."""

    on: list[str] | None = None
    id: str | None = None
    block_on: list[str] = Field(default=[])
    types: dict[str, Kind] = Field(default={})
    strict: bool = False
    right_on: list[str] | None = None
    right_id: str | None = None
    right_block_on: list[str] = Field(default=[])
    one_to_one: bool = False


class _Setup(Body):
    """All that a search depends on. One sheet is a dedupe, and two are a match."""

    sheets: Annotated[list[str], Field(min_length=1, max_length=2)]
    options: _Options = _Options()
    method: shared.MethodName = None


class _Work(_Setup):
    """Rows are given by their places, from 0."""

    threshold: shared.Threshold = None
    decisions: list[Annotated[tuple[_Place, _Place, bool], Strict(False)]] = Field(default=[])
    previous: str | None = None
    rules: dict[str, str] = Field(default={})
    choices: list[Annotated[tuple[_Place, str], Strict(False)]] = Field(default=[])


class _ReviewRequest(_Work):
    skipped: Annotated[list[list[_Place]], Field(max_length=200)] = Field(default=[])
    query: _Query = ""
    page: _Place = 0
    list: workbench.ListName = "questions"


class _DownloadRequest(_Work):
    what: Literal["clean", "groups", "unique", "matches", "decisions"]
    format: Literal["csv", "xlsx"]


class _DecisionsRequest(_Setup):
    file: str


class _FindRequest(Body):
    sheet: str
    id: str
    query: _Query


class _ClassifyRequest(Body):
    sheet: str
    text: str


class Desk:
    """The files that the page has sent, and the searches made of them."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.sheets, self._searches = Held[Sheet](_MOST_SHEETS), Held[Latest[Search]](_MOST_SEARCHES)

    def forget_idle(self) -> None:
        self.sheets.forget_idle()
        self._searches.forget_idle()

    def sheet(self, key: str) -> Sheet:
        return self.sheets.get(key, _refuse_forgotten)

    def tables(self, setup: _Setup) -> list[Table]:
        return [self.sheet(key).table for key in setup.sheets]

    def method(self, setup: _Setup) -> Method[Any]:
        """The method, once it is known that the columns are not too many for it."""
        method = self._service.methods.pick(setup.method, _name_job(setup))[1]
        if method.reads_records:
            for table in self.tables(setup):
                sizes.check_fields((), setup.options.on or table.columns)
        return method

    @contextmanager
    def decide(self, work: _Work) -> Iterator[tuple[Search, Any]]:
        """The job's result for these choices. It is searched for only if the set-up has changed."""
        tables, method, job = self.tables(work), self.method(work), _name_job(work)
        previous = None if work.previous is None else self.sheet(work.previous)
        sizes.check_decisions(self._service.limits, len(work.decisions) + len(work.choices))
        of_match = {"right_on", "right_id", "right_block_on", "one_to_one"}
        options = work.options.model_dump(exclude=of_match if job == "dedupe" else None)
        search = self._searches.get(tuple(work.sheets), Latest).get(
            (options, method), lambda: Search.of(getattr(textkin, job)(*tables, method=method, **options))
        )

        def decide() -> Any:
            decisions = _name_decisions(work, search.sides) or None
            return search.review.decide(
                work.threshold, decisions, None if previous is None else previous.table
            )

        with search.lock:
            yield search, search.decided.get((work.threshold, work.decisions, previous), decide)


def _refuse_forgotten() -> NoReturn:
    raise Refusal(404, coded("forgotten file", "The server no longer holds this file. Send it again."))


def _name_job(setup: _Setup) -> str:
    return "match" if setup.sheets[1:] else "dedupe"


def _id_of(side: InputTable, row: int) -> str:
    if row >= len(side):
        raise TextkinError(f"{side.table.source} has no row at place {row:,}.")
    return side.ids[row]


def _name_decisions(work: _Work, sides: tuple[InputTable, InputTable]) -> list[tuple[str, str, bool]]:
    return [(_id_of(sides[0], a), _id_of(sides[1], b), is_same) for a, b, is_same in work.decisions]


def _name_choices(work: _Work, side: InputTable) -> list[tuple[str, str]]:
    return [(_id_of(side, row), column) for row, column in work.choices]


def _rules_for(work: _Work, side: InputTable) -> dict[str, str]:
    """A column may have had a rule before it was chosen to give the ids."""
    return {column: rule for column, rule in work.rules.items() if column != side.id_column}


def _plan_preview(work: _Work, side: InputTable) -> MergePlan:
    """A wrong rule stops only the download, since it is mended in the table that is shown."""
    choices = _name_choices(work, side)
    try:
        return plan_merge(Rows(side), _rules_for(work, side), choices)
    except TextkinError as error:
        warn(error.args[0])
        return plan_merge(Rows(side), None, choices)


def _write_download(work: _DownloadRequest, search: Search, result: Any, path: Path) -> None:
    side = search.sides[0]
    if work.what == "decisions":
        write_table(decisions_table(_name_decisions(work, search.sides)), path)
        return
    if (work.what == "matches") != (_name_job(work) == "match"):
        raise TextkinError(f"A {_name_job(work)} has no download called {work.what!r}.")
    if work.what == "clean":
        result = clean_table(result, _rules_for(work, side), _name_choices(work, side))
    elif work.what == "unique":
        result = unique_rows(result)
    result.write(path)


def sheet_routes(service: Service, desk: Desk) -> APIRouter:
    router, watched = new_router(), WatchedWork(service)

    @router.get("/progress/{task}")
    async def progress(task: str) -> Response:
        return json_reply(watched.progress(task))

    @router.post("/sheets")
    async def upload(
        request: Request,
        name: str,
        sheet: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        quotes: bool | None = None,
    ) -> Response:
        data, options = await request.body(), ReadOptions(encoding, delimiter, sheet, header, quotes)

        def work() -> dict[str, Any]:
            table = parse_table(unpack(data, name), format_suffix(name), name, options)
            sizes.check_sheet(service.limits, len(table))
            for cells in table.columns.values():
                sizes.check_texts(service.limits, cells)
            key = secrets.token_urlsafe(16)
            return {"key": key} | desk.sheets.get(key, lambda: Sheet(table)).describe()

        return await watched.reply(request, work)

    @router.post("/sheets/fields")
    async def fields(request: Request, setup: _Setup) -> Response:
        """What would be compared, which is known long before the search ends."""

        def work() -> dict[str, Any]:
            options = LinkOptions(**dict(setup.options))
            sides = choose_sides(desk.method(setup), desk.tables(setup), options, are_samples=True)
            found = workbench.list_fields(sides[0], sides[-1])
            return {"fields": [{"columns": a, "right_columns": b, "kind": kind} for a, b, kind in found]}

        return await watched.reply(request, work)

    @router.post("/sheets/review")
    async def review(request: Request, asked: _ReviewRequest) -> Response:
        def work() -> dict[str, Any]:
            with desk.decide(asked) as (search, result):
                if asked.list == "questions":
                    listed = workbench.list_questions(search, result, asked.skipped)
                else:
                    sheet = desk.sheet(asked.sheets[0])
                    plan = _plan_preview(asked, search.sides[0]) if _name_job(asked) == "dedupe" else None
                    listed = workbench.list_rows(
                        search, result, asked.list, sheet, asked.query, asked.page, plan
                    )
            workbench.warn_of_bridges(result)
            return listed | {
                "threshold": result.threshold,
                "is_probability": result.linker.method.reads_records,
                "histogram": search.histogram,
                "counts": workbench.count_rows(result),
            }

        return await watched.reply(request, work)

    @router.post("/sheets/find")
    async def find(request: Request, asked: _FindRequest) -> Response:
        def work() -> dict[str, Any]:
            sheet = desk.sheet(asked.sheet)
            [side] = plain_sides([sheet.table], LinkOptions(id=asked.id))
            rows = np.flatnonzero(sheet.find(asked.query))[: workbench.PAGE_SIZE].tolist()
            return {"items": [workbench.show_row(side, row) for row in rows]}

        return await watched.reply(request, work)

    @router.post("/sheets/classify")
    async def classify(request: Request, asked: _ClassifyRequest) -> Response:
        """As POST /classify, with a model that is trained once on an FAQ sheet."""

        def work() -> dict[str, Any]:
            sheet = desk.sheet(asked.sheet)
            sizes.check_examples(service.limits, len(sheet.table))
            sizes.check_texts(service.limits, [asked.text])
            model = sheet.model.get(None, lambda: learn_examples(sheet.table))
            return {"results": list_predictions(textkin.classify(model, [asked.text]))}

        return await watched.reply(request, work)

    @router.post("/sheets/decisions")
    async def decisions(request: Request, asked: _DecisionsRequest) -> Response:
        """Read a file of decisions, and give their rows."""

        def work() -> dict[str, Any]:
            tables = list(map(Rows, plain_sides(desk.tables(asked), LinkOptions(**dict(asked.options)))))
            decided = read_decisions(desk.sheet(asked.file).table).resolve(tables, asked.options.one_to_one)
            return {"decisions": list(zip(*(column.tolist() for column in decided or ()), strict=True))}

        return await watched.reply(request, work)

    @router.post("/sheets/download")
    async def download(request: Request, asked: _DownloadRequest) -> Response:
        def work() -> Response:
            with (
                desk.decide(asked) as decided,
                tempfile.TemporaryDirectory() as folder,
                collected() as notices,
            ):
                path = Path(folder, f"result.{asked.format}")
                _write_download(asked, *decided, path)
                is_escaped = asked.format == "csv" and notices.warnings
                headers = {"Textkin-Escaped": "true"} if is_escaped else {}
                return Response(path.read_bytes(), 200, headers, "application/octet-stream")

        return await watched.reply(request, work)

    return router
