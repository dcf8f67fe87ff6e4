"""The local model as a Chat Completions endpoint, on loopback only."""

import asyncio
import json
import secrets
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import uvicorn
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from course.errors import CourseError
from course.model.endpoint import extras
from course.model.endpoint.accounts import is_anothers_on_a_hub
from course.model.endpoint.completion import Completion, Json
from course.model.endpoint.request import read_body, read_request
from course.model.errors import RequestError
from course.model.speaker import read_settings

if TYPE_CHECKING:
    from course.model.local import Model

BODY_BYTES = 2**20

_HOST = "127.0.0.1"
_SHARES = 8


def serve(port: int, load_model: Callable[[], "Model"]) -> None:
    """Serves until it is interrupted. Port 0 takes any free port."""
    with _listen(port) as listener:  # The port is taken first: a busy one should not cost a wait for the model.
        model = load_model()
        server = Server(listener, model, key=None)
        print(f"Serving {model.description} at {server.base_url} (Ctrl+C stops it)", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def serve_in_background(model: "Model", key: str | None) -> "Server":
    server = Server(_listen(0), model, key)
    threading.Thread(target=server.serve_forever, name="endpoint", daemon=True).start()
    return server


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise CourseError(f"Port {port} cannot be used ({error}). Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    def __init__(self, listener: socket.socket, model: "Model", key: str | None) -> None:
        self.base_url = f"http://{_HOST}:{listener.getsockname()[1]}/v1"
        self._listener = listener
        # It is silent, as a notebook would show each line under whichever cell is running. It keeps a connection
        # for longer than clients do, so that none is closed just as a request sets out.
        config = uvicorn.Config(
            _Endpoint(model, key),
            lifespan="off",
            log_config=None,
            log_level="critical",
            timeout_keep_alive=120,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)

    def serve_forever(self) -> None:
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        """Returns at once, since the garbage collector may call it on any thread, this server's own included."""
        self._uvicorn.should_exit = True


class _Endpoint:
    def __init__(self, model: "Model", key: str | None) -> None:
        self._model, self._key = model, key
        self._in_line, self._free_shares = asyncio.Lock(), asyncio.Semaphore(_SHARES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_caller(request)
            answer = await self._answer(request)
            response = answer if isinstance(answer, Response) else _json_response(HTTPStatus.OK, answer)
        except Exception as error:
            response = _json_response(*_failure(error))
        await response(scope, receive, send)

    def _check_caller(self, request: Request) -> None:
        """Any page may post to loopback, but the browser adds its Origin; one that rebinds its name keeps its Host."""
        host = request.headers.get("Host", "").partition(":")[0].lower()
        if "Origin" in request.headers or host not in (_HOST, "localhost"):
            raise RequestError(f"Only programs that call {_HOST} are answered.", status=HTTPStatus.FORBIDDEN)
        if not self._key and is_anothers_on_a_hub(request.scope["client"], request.scope["server"]):
            raise RequestError("This endpoint answers only the account that started it.", status=HTTPStatus.FORBIDDEN)
        given = request.headers.get("Authorization", "").encode()
        if self._key and not secrets.compare_digest(given, f"Bearer {self._key}".encode()):
            message = "This endpoint belongs to one kernel, and needs the key in its llm.client.api_key."
            raise RequestError(message, status=HTTPStatus.UNAUTHORIZED)

    async def _answer(self, request: Request) -> Json | Response:
        model, body = self._model, await _body(request)
        card = {"id": model.name, "object": "model", "created": 0, "owned_by": "local"}
        card[extras.CARD_FIELD] = extras.VERSION
        route = request.method, request.scope["path"].rstrip("/")
        if route == ("POST", "/v1/chat/completions"):
            asked = read_request(body)
            completion = await run_in_threadpool(Completion, model, asked)
            chunks = self._in_turn(request, completion.most_tokens, completion.chunks())
            return _stream(chunks) if asked.stream else completion.whole([chunk async for chunk in chunks])
        if route == ("POST", f"/v1{extras.STREAM}"):
            text = read_body(body, extras.StreamRequest)
            settings = read_settings(text.options)
            generation = await run_in_threadpool(model.generation, text.prompt, settings, model.grammar(settings))
            return _stream(self._in_turn(request, generation.limit, ({"text": it} if it else {} for it in generation)))
        if route == ("POST", f"/v1{extras.LABEL_SCORES}"):
            return {"scores": await _weigh(model.label_scores, body)}
        if route == ("POST", f"/v1{extras.CHOOSE}"):
            return {"choice": await _weigh(model.choose, body)}
        if route == ("GET", "/v1/models"):
            return {"object": "list", "data": [card]}
        if route == ("GET", f"/v1/models/{model.name}"):
            return card
        message = f"There is no {' '.join(route)}. This server has POST /v1/chat/completions and GET /v1/models."
        raise RequestError(message, status=HTTPStatus.NOT_FOUND)

    async def _in_turn(self, request: Request, tokens: int, events: Iterator[Json]) -> AsyncIterator[Json]:
        """Replies share passes, but wait for their share of the cache: or each would push out the others' tokens."""
        held = 0
        try:
            async with self._in_line:
                while held < _SHARES and held * self._model.room < tokens * _SHARES:
                    await self._free_shares.acquire()
                    held += 1
            async for event in iterate_in_threadpool(events):
                if await request.is_disconnected():  # An interrupted cell closes its connection.
                    return
                if event:
                    yield event
        finally:
            for _ in range(held):
                self._free_shares.release()


async def _body(request: Request) -> bytes:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > BODY_BYTES:
            message = f"A request may have at most {BODY_BYTES:,} bytes."
            raise RequestError(message, status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    return body


async def _weigh(weigh: Callable[..., Any], body: bytes) -> Any:
    asked = read_body(body, extras.LabelsRequest)
    return await run_in_threadpool(weigh, asked.prompt, asked.labels, asked.prefill)


def _stream(events: AsyncIterator[Json]) -> Response:
    async def lines() -> AsyncIterator[str]:
        try:
            async for event in events:
                yield f"data: {json.dumps(event)}\n\n"
            yield "data: [DONE]\n\n"
        except Exception as error:
            yield f"data: {json.dumps(_failure(error)[1])}\n\n"

    return StreamingResponse(lines(), media_type="text/event-stream", headers={"Cache-Control": "no-cache"})


def _failure(error: Exception) -> tuple[HTTPStatus, Json]:
    if isinstance(error, RequestError):
        fields = {"message": str(error), "type": "invalid_request_error", "param": error.param, "code": error.code}
        return error.status, {"error": fields}
    message = f"The model failed: {type(error).__name__}: {error}"
    fields = {"message": message, "type": "server_error", "param": None, "code": None}
    return HTTPStatus.INTERNAL_SERVER_ERROR, {"error": fields}


def _json_response(status: HTTPStatus, value: Json) -> Response:
    # Starlette's own would fail on half of a surrogate pair, which an error may quote.
    return Response(json.dumps(value), status, media_type="application/json")
