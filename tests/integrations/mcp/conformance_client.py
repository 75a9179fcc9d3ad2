"""Casework as the client that the official conformance suite drives. The manual has the command.

It plays the analyst: it saves the server, signs in when asked, approves every call, and calls every tool once.
"""

import asyncio
import json
import os
import sys
import tempfile

import httpx
import keyring

from casework.records.approvals import FormAnswer
from casework.records.servers import OAuthClient, ServerConfig
from casework.workspace import Workspace
from tests.conftest import MemoryKeyring
from tests.support.case_driver import CaseDriver

CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
EXAMPLES = {"number": 2, "integer": 2, "string": "text", "boolean": True, "object": {}, "array": []}
SIGN_INS = 2


async def browse(url):
    await asyncio.to_thread(httpx.get, url, follow_redirects=True, trust_env=False)


def client_for(url):
    if "client_id" not in CONTEXT:
        return OAuthClient(client_metadata_url="https://conformance-test.local/client-metadata.json")
    metadata = httpx.URL(url).join(f"/.well-known/oauth-protected-resource{httpx.URL(url).path}")
    (issuer,) = httpx.get(metadata, trust_env=False).json()["authorization_servers"]
    return OAuthClient(issuer, CONTEXT["client_id"], CONTEXT.get("client_secret", ""))


async def main(url):
    workspace = Workspace()
    servers, sign_ins = workspace.servers, iter(range(SIGN_INS))
    desk = CaseDriver(workspace, await workspace.create_case("Conformance"), None)
    desk.person.approves, desk.person.fills = True, FormAnswer("accept")

    async def signed_in():
        await asyncio.sleep(0.3)
        wanted = servers.infos()[0].state == "needs sign-in" and next(sign_ins, None) is not None
        return wanted and await servers.reconnect("lab", browse)

    await servers.save("lab", ServerConfig(url=url, oauth=client_for(url)))
    await servers.ready()
    await signed_in()
    (server,) = servers.infos()
    print(server.state, server.problem)
    examples = [
        (tool.original_name, {name: EXAMPLES.get(str(each.get("type"))) for name, each in properties.items()})
        for tool in server.tools
        for properties in [tool.schema.get("properties", {})]
    ]
    published = {tool.original_name: tool.name for tool in server.tools}
    for name, arguments in [(each["name"], each["arguments"]) for each in CONTEXT.get("toolCalls", ())] or examples:
        if name == "json_schema_echo":
            arguments = {"schema": server.tools[0].schema}
        while (
            record := await desk.call(published.get(name, name), **arguments)
        ).status == "error" and await signed_in():
            pass
        print(name, record.status, record.error)
        if name == "list_resources" and record.status == "ok":
            await desk.call("lab__read_resource", uri=json.loads(desk.output(record).splitlines()[0])["uri"])
    for prompt in servers.prompts():
        await desk.call(prompt.tool, **{name: "text" for name, _ in prompt.arguments})
    await workspace.close()


if __name__ == "__main__":
    keyring.set_keyring(MemoryKeyring())
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASEWORK_HOME"] = home
        asyncio.run(main(sys.argv[-1]))
