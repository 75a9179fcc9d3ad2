import json
import os
from datetime import UTC, datetime

import pytest

CHANGED = datetime(2026, 6, 1, tzinfo=UTC).timestamp()


class Logs:
    """Writes a file, and asks the real tools about it."""

    def __init__(self, desk, work):
        self.desk, self.work = desk, work
        self.call = None

    def write(self, content, name="a.log"):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(path, (CHANGED, CHANGED))
        return path

    async def objects(self, path, sql, **assumptions):
        self.call = await self.desk.call("logs__query", path=path, sql=sql, **assumptions)
        assert self.call.status.succeeded, self.call.error
        return [json.loads(line) for line in self.desk.output(self.call).splitlines()]

    async def rows(self, path, sql, **assumptions):
        return [tuple(row.values()) for row in await self.objects(path, sql, **assumptions)]

    async def read(self, content, columns, **assumptions):
        return await self.rows(self.write(content), f"SELECT {columns} FROM log ORDER BY record", **assumptions)

    async def refusal(self, path, sql="FROM log", **assumptions):
        self.call = await self.desk.call("logs__query", path=path, sql=sql, **assumptions)
        assert self.call.status == "error"
        return self.call.error


@pytest.fixture
def logs(desk, work):
    return Logs(desk, work)
