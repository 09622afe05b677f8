"""The HTTP under python-telegram-bot. `bot.network` says why there are two kinds."""

import asyncio
from io import BytesIO

import aiohttp
import httpx
from telegram.error import TimedOut
from telegram.request import BaseRequest, HTTPXRequest, RequestData

from bot import network
from bot.settings import Settings

CONNECTIONS = 32
CONNECTING, SILENCE = 5, 30  # seconds


def transport(settings: Settings) -> BaseRequest:
    proxy = settings.telegram_proxy
    if network.is_direct(settings.telegram_api_url, proxy):
        return Direct()
    with network.proxy_errors("TELEGRAM_PROXY"):
        return HTTPXRequest(CONNECTIONS, SILENCE, SILENCE, CONNECTING, None, proxy=proxy)


class Direct(BaseRequest):
    def __init__(self) -> None:
        connector = aiohttp.TCPConnector(
            limit=CONNECTIONS,
            keepalive_timeout=network.KEEP_ALIVE,
            ssl=httpx.create_ssl_context(),  # so that both kinds trust the same certificates
        )
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar()
        )

    @property
    def read_timeout(self) -> float:
        return SILENCE

    async def initialize(self) -> None:
        """It is ready once it is made."""

    async def shutdown(self) -> None:
        await self._session.close()

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: object = None,
        write_timeout: object = None,
        connect_timeout: object = None,
        pool_timeout: object = None,
    ) -> tuple[int, bytes]:
        """The library makes a NetworkError of any other failure."""
        timeout = aiohttp.ClientTimeout(sock_connect=CONNECTING, sock_read=_seconds(read_timeout))
        try:
            async with asyncio.timeout(None) as deadline:
                form = request_data and _form(request_data, deadline, _seconds(write_timeout))
                async with self._session.request(
                    method, url, data=form, timeout=timeout, allow_redirects=False
                ) as response:
                    return response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None


def _seconds(timeout: object) -> float:
    return timeout if isinstance(timeout, int | float) else SILENCE


class _Upload(BytesIO):
    """aiohttp has no time limit for writing, so each piece that it takes sets one."""

    def __init__(self, content: bytes, deadline: asyncio.Timeout, patience: float) -> None:
        super().__init__(content)
        self._deadline, self._patience = deadline, patience

    def read(self, size: int | None = -1, /) -> bytes:
        self._deadline.reschedule(asyncio.get_running_loop().time() + self._patience)
        return super().read(size)

    def getbuffer(self) -> memoryview:
        """aiohttp only measures it, and a writable one would be a second copy of the file."""
        return memoryview(self.getvalue())


def _form(data: RequestData, deadline: asyncio.Timeout, patience: float) -> aiohttp.FormData:
    form = aiohttp.FormData(data.json_parameters)
    for field, (name, content, kind) in data.multipart_data.items():
        assert isinstance(content, bytes)
        upload = _Upload(content, deadline, patience)
        form.add_field(field, upload, filename=name, content_type=kind)
    return form
