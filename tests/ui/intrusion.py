"""A made-up intrusion, as the relations that an analyst would record."""

from casework.records.memory import Entity, MemoryEntry, Relation

HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
STORY = [
    ("203.0.113.77", "logged in as", "deploy"),
    ("198.51.100.9", "guessed", "deploy"),
    ("deploy", "has a shell on", "bastion"),
    ("bastion", "downloaded", "https://cdn.evil.example/a/update.sh"),
    ("https://cdn.evil.example/a/update.sh", "hosted on", "cdn.evil.example"),
    ("cdn.evil.example", "resolves to", "203.0.113.77"),
    ("bastion", "ran", "/tmp/.x/update.sh"),
    ("/tmp/.x/update.sh", "has hash", HASH),
]


async def record(memory, relations, links=""):
    """Save the relations, and return the id of each entity by its value."""
    ids = {}
    for subject, label, target in relations:
        for value in (subject, target):
            if value not in ids:
                kind = {"deploy": "account", "bastion": "host", "cdn.evil.example": "domain"}.get(value)
                ids[value] = (await memory.add(Entity, MemoryEntry(text=value, kind=kind))).id
        await memory.add(Relation, MemoryEntry(subject=ids[subject], text=label, target=ids[target], links=links))
    return ids
