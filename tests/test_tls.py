"""Telegram and hosted models are reached over HTTPS."""

import ssl

import pytest
import trustme

from tests.rig import Bot, Model, Telegram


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
