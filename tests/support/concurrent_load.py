"""Run twenty conversations at once in one case, while their settings, tools and state are changed."""

import asyncio
import json
import random
from collections import Counter
from contextlib import suppress

from casework.records.errors import UsageError
from casework.records.settings import ModelProfile
from tests.support.scripted_model import Failure, calls, says
from tests.support.servers import configure, older

CONVERSATIONS = 20


class Crowd:
    def __init__(self, desk, model, log, seed):
        self.desk, self.model, self.log, self.dice = desk, model, log, random.Random(seed)
        self.conversations, self.meddled = [], Counter()
        model.otherwise = self._reply
        desk.person.approves = lambda _: self.dice.random() < 0.9
        desk.person.meanwhile = lambda: asyncio.sleep(self.dice.random() * 0.02)
        # So large that no preview is folded, and each can be held against the record.
        desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=10**7)})

    async def run(self, turns, frontend_for, *more_meddling):
        """Returns the stop reasons, counted."""
        case = self.desk.case
        self._edit_servers()
        await self.desk.workspace.servers.ready()
        self.conversations = [(await case.start_conversation()).id for _ in range(CONVERSATIONS)]
        talking = asyncio.gather(*(self._talk(each, turns, frontend_for(each)) for each in self.conversations))
        acts = [*[self._stop, self._toggle, self._cancel_job] * 3, self._archive, self._edit_limits, *more_meddling]
        while not talking.done():
            act = self._reconnect if self.dice.random() < 0.03 else self.dice.choice(acts)
            await act(self.dice.choice(self.conversations))
            self.meddled[act.__name__.strip("_")] += 1
            await asyncio.sleep(self.dice.random() * 0.1)
        ended = [turn for each in await talking for turn in each]
        await case.shutdown()
        assert [turn for turn in ended if turn != case.store.turns.get(turn.id)] == []
        assert [each.error for each in case.calls() if "unexpectedly" in (each.error or "")] == []
        assert {turn.cause for turn in ended if turn.stop_reason == "interrupted"} == set()
        assert all("Out of order" in turn.cause for turn in ended if turn.stop_reason == "provider_error")
        assert case.store.jobs.count() > case.store.jobs.count("ended_at IS NULL") == 0
        return Counter(str(turn.stop_reason) for turn in ended)

    async def _talk(self, conversation, turns, frontend):
        ended = []
        while len(ended) < turns:
            try:
                ended.append(await self.desk.case.ask(conversation, f"What happened in {self.log}?", frontend))
            except UsageError as error:
                assert "archived" in str(error)
                await asyncio.sleep(0.01)
        return ended

    def _reply(self, _):
        dice, mark = self.dice, self.dice.random()
        requests = [
            ("files__search", {"path": self.log, "pattern": f"Failed|{mark}"}),
            ("files__read", {"path": f"missing-{mark}"}),
            ("shell__run", {"command": f"sleep {mark * dice.choice([0.3, 30]):.3f}; echo {mark}", "background": True}),
            ("shell__run", {"command": f"echo {mark}"}),
            ("helper__echo", {"mark": mark}),
            ("todo__add", {"title": f"Look into {mark}"}),
            ("files__search", json.dumps({"path": mark})),
        ]
        if mark < 0.03:
            return Failure(500, {"error": {"message": "Out of order"}})
        return says("Nothing more to add.") if mark < 0.35 else calls(*dice.sample(requests, dice.randint(1, 3)))

    async def _stop(self, conversation):
        await self.desk.case.stop(conversation)

    async def _toggle(self, conversation):
        name = self.dice.choice(["files", "shell", "helper", "files__search"])
        await self.desk.case.switch(conversation, {name: self.dice.random() < 0.7})

    async def _cancel_job(self, _):
        if jobs := self.desk.case.jobs():
            with suppress(UsageError):
                await self.desk.case.cancel(self.dice.choice(jobs).id)

    async def _archive(self, conversation):
        await self.desk.case.archive_conversation(conversation)
        await self.desk.case.archive_conversation(conversation, False)

    async def _edit_limits(self, _):
        self.desk.limit(max_steps=self.dice.randint(2, 8), preview_tokens=self.dice.randint(200, 2000))

    async def _reconnect(self, _):
        self._edit_servers()
        await self.desk.workspace.servers.ready()

    def _edit_servers(self):
        configure(self.desk.workspace.home.root, helper=older(env={"WHO": str(self.dice.random())}))
