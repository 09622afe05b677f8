"""Direct connections to Telegram and the model: HTTPS, logins, and servers that misbehave."""

import asyncio
import ssl
from contextlib import aclosing

import pytest
import trustme
from aiohttp import web
from telegram.error import TimedOut

from bot import settings
from bot.llm import client
from bot.llm.errors import ModelError
from bot.telegram import connection, transport
from tests.rig import Bot, Gate, Model, Telegram
from tests.rig.server import disconnect


@pytest.fixture
def secure(tmp_path):
    """The bot between two HTTPS servers, and the file of the authority that vouches for them."""
    authority, telegram, model = trustme.CA(), Telegram(), Model()
    telegram.tls = model.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(telegram.tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with telegram, model, Bot(tmp_path, telegram, model) as bot:
        yield telegram, model, bot, tmp_path / "authority.pem"


def test_messages_files_and_exports_travel_over_https(secure):
    telegram, _, bot, authority = secure
    bot.start(SSL_CERT_FILE=authority)
    ana = telegram.user(42)
    ana.ask("hello", "Reply 1.")
    ana.send_voice()
    ana.expect("Reply 2.")
    ana.ask("/remember 花生 & a=b+c%20", "花生 & a=b+c%20")
    ana.ask("/export", lambda message: message.document)
    assert bot.stop() == 0
    assert "Warning" not in bot.output


def test_a_certificate_that_nobody_vouches_for_gets_neither_token_nor_key(secure):
    telegram, model, bot, _ = secure
    report = bot.run("doctor").stdout
    assert "Cannot reach Telegram" in report
    assert "could not connect to the model" in report
    assert telegram.calls == model.requests == []


async def check(chosen):
    async with aclosing(client.Model(chosen)) as model:
        await model.check()


def test_a_login_in_the_models_url_is_sent(app, model):
    async def guarded(request):
        logins.append(request.headers["Authorization"])
        return await handle(request)

    model.provider, handle, logins = "ollama", model.handle, []
    model.handle = guarded
    url = model.url.replace("//", "//ana:pw@")
    asyncio.run(check(settings.parse(app.environment(OPENAI_BASE_URL=url))))
    assert logins == ["Basic YW5hOnB3"]


def test_an_answer_that_cannot_be_parsed_does_not_stop_the_start(app, model, ana):
    async def garbled(request):
        return web.Response(status=503, headers={"X-Trace": "x" * 9000})

    model.handle = garbled
    with pytest.raises(ModelError, match="unreachable"):
        asyncio.run(check(settings.parse(app.environment())))
    app.start()
    ana.ask("hello", "could not connect")


def test_an_upload_that_stalls_is_given_up(app, telegram):
    async def deaf(request):
        await gate.hold()
        disconnect(request)

    async def upload():
        async with connection.connect(settings.parse(app.environment())) as bot:
            telegram.handle = deaf
            with pytest.raises(TimedOut):
                await bot.send_document(42, bytes(30 << 20), write_timeout=0.2, read_timeout=600)
            gate.release()
            await asyncio.sleep(0.5)  # the abandoned socket closes once the server hangs up

    gate = Gate()
    asyncio.run(asyncio.wait_for(upload(), 15))


def test_polling_does_not_wait_for_stuck_sends(app, telegram, ana, monkeypatch):
    monkeypatch.setattr(transport, "CONNECTIONS", 1)
    app.start()
    sending = telegram.hold("sendMessage")
    ana.send("one")
    sending.wait()
    ana.send("two")
    telegram.wait_until_confirmed()
    sending.release()
    ana.expect("Reply 2.")
