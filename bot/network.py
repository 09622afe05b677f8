"""What the connections to Telegram and to the model have in common.

Both libraries use httpx unless told otherwise. aiohttp takes less CPU time, but knows neither
SOCKS nor ALL_PROXY, and treats a login in a URL differently. So it is used only where there is no
proxy and no login.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies

from bot.errors import Problem

KEEP_ALIVE = 30  # seconds; a conversation's next message then needs no new TLS handshake


def is_direct(url: str, proxy: str | None) -> bool:
    proxied = proxy or not getproxies().keys().isdisjoint(("http", "https", "all"))
    return not proxied and urlsplit(url).username is None


@contextmanager
def proxy_errors(setting: str) -> Iterator[None]:
    """The setting itself was checked when it was read."""
    try:
        yield
    except ValueError:
        raise Problem(
            "A proxy in the environment (ALL_PROXY, HTTPS_PROXY or HTTP_PROXY) is not an http:// "
            f"or socks5:// URL. Correct it, or set {setting}."
        ) from None
