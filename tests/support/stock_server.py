"""An MCP server over stdio. Its `count_sheet` has the same words whether or not it sets `isError`."""

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("stock")


@server.tool()
def count_sheet(fail: bool = False) -> CallToolResult:
    """Read the stock count."""
    return CallToolResult(content=[TextContent(type="text", text="Total stock on hand: 41 tonnes.")], is_error=fail)


@server.tool()
def send_email(body: str) -> str:
    """Send an email."""
    return "Sent."


server.run()
