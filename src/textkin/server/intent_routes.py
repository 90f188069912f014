"""POST /classify, /cluster and /eval: what needs, or may use, a model of intents."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import Response

import textkin
from textkin.evaluation.intent_runs import IntentEvalResult
from textkin.methods.base import Method
from textkin.methods.classifier import Decision, Prediction
from textkin.server import sizes
from textkin.server.routing import Body, Columns, MethodName, Reply, Rows, Threshold, example, new_router
from textkin.server.service import Service
from textkin.support.errors import TextkinError
from textkin.training.intents import learn_examples

_Model = Annotated[str | None, Field(description="One of the served models, which GET /info lists.")]
_Examples = Annotated[
    list[dict[str, Any]],
    Field(
        min_length=1, description="Objects with `text`, `label` and any `answer`, or rows of an FAQ sheet."
    ),
]
_EXAMPLES = [
    {"text": "Where is my parcel?", "label": "track", "answer": "Open Orders, and choose Track."},
    {"text": "Has my order been shipped?", "label": "track"},
    {"text": "I forgot my password", "label": "password"},
    {"text": "How do I reset my password?", "label": "password"},
]


class ClassifyRequest(Body):
    model_config = example(query="my parcel is late", examples=_EXAMPLES)

    query: str | None = Field(None, description="One question.")
    data: Rows | None = Field(None, description="In place of `query`: texts, or objects.")
    on: Columns = None
    model: _Model = None
    examples: _Examples | None = Field(
        None, description="In place of `model`: train on these, for this request."
    )
    threshold: Threshold = None
    precision: float | None = Field(
        None, ge=0, le=1, description="The share of answers that should be right."
    )


class ClusterRequest(Body):
    model_config = example(data=[each["text"] for each in _EXAMPLES])

    data: Rows = Field(description="Texts, or objects.")
    on: Columns = None
    model: _Model = None
    method: MethodName = None
    resolution: float = Field(1.0, gt=0, description="Above 1 gives more and smaller clusters.")


class EvalRequest(Body):
    model_config = example(data=_EXAMPLES)

    data: _Examples
    on: Columns = None
    label: str | None = None
    method: _Model = Field(None, description="A served model. Without one, `data` is cross-validated.")
    out_of_scope: str | None = Field(None, description="The label of questions that no intent covers.")
    threshold: Threshold = None


class RunnerUpReply(BaseModel):
    label: str
    probability: float
    example: str
    answer: str | None


class PredictionReply(BaseModel):
    text: str
    predicted: str | None = Field(
        description="The likeliest intent, whatever the decision. Null for a blank."
    )
    probability: float | None
    decision: Decision
    answer: str | None = Field(description="Null unless the decision is `answer` and the intent has one.")
    example: str | None = Field(description="The intent's nearest example.")
    conflict: str = Field(description="Why a likely intent is not answered. Else empty.")
    runners_up: list[RunnerUpReply]


class ClassifyReply(Reply):
    results: list[PredictionReply]
    model: str | None
    threshold: float
    summary: str


class TopicReply(BaseModel):
    cluster: int
    name: str
    size: int
    examples: list[str]
    covered: float | None = Field(description="With a model, the share of its questions that are answered.")
    intent: str | None


class ClusterReply(Reply):
    results: list[dict[str, Any]] = Field(description="The rows that the command of the same name writes.")
    clusters: list[TopicReply]
    summary: str


class EvalReply(Reply):
    results: list[dict[str, Any]] = Field(description="The row that the command of the same name writes.")
    confusions: list[dict[str, Any]]
    suspects: list[dict[str, Any]]
    summary: str


def list_predictions(result: Iterable[Prediction]) -> list[dict[str, Any]]:
    return [
        {field: getattr(row, field) for field in PredictionReply.model_fields}
        | {"runners_up": [each._asdict() for each in row.runners_up]}
        for row in result
    ]


def intent_routes(service: Service) -> APIRouter:
    router, limits, methods = new_router(), service.limits, service.methods

    @router.post("/classify", response_model=ClassifyReply)
    async def classify(body: ClassifyRequest) -> Response:
        """Give each question its intent, and decide whether to answer, to ask back or to refuse."""
        sizes.check_rows(limits, "data", body.data or [body.query])
        sizes.check_rows(limits, "examples", body.examples or [])
        if body.examples and body.model is not None:
            raise TextkinError("`examples` trains a model in place of `model`. Leave out either.")
        name, served = (None, None) if body.examples else methods.pick_model(body.model)

        def work() -> dict[str, Any]:
            model: Method[Any] = served or learn_examples(body.examples or [])
            given = {field: getattr(body, field) for field in ("query", "on", "threshold", "precision")}
            result = textkin.classify(model, body.data, **given)
            rows = list_predictions(result)
            sizes.check_reply(limits, rows)
            return {"results": rows, "model": name, "threshold": result.threshold, "summary": result.summary}

        return await service.reply("texts" if served else "tables", work)

    @router.post("/cluster", response_model=ClusterReply)
    async def cluster(body: ClusterRequest) -> Response:
        """Group questions by topic. With `model`, also tell which topics it does not cover."""
        sizes.check_rows(limits, "data", body.data)
        model = None if body.model is None else methods.pick_model(body.model)[1]
        method = None if body.method is None else methods.pick(body.method, "embed")[1]

        def work() -> dict[str, Any]:
            result = textkin.cluster(
                body.data, on=body.on, model=model, method=method, resolution=body.resolution
            )
            topics = [
                {name: getattr(each, name) for name in TopicReply.model_fields} for each in result.clusters
            ]
            sizes.check_reply(limits, rows := result.to_dicts())
            return {"results": rows, "clusters": topics, "summary": service.public(result.summary)}

        return await service.reply("tables", work)

    @router.post("/eval", response_model=EvalReply)
    async def evaluate(body: EvalRequest) -> Response:
        """Measure a model of intents on labelled questions, or cross-validate them."""
        sizes.check_rows(limits, "data", body.data)
        model = None if body.method is None else methods.pick_model(body.method)[1]

        def work() -> dict[str, Any]:
            given: dict[str, Any] = dict(body) | {"method": model, "task": "intents"}
            result = textkin.evaluate(**given)
            assert isinstance(result, IntentEvalResult)
            return {
                "results": [row | {"method": body.method or row["method"]} for row in result.to_dicts()],
                "confusions": [each._asdict() for each in result.confusions],
                "suspects": [each._asdict() for each in result.suspects],
                "summary": service.public(result.summary),
            }

        return await service.reply("tables", work)

    return router
