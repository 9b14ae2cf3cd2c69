import { agent, type Implementation, PROTOCOL_VERSION, type Stream } from "@agentclientprotocol/sdk";
import type { Host } from "@drover/backend";
import { DroverError, onAbort } from "@drover/core";
import { answering } from "./errors.ts";
import { toInput } from "./from-client.ts";
import { type SessionPolicy, Sessions } from "./sessions.ts";

/** What `serveAcp` takes. */
export interface AcpOptions extends SessionPolicy {
  /** The name and version that the client is told. */
  readonly agentInfo?: Implementation;
  /** Closes the connection. */
  readonly signal?: AbortSignal;
}

const agentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, audio: false, embeddedContext: true },
  mcpCapabilities: { http: true, sse: false },
  sessionCapabilities: { list: {}, resume: {}, close: {}, additionalDirectories: {} },
};

/**
 * Presents one of a host's drivers as an ACP agent, and resolves when the stream has ended. The host is yours to close.
 * The client names folders and MCP commands, so it must be as trusted as the user.
 *
 * @param host - The client is asked about the approvals that its `approve` handler answers with `wait`.
 */
export async function serveAcp(host: Host, stream: Stream, options: AcpOptions): Promise<void> {
  let takesNotices = false;
  const connection = agent({ name: "drover" })
    .onRequest("initialize", ({ params }) => {
      takesNotices = Boolean(params.clientCapabilities?.session?.notices);
      return { protocolVersion: PROTOCOL_VERSION, agentInfo: options.agentInfo, agentCapabilities, authMethods: [] };
    })
    .onRequest("session/new", ({ params, signal }) => answering(() => sessions.create(params, signal)))
    .onRequest("session/load", ({ params, signal }) => answering(() => sessions.reopen(params, "replay", signal)))
    .onRequest("session/resume", ({ params, signal }) => answering(() => sessions.reopen(params, "skip", signal)))
    .onRequest("session/list", ({ params }) => answering(() => sessions.list(params)))
    .onRequest("session/close", ({ params }) => answering(() => sessions.close(params.sessionId)))
    .onRequest("session/prompt", ({ params }) =>
      answering(() => sessions.get(params.sessionId).prompt(toInput(params.prompt))),
    )
    // A notification has no response to carry an error, and the SDK would print it.
    .onNotification("session/cancel", ({ params }) =>
      answering(() => sessions.get(params.sessionId).cancel()).catch(() => {}),
    )
    .connect(stream);
  const sessions: Sessions = new Sessions(host, { connection, takesNotices: () => takesNotices }, options);
  await connection.closed.finally(onAbort(options.signal, () => connection.close()));
  // The SDK reports a failed store or an oversized line as it does a client that has left.
  if (connection.signal.reason instanceof DroverError) throw connection.signal.reason;
}
