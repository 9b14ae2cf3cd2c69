/** An entry for `mcpServers`, or for an agent's own MCP configuration. Its headers hold a secret. */
export interface HttpMcpServer {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** What an agent needs to reach the endpoint of this token. */
export function serverEntry(url: string, token: string): HttpMcpServer {
  return { url, headers: { Authorization: `Bearer ${token}` } };
}
