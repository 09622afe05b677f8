"""Calls to the endpoint. Each one is bounded in time, and fails only with ModelError."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import aiohttp
import httpx2
import openai

from bot import network
from bot.llm.account import Account
from bot.llm.answer import Answer, Json
from bot.llm.errors import ModelError, cause_of
from bot.llm.quirks import Quirks, adapt, diagnose
from bot.settings import OPENAI, Settings
from bot.text.terms import tokens

LONGEST_ANSWER = 100_000  # characters, reasoning included; stops a model that loops
IMAGE_TOKENS = 1000
CONNECTIONS = 1000
BACKGROUND_PATIENCE = 3  # times OPENAI_TIMEOUT
QUERY_PATIENCE = 1.0  # seconds

# A refusal of this recording, not of transcription.
BAD_AUDIO = re.compile(r"too short|file format|corrupt|could not be decoded", re.IGNORECASE)
# The SDK lets some of its transports' errors through. It has no time limit of its own to exceed.
NO_CONNECTION = (openai.APIConnectionError, httpx2.TransportError, aiohttp.ClientError)
UNFINISHED = (None, "error", "insufficient_system_resource")


class Model:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        url = settings.openai_base_url or OPENAI
        direct = network.is_direct(url, settings.openai_proxy)
        client = openai.DefaultAioHttpClient if direct else openai.DefaultAsyncHttpxClient
        limits = httpx2.Limits(max_connections=CONNECTIONS, keepalive_expiry=network.KEEP_ALIVE)
        with network.proxy_errors("OPENAI_PROXY"):
            http = client(proxy=settings.openai_proxy, limits=limits)
        self._client = openai.AsyncOpenAI(
            api_key=settings.openai_api_key or "none",  # local servers want none; the SDK does
            base_url=url,
            timeout=None,
            http_client=http,
        )
        self._impatient = self._client.with_options(max_retries=0)
        self._quirks: defaultdict[str, Quirks] = defaultdict(Quirks)

    async def aclose(self) -> None:
        await self._client.close()

    @asynccontextmanager
    async def _bounded(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        try:
            async with asyncio.timeout(seconds) as deadline:
                yield deadline
        except TimeoutError:
            raise ModelError("timeout") from None
        except NO_CONNECTION:
            raise ModelError("unreachable") from None
        except openai.APIStatusError as error:
            raise ModelError(cause_of(error.status_code, _wording(error))) from None
        except openai.APIError as error:  # inside a 200, mid-stream
            status = int(str(error.code)) if str(error.code).isdecimal() else None
            raise ModelError(cause_of(status, _wording(error))) from None
        except (ValueError, TypeError, AttributeError, LookupError):
            raise ModelError("broken") from None  # not the protocol at all

    async def _open(self, body: Json, answer: Answer) -> "openai.AsyncStream[object]":
        """Start a stream, adapting the request until the model accepts it."""
        quirks = self._quirks[body["model"]]
        remedies, lasting = quirks.known(), set[str]()
        while True:
            sent = adapt(body, remedies)
            try:
                # The SDK's typed call costs milliseconds per message and per chunk.
                stream = await self._client.post(
                    f"{self._client.base_url}chat/completions",
                    content=json.dumps(sent).encode(),
                    options={"headers": {"Content-Type": "application/json"}},
                    cast_to=object,
                    stream=True,
                    stream_cls=openai.AsyncStream[object],
                )
            except openai.APIStatusError as error:
                more, lasts = diagnose(sent, error.status_code, _wording(error), remedies)
                if not more:
                    raise
                remedies |= more
                lasting |= more if lasts else set()
            else:
                quirks.remedies |= lasting
                answer.tools_refused = "tools" in remedies
                return stream

    async def _complete(
        self, account: Account | None, fields: Json, answer: Answer, patience: float
    ) -> Answer:
        """Always streamed: some models refuse anything else, and silence can be timed."""
        if account and fields["messages"][-1]["role"] != "tool":  # a begun answer may finish
            account.check()
        usual = {"stream": True, "stream_options": {"include_usage": True}, "store": False}
        body = usual | self.settings.openai_extra_body | fields
        try:
            async with (
                self._bounded(patience) as deadline,
                await self._open(body, answer) as stream,
            ):
                async for chunk in stream:
                    deadline.reschedule(asyncio.get_running_loop().time() + patience)
                    answer.add(cast(Json, chunk))
                    if len(answer.content) + len(answer.reasoning) > LONGEST_ANSWER:
                        answer.finish = "length"
                        break
        except ModelError as error:
            if answer.content and error.cause == "unreachable":
                raise ModelError("broken") from None
            raise
        finally:  # a stopped or broken answer was paid for too
            if account and (answer.finish or answer.content or answer.reasoning):
                await account.spend(answer.tokens or _estimate(fields["messages"], answer))
        if answer.finish in UNFINISHED:
            raise ModelError("broken")
        if answer.finish == "content_filter" and not answer.text:
            raise ModelError("refused")
        return answer

    async def chat(
        self,
        account: Account | None,
        messages: Sequence[Json],
        tools: Sequence[Json] = (),
        watch: Callable[[Answer], None] | None = None,
    ) -> Answer:
        """`watch` is handed the answer before it starts to fill."""
        answer = Answer()
        if watch:
            watch(answer)
        fields = {"model": self.settings.openai_model, "messages": messages, "tools": tools or None}
        return await self._complete(account, fields, answer, self.settings.openai_timeout)

    async def ask_json(self, account: Account | None, instructions: str, data: Json) -> Json:
        """Background work. The data goes as JSON, so no text in it can pass for instructions."""
        fields = {
            "model": self.settings.extraction_model or self.settings.openai_model,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
            ],
            "response_format": {"type": "json_object"},
        }
        patience = self.settings.openai_timeout * BACKGROUND_PATIENCE
        return (await self._complete(account, fields, Answer(), patience)).as_json()

    async def transcribe(self, account: Account, name: str, audio: bytes, seconds: int) -> str:
        account.check()
        try:
            async with self._bounded(self.settings.openai_timeout * BACKGROUND_PATIENCE):
                text = Answer(content=await self._hear(name, audio)).text
        except ModelError as error:
            if error.cause in ("model", "refused"):
                raise ModelError("no_transcription") from None
            raise
        await account.spend(10 * seconds + tokens(text))  # audio is billed at about that rate
        return text

    async def _hear(self, name: str, audio: bytes) -> str:
        try:
            result = await self._client.audio.transcriptions.create(
                model=self.settings.transcription_model, file=(name, audio)
            )
        except openai.BadRequestError as error:
            if BAD_AUDIO.search(_wording(error)):
                return ""
            raise
        return result.text

    async def embed_query(self, account: Account | None, text: str) -> list[float] | None:
        """None if the endpoint is slow or down: words alone will then do."""
        with suppress(ModelError):
            if self.settings.embedding_model and text.strip():
                return (await self.embed(account, [text[:2000]], QUERY_PATIENCE))[0]
        return None

    async def embed(
        self, account: Account | None, texts: list[str], patience: float
    ) -> list[list[float]]:
        if account:
            account.check()
        async with self._bounded(patience):
            result = await self._impatient.embeddings.create(
                model=self.settings.embedding_model or "", input=texts, encoding_format="float"
            )
            vectors = [[float(x) for x in item.embedding] for item in result.data]
        if len(vectors) != len(texts) or not all(vectors):
            raise ModelError("malformed")
        if account:
            await account.spend(sum(map(tokens, texts)))
        return vectors

    async def models(self) -> list[str]:
        """Costs no tokens, but not every endpoint offers it."""
        async with self._bounded(3):
            page = await self._impatient.models.list()
            return [model.id for model in page.data]

    async def check(self) -> None:
        """Prove the endpoint, the key and the model's name with one tiny request."""
        await self.chat(None, [{"role": "user", "content": "Reply with one word: ok"}])


def _wording(error: openai.APIError) -> str:
    return f"{error.message} {error.body}"


def _estimate(messages: Sequence[dict[str, Any]], answer: Answer) -> int:
    total = tokens(answer.content + answer.reasoning)
    for content in (message["content"] for message in messages):
        total += tokens(content) if isinstance(content, str) else IMAGE_TOKENS * len(content)
    return total
