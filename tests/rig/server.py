"""An HTTP server on a background thread, and ways for a test to wait for it."""

import asyncio
import threading
import traceback
from concurrent.futures import Future
from urllib.parse import urlsplit

from aiohttp import web

TIMEOUT = 15


def is_loopback(url):
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def disconnect(request):
    """Close the connection without finishing the response."""
    if request.transport:
        request.transport.close()
    raise asyncio.CancelledError


class Gate:
    """Holds a server at some point until the test releases it."""

    def __init__(self):
        self._reached = threading.Event()
        self._released = Future()
        # A running future cannot be cancelled by a client that gives up.
        self._released.set_running_or_notify_cancel()

    def wait(self, timeout=TIMEOUT):
        """Block until a request is being held."""
        assert self._reached.wait(timeout), f"Nothing reached the gate in {timeout} s"

    def release(self):
        if not self._released.done():
            self._released.set_result(None)

    async def hold(self):
        self._reached.set()
        await asyncio.wrap_future(self._released)


class Server:
    """Serves `handle` on a free loopback port for the length of a `with` block.

    `changed` guards all state that the test's thread and the server's thread share.
    """

    def __init__(self):
        self.changed = threading.Condition()
        self.problems = []
        self.reporters = []
        self.tls = None  # an SSLContext, if it is set before the server starts

    def __enter__(self):
        ready = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        self.root = f"{'https' if self.tls else 'http'}://127.0.0.1:{ready.result(TIMEOUT)}"
        return self

    def __exit__(self, *exception):
        self.loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(TIMEOUT)

    def wait_until(self, condition, what="a condition", timeout=TIMEOUT, show=str):
        """Return the first true value of `condition`, which is tried whenever a call arrives."""
        __tracebackhide__ = True
        with self.changed:
            if result := self.changed.wait_for(condition, timeout):
                return result
            notes = [show(), *(f"Problem: {problem}" for problem in self.problems[-10:])]
        notes += [report() for report in self.reporters]
        raise AssertionError("\n".join([f"Waited {timeout} s for {what}", *filter(None, notes)]))

    async def _serve(self, ready):
        self.loop = asyncio.get_running_loop()
        self._stop = asyncio.Event()
        app = web.Application(client_max_size=64 * 2**20)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048, ssl_context=self.tls).start()
        ready.set_result(runner.addresses[0][1])
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, request):
        try:
            return await self.handle(request)
        except ConnectionError:
            disconnect(request)
        except Exception:
            # A broken script would otherwise pass for an ordinary server error.
            self.problems.append(traceback.format_exc())
            return web.Response(status=500)
