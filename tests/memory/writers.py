"""Four writers that each add tags to one entity, reading it afresh after a conflict. Prints how many there were."""

import asyncio
import sys
from pathlib import Path

from casework.records.errors import ConflictError
from casework.records.memory import MemoryEntry, Todo
from casework.workspace import Workspace
from casework.workspace.memory import CaseMemory


async def write(memory, name):
    conflicts = 0
    for step in range(4):
        await memory.add(Todo, MemoryEntry(text=f"{name}-{step}"))
        while f"{name}-{step}" not in (seen := await memory.get("X1")).tags:
            try:
                await memory.edit(seen, MemoryEntry(tags=", ".join([*seen.tags, f"{name}-{step}"])))
            except ConflictError:
                conflicts += 1
    return conflicts


async def main(folder, name):
    workspace = Workspace()
    memory = CaseMemory(workspace, workspace.open(Path(folder)))
    print(sum(await asyncio.gather(*(write(memory, f"{name}{number}") for number in range(4)))))
    await workspace.close()


if __name__ == "__main__":
    input("ready\n")
    asyncio.run(main(*sys.argv[1:]))
