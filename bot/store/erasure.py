"""Making deleted text leave the disk.

Deleting rows is not enough: page splits leave stale copies, and FTS5 keeps terms in its own
b-tree. So an erasure rebuilds the index, rewrites the file and drops its backups. The debt is
committed with the deletion, and whoever opens the file next pays it if this process cannot.
"""

from collections.abc import Iterable, Sequence

import apsw

from bot.store import backups, index, messages
from bot.store.db import Database, id_list

# State that says nothing about the user and that other processes rely on only growing.
COUNTERS = ("generation", "revision", "erasures")
# A debt is the time from which backups must go. Any small number is before them all; 0 is no debt.
ALWAYS = 1


def owe(db: Database, since: float = ALWAYS) -> None:
    """Call last in the transaction that deletes the text. No backup from before `since` has it."""
    index.purge(db)
    db.execute("DELETE FROM offers WHERE action = 'forget_words'")
    for counter in COUNTERS:
        db.advance(counter)
    db.set("erasure_owed", max(ALWAYS, min(since, db.get("erasure_owed", since))))
    db.cache.clear()


def finish(db: Database) -> None:
    """Call outside any transaction, and before telling anyone that it is done."""
    if not db.get("erasure_owed"):
        return
    with db.alone():
        if since := db.get("erasure_owed"):  # unless another process has just done it
            backups.purge(db.path, since)  # first, as the rewrite may need their space
            _rewrite(db)
            db.set("erasure_owed", None)


def _rewrite(db: Database) -> None:
    """VACUUM holds its copy in memory, or unencrypted outside DATA_DIR, so it is second choice."""
    clean = db.path.with_suffix(".clean")
    try:
        backups.copy(db, clean)
        db.overwrite_from(clean)
    except apsw.FullError:
        clean.unlink(missing_ok=True)
        db.execute("VACUUM")  # needs half the disk space
    finally:
        clean.unlink(missing_ok=True)


def bar(db: Database, keys: Iterable[str]) -> None:
    """Keep these from ever being imported again."""
    db.execute("INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", (id_list(keys),))


def bar_messages(db: Database, ids: Iterable[int]) -> None:
    sql = "SELECT key FROM messages WHERE id IN (SELECT value FROM json_each(?))"
    db.execute(f"INSERT OR IGNORE INTO erased {sql}", (id_list(ids),))


def everything(db: Database, spare: Sequence[int]) -> None:
    """Empty the chat, but for the messages that came after the request.

    The file is emptied and not unlinked, because another process may have it open, and because
    its counters keep ids from being reused.
    """
    later = messages.get(db, spare)
    index.clear(db)
    for table in ("sources", "unread", "recalls", "reminders", "memories", "erased", "offers"):
        db.execute(f"DELETE FROM {table}")
    db.execute(
        "DELETE FROM messages WHERE id NOT IN (SELECT value FROM json_each(?))", (id_list(spare),)
    )
    db.execute("DELETE FROM outbox")
    db.set("instructions", None)
    for message in later:
        index.add_message(db, message)
    owe(db)
