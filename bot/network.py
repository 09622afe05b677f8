"""What the connections to Telegram and to the model have in common.

Both libraries use httpx unless told otherwise. aiohttp takes about half the CPU time for a
request, but knows neither SOCKS nor ALL_PROXY, so it is used only where there is no proxy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.request import getproxies

from bot.errors import Problem

KEEP_ALIVE = 30  # seconds; a conversation's next message then needs no new TLS handshake


def is_direct(proxy: str | None) -> bool:
    return not proxy and getproxies().keys().isdisjoint(("http", "https", "all"))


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
