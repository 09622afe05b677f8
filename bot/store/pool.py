"""DATA_DIR: the catalogue, and a bounded pool of open chat files."""

import asyncio
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from bot.clock import Clock
from bot.errors import Problem
from bot.store import backups, encryption, index, recovery
from bot.store.catalogue import Catalogue, User
from bot.store.chat import ChatFile, Held, open_chat
from bot.store.db import migrations
from bot.store.failures import DAMAGE, disk_errors, only_index
from bot.store.workers import Pace, Workers

T = TypeVar("T")
OPEN_FILES = 48
CACHED_FILES = 4  # of those, the ones that keep their page cache

log = logging.getLogger(__name__)


class Store:
    def __init__(self, root: Path, passphrase: str | None, clock: Clock) -> None:
        self.root, self.clock = root, clock
        self._instance = FileLock(root / "bot.lock", mode=0o600, thread_local=False)
        with disk_errors():
            root.mkdir(0o700, parents=True, exist_ok=True)
            (root / "chats").mkdir(0o700, exist_ok=True)
            self.key = encryption.derive_key(root, passphrase) if passphrase else None
            self.catalogue = self._open_catalogue(root / "catalogue.db")
            recovery.adopt_orphans(self.catalogue, self._files(), self.key)
        self._steps = migrations("chat")
        self._idle: dict[int, ChatFile] = {}
        self._lent: set[ChatFile] = set()
        self._idle_lock, self._closing = threading.Lock(), threading.Event()
        self._held: defaultdict[int, Held] = defaultdict(dict)
        self._turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.workers = Workers(self._closing)

    def _open_catalogue(self, path: Path) -> Catalogue:
        """Opening it proves the key, so a chat that then fails to open is really damaged."""
        if not (path.exists() and path.stat().st_size) and (files := self._files()):
            if not any(encryption.opens(file, self.key) for file in files.values()):
                raise Problem(f"{path} is missing, and DATABASE_KEY does not open the chats.")
        if self.key and path.exists() and not encryption.opens(path, self.key):
            if not encryption.opens(path, None):
                raise Problem(f"DATABASE_KEY is not the key that {self.root} was encrypted with.")
            with self.exclusive():
                encryption.encrypt_folder(self.root, self.key)
        try:
            return Catalogue(path, self.key, self.clock())
        except DAMAGE as error:
            if not self.key and (self.root / encryption.SALT).exists():
                raise Problem(f"{self.root} is encrypted. Set DATABASE_KEY.") from error
            raise Problem(
                f"{path} is damaged. Move {path.name}* away, and copy the newest file in "
                f"{backups.folder(path)} to its place if there is one."
            ) from error

    def close(self) -> None:
        """Work that is still going on is rolled back, and done again at the next start."""
        self._closing.set()
        with self._idle_lock:
            for db in self._lent:
                db.connection.interrupt()
        self.workers.close()
        while self._idle:
            self._idle.popitem()[1].close()
        self.catalogue.close()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Held by the one process that polls and runs the schedule."""
        try:
            self._instance.acquire(timeout=1)
        except Timeout:
            raise Problem(
                f"Remembot is already running on DATA_DIR {self.root}. Stop that one first."
            ) from None
        try:
            yield
        finally:
            self._instance.release()

    def bot_is_running(self) -> bool:
        try:
            with self._instance.acquire(blocking=False):
                return False
        except Timeout:
            return True

    def path(self, user_id: int) -> Path:
        return self.root / "chats" / f"{user_id}.db"

    def _listed(self) -> dict[int, os.DirEntry[str]]:
        with os.scandir(self.root / "chats") as entries:
            files = ((entry.name.partition("."), entry) for entry in entries)
            return {
                int(stem): entry
                for (stem, _, suffix), entry in files
                if suffix == "db" and stem.isdecimal()
            }

    def _files(self) -> dict[int, Path]:
        return {user_id: self.path(user_id) for user_id in self._listed()}

    def modified(self) -> dict[int, float]:
        """When each chat's file was last written, by any process."""
        return {user_id: entry.stat().st_mtime for user_id, entry in self._listed().items()}

    def discard(self, user: User) -> None:
        """Remove a user whose content has moved to another."""
        self.catalogue.remove(user)
        with self._idle_lock:
            if db := self._idle.pop(user.id, None):
                db.close()
        for file in self.path(user.id).parent.glob(f"{user.id}.*"):
            file.unlink(missing_ok=True)
        backups.purge(self.path(user.id))

    @contextmanager
    def open(self, user_id: int) -> Iterator[ChatFile]:
        """Borrow a connection. One that has seen an error is not lent again."""
        db = self._borrow(user_id)
        try:
            yield db
        except BaseException:
            with self._idle_lock:
                self._lent.remove(db)
            db.close()
            raise
        self._take_back(user_id, db)

    def _borrow(self, user_id: int) -> ChatFile:
        with self._idle_lock:
            db = self._idle.pop(user_id, None)
        if db is None:
            db = open_chat(self.path(user_id), self.key, self._steps, self.clock(), self._closing)
            db.held = self._held[user_id]
            if user := self.catalogue.user(user_id):
                recovery.label(db, user.chat)
        with self._idle_lock:
            self._lent.add(db)
        return db

    def _take_back(self, user_id: int, db: ChatFile) -> None:
        with self._idle_lock:
            self._lent.remove(db)
            surplus = self._idle.pop(user_id, None)
            self._idle[user_id] = db
            if len(self._idle) > CACHED_FILES:  # the system has those pages anyway
                [*self._idle.values()][-CACHED_FILES - 1].connection.release_memory()
            if len(self._idle) > OPEN_FILES:
                surplus = self._idle.pop(next(iter(self._idle)))
        if surplus:
            surplus.close()

    def call(self, user_id: int, work: Callable[[ChatFile], T], pace: Pace | None = None) -> T:
        """Run `work` on the chat's file. The bot itself mends one that turns out damaged."""
        with disk_errors():
            for attempt in range(backups.DEPTH + 2):
                try:
                    with self.open(user_id) as db:
                        db.pace = pace or Pace()
                        return work(db)
                except DAMAGE as error:
                    if not self._instance.is_locked:
                        break
                    self.mend(user_id, reindex=only_index(error) and attempt == 0)
        raise Problem(f"{self.path(user_id)} is damaged. Run `remembot doctor`.")

    def mend(self, user_id: int, reindex: bool) -> None:
        path = self.path(user_id)
        try:
            if reindex:
                with self.open(user_id) as db, db.transaction():
                    return index.rebuild(db)
            restored = backups.replace_damaged(path, self.clock())
            log.error("%s was damaged and is now in %s", path, backups.folder(path))
            with self.open(user_id) as db, db.transaction():
                db.execute("DELETE FROM inbox; DELETE FROM outbox")  # dealt with long ago
                db.set("damaged", "restored" if restored else "emptied")
        except DAMAGE:
            log.error("%s is still damaged", path)

    async def run(self, user_id: int, work: Callable[[ChatFile], T]) -> T:
        """`call` off the event loop. Waiting here keeps a busy chat from using up the threads."""
        async with self._turns[user_id]:
            return await self.workers.run(partial(self.call, user_id, work))

    async def run_aside(self, user_id: int, work: Callable[[ChatFile], T]) -> T:
        """`run` for work in bulk, which gives way to other chats' turns."""
        async with self._turns[user_id]:
            return await self.workers.run_aside(partial(self.call, user_id, work))

    async def read(self, user_id: int, work: Callable[[ChatFile], T]) -> T:
        return await self.run(user_id, atomically(work, "DEFERRED"))

    async def write(self, user_id: int, work: Callable[[ChatFile], T]) -> T:
        return await self.run(user_id, atomically(work))


def atomically(work: Callable[[ChatFile], T], mode: str = "IMMEDIATE") -> Callable[[ChatFile], T]:
    def run(db: ChatFile) -> T:
        with db.transaction(mode):
            return work(db)

    return run
