"""The HTTP under python-telegram-bot. `bot.network` says why there are two kinds."""

from io import BytesIO

import aiohttp
import httpx
from telegram.error import TimedOut
from telegram.request import BaseRequest, HTTPXRequest, RequestData

from bot import network

CONNECTIONS = 33  # Telegram's thirty messages a second, and the poll
CONNECTING, SILENCE, WHOLE_CALL = 5, 30, 1800  # seconds


def transport(proxy: str | None) -> BaseRequest:
    if network.is_direct(proxy):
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
        silence = read_timeout if isinstance(read_timeout, int | float) else SILENCE
        timeout = aiohttp.ClientTimeout(WHOLE_CALL, sock_connect=CONNECTING, sock_read=silence)
        form = _form(request_data) if request_data else None
        try:
            async with self._session.request(
                method, url, data=form, timeout=timeout, allow_redirects=False
            ) as response:
                return response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None


def _form(data: RequestData) -> aiohttp.FormData:
    form = aiohttp.FormData(data.json_parameters)
    for field, (name, content, kind) in data.multipart_data.items():
        # aiohttp writes a file a piece at a time, and bytes all at once.
        file = BytesIO(content) if isinstance(content, bytes) else content
        form.add_field(field, file, filename=name, content_type=kind)
    return form
