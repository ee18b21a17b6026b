"""Driving the real server process with the official client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


def drive(job, *options, **settings):
    async def main():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "shoal", "mcp", *map(str, options)], env=dict(os.environ)
        )
        async with Client(server, **settings) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if not result.is_error else f"error: {result.content[0].text}"

            await job(client, call)

    asyncio.run(main())
