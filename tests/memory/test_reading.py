from casework.records.memory import Entity, Finding, MemoryEntry, Relation, Todo


def ids(items):
    return [item.id for item in items]


async def test_todos_come_by_state_priority_and_due_date_a_page_at_a_time(memory):
    for fields in ({"state": "done"}, {"priority": "low"}, {}, {"due": "2026-03-09"}, {"priority": "high"}):
        await memory.add(Todo, MemoryEntry(text="Something", **fields))
    assert [ids(await memory.page(Todo, 3, offset)) for offset in (0, 3)] == [["D5", "D4", "D3"], ["D2", "D1"]]
    assert (await memory.counts()).pending_todos == 4


async def test_a_filter_ignores_case_and_has_no_wildcards(memory):
    for title in ("100% of ZÜRICH", "a_b [x]* é?", "axb", "Block evil.com"):
        await memory.add(Todo, MemoryEntry(text=title))
    expected = {
        "%": "D1",
        "zürich OF": "D1",
        "A_B": "D2",
        "[x]*": "D2",
        "É?": "D2",
        "EVIL[.]com": "D4",
        "é*": "",
        "\0": "",
    }
    assert {text: "".join(ids(await memory.page(Todo, 9, text=text))) for text in expected} == expected


async def test_the_graph_is_bounded_and_keeps_what_is_connected(memory):
    for name in "abcdef":
        await memory.add(Entity, MemoryEntry(text=name))
    for subject, target in ("ab", "cb", "db", "de"):
        await memory.add(Relation, MemoryEntry(subject=subject, text="contacted", target=target))
    near = await memory.graph(3, around="X5")
    assert (ids(near.entities), ids(near.relations), near.left_out) == (["X5", "X4", "X2"], ["L3", "L4"], 3)
    assert ids((await memory.graph(1)).entities) == ["X2"]
    await memory.remove(await memory.get("X2"))
    whole = await memory.graph(9)
    assert (len(whole.entities), ids(whole.relations), whole.left_out) == (5, ["L4"], 0)


async def test_evidence_leads_to_the_items_that_cite_it(desk, memory, log):
    for _ in range(10):
        await desk.call("files__read", path=log)
    await memory.add(Entity, MemoryEntry(text="203.0.113.77", links="E1:4"))
    await memory.add(Todo, MemoryEntry(text="Read it", links="E10"))
    await memory.add(Finding, MemoryEntry(text="A login succeeded [E1]"))
    assert ids(await memory.citing("E1")) == ["F1", "X1"]
    assert ids(await memory.citing("E1", limit=1)) == ["F1"]
