import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from serving import SAMPLE

from logwitness.server.abridging import BUDGET


def test_the_official_client_diagnoses_searches_and_verifies(tmp_path):
    (tmp_path / "outside.log").write_text("private\n")

    async def talk():
        arguments = ["-m", "logwitness", "mcp", "--root", str(SAMPLE)]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=tmp_path)
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = (await session.list_tools()).tools
            assert {tool.name: tool.annotations.readOnlyHint for tool in tools} == dict.fromkeys(
                ("diagnose", "compare", "ask", "more", "changes", "search", "verify"), True
            )
            assert (await session.call_tool("diagnose", {"logs": "abnormal"})).structuredContent[
                "verdict"
            ] == "diagnosed"
            report = (
                await session.call_tool("compare", {"healthy": "normal", "incident": "abnormal"})
            ).structuredContent
            assert report["findings"][0]["service"] == "kernel"
            assert (await session.call_tool("verify", {"report": report})).structuredContent["holds"]

            async def call(name, **asked):
                result = await session.call_tool(name, asked)
                assert not result.isError and len(result.content[0].text) < BUDGET + 100, result.content[0].text[:300]
                return result.structuredContent

            short = await call("compare", healthy="normal", incident="abnormal")
            whole = await session.call_tool("compare", {"healthy": "normal", "incident": "abnormal", "whole": True})
            assert whole.structuredContent.keys() < short.keys()
            handle, paged, offset = short["handle"], [], 0
            while offset is not None:
                page = await call("more", handle=handle, part="evidence", offset=offset)
                paged, offset = paged + page["items"], page["next"]
            assert [item["id"] for item in paged] == [item["id"] for item in whole.structuredContent["evidence"]]
            assert len(short["evidence"]) < short["more"]["evidence"] == len(paged)
            counted = await call("ask", handle=handle, question="errors per service")
            assert counted["answer"]["table"]["rows"] and (await call("verify", report=counted["handle"]))["holds"]
            assert "new" in {row["change"] for row in (await call("changes", handle=handle))["items"]}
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
