import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from serving import SAMPLE


def test_the_official_client_diagnoses_searches_and_verifies(tmp_path):
    (tmp_path / "outside.log").write_text("private\n")

    async def talk():
        arguments = ["-m", "logwitness", "mcp", "--root", str(SAMPLE)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=tmp_path)
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = (await session.list_tools()).tools
            assert {tool.name: tool.annotations.readOnlyHint for tool in tools} == dict.fromkeys(
                ("diagnose", "compare", "search", "verify"), True
            )
            assert (await session.call_tool("diagnose", {"logs": "abnormal"})).structuredContent[
                "verdict"
            ] == "diagnosed"
            report = (
                await session.call_tool("compare", {"healthy": "normal", "incident": "abnormal"})
            ).structuredContent
            assert report["findings"][0]["service"] == "kernel"
            assert (await session.call_tool("verify", {"report": report})).structuredContent["holds"]
            found = (
                await session.call_tool("search", {"logs": "abnormal", "text": "killed process", "limit": 1})
            ).structuredContent
            assert found["count"] >= 1 and found["evidence"][0]["path"].endswith("syslog")

            report["evidence"][0] |= {"path": str(tmp_path / "outside.log"), "line": 1}
            for name, asked in (
                ("verify", {"report": report}),
                ("search", {"logs": str(tmp_path / "outside.log"), "text": ""}),
            ):
                refused = await session.call_tool(name, asked)
                assert (
                    refused.isError and "--root" in refused.content[0].text and "private" not in refused.content[0].text
                )

    asyncio.run(talk())
