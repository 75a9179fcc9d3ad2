"""500 servers' tools: those of `tool_tasks.txt`, among the everyday tools of 20 business systems."""

from itertools import islice, product
from pathlib import Path

from casework.integrations.mcp.tools import ServerHandle, ServerListing, tools_for_listing
from casework.records.interfaces import Integration
from casework.records.servers import ServerConfig

_LINES = Path(__file__).with_name("tool_tasks.txt").read_text(encoding="utf-8").splitlines()[1:]
ROWS = [[cell.strip() for cell in line.split("|")] for line in _LINES]

_SYSTEMS = """crm:contact,lead,deal,note billing:invoice,payment,refund,customer hr:employee,leave,review,team
shop:order,product,discount,shipment desk:ticket,macro,agent,survey ads:campaign,audience,budget,report
dns:zone,record,template,key cdn:site,rule,certificate,cache docs:document,folder,comment,template
chat:room,message,reaction,member video:meeting,recording,webinar,user forms:form,response,field,webhook
ci:pipeline,job,runner,artifact bi:dashboard,chart,dataset,alert mdm:device,profile,app,policy
sign:envelope,signer,template,reminder queue:topic,subscription,schema,consumer flags:flag,segment,project,token
maps:place,route,layer,marker learn:course,lesson,quiz,student"""
_VERBS = {
    "create": "Create a new",
    "get": "Get the details of a",
    "list": "List every",
    "update": "Update a",
    "delete": "Delete a",
}
_SCHEMA = {
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "The identifier that the system gave it"},
        "limit": {"type": "integer", "description": "The most results to return"},
        "options": {"type": "object", "description": "Further options, passed on as they are"},
    },
}


def servers():
    described = [(*name.split("__"), text) for name, text, *_ in ROWS if text]
    everyday = (
        (system, f"{verb}_{noun}", f"{_VERBS[verb]} {noun} in the {system} system.")
        for system, nouns in (entry.split(":") for entry in _SYSTEMS.split())
        for noun, verb in product(nouns.split(","), _VERBS)
    )
    listed = {}
    for server, name, text in [*described, *everyday, *(("misc", f"job_{n}", "Run a job.") for n in range(9))][:500]:
        listed.setdefault(server, []).append({"name": name, "description": text, "inputSchema": _SCHEMA})
    made = {
        name: tools_for_listing(ServerHandle(name, ServerConfig("x"), None, None), ServerListing(tools=each))[0]
        for name, each in listed.items()
    }
    return [Integration(name, name, "test", tuple(tools), server=True) for name, tools in made.items()]


def misses(rank, tools, column):
    """The tasks of one column whose tool is not among the first five."""
    return [row[column] for row in ROWS if row[0] not in [tool.name for tool, _ in islice(rank(row[column], tools), 5)]]
