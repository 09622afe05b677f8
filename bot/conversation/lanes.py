"""The lanes of the chats that have something to do."""

import asyncio
import logging
from collections.abc import Callable

from bot.conversation.lane import LONGEST_BACKOFF, Lane, foresee
from bot.conversation.services import Services
from bot.conversation.turn import Turn
from bot.store.catalogue import User
from bot.store.chat import ChatFile

log = logging.getLogger(__name__)


class Lanes:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.on_rest: Callable[[int], None] = lambda user_id: None
        self.closed = False
        self._lanes: dict[int, Lane] = {}
        self._running: dict[int, asyncio.Task[None]] = {}
        self._uncommitted: set[int] = set()  # chats whose last admission failed

    async def take_in(self, user_id: int, admit: Callable[[ChatFile], User]) -> None:
        """Commit what `admit` adds to the inbox, and see to it.

        In an idle chat the model is asked while the commit waits for the disk. The turn can write
        and show nothing until the commit is over, and is called off if that fails.
        """
        on_loop, begun = asyncio.get_running_loop().call_soon_threadsafe, list[Turn]()

        def idle() -> bool:
            return not (self.closed or user_id in self._lanes or user_id in self._uncommitted)

        def begin(turn: Turn) -> None:
            if idle():
                turn.draft.held_back = True
                begun.append(turn)
                self._start(user_id).begin(turn)

        def call_off() -> None:
            self._uncommitted.add(user_id)  # or a full disk would cost a request at every retry
            if begun and (lane := self._lanes.get(user_id)):
                lane.call_off()
            begun.clear()

        def commit(db: ChatFile) -> None:
            try:
                with db.transaction():
                    user = admit(db)
                    if idle() and (turn := foresee(self.services, user, db)):
                        on_loop(begin, turn)
            except BaseException:
                on_loop(call_off)
                raise

        await self.services.store.run(user_id, commit)
        self._uncommitted.discard(user_id)
        if begun:
            begun[0].draft.held_back = False
        else:
            self.poke(user_id)

    def poke(self, user_id: int) -> None:
        """There may be something new in the chat's inbox or outbox."""
        if not self.closed:
            self._start(user_id).wake.set()

    def _start(self, user_id: int) -> Lane:
        if user_id not in self._lanes:
            self._lanes[user_id] = Lane(self.services, user_id)
        if user_id not in self._running:
            self._running[user_id] = self.services.spawn(self._run(user_id))
        return self._lanes[user_id]

    async def _run(self, user_id: int) -> None:
        lane = self._lanes[user_id]
        try:
            await lane.run()
        except Exception:
            log.exception("A chat's queues could not be worked through")
            await asyncio.sleep(LONGEST_BACKOFF)  # it is tried again when it comes to rest
        finally:
            del self._running[user_id]
            if not lane.blocked:
                del self._lanes[user_id]
            self.on_rest(user_id)

    def blocked(self, user_id: int) -> bool:
        return user_id in self._lanes and self._lanes[user_id].blocked

    async def rest(self) -> None:
        """Wait until every chat has been answered."""
        while self._running:
            await asyncio.wait(self._running.values())
