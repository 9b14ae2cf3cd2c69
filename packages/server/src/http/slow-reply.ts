import { within } from "@drover/core";
import { eventStream, heartbeatMs } from "./sse.ts";

/**
 * Lets a client tell a call that takes long from a dead connection. A reply that is not ready when a heartbeat is due
 * comes as a stream of heartbeats, and then one event with its status and its body. `replying` must not reject.
 */
export async function withHeartbeats(replying: Promise<Response>): Promise<Response> {
  return (
    (await within(heartbeatMs, replying)) ??
    eventStream(async function* () {
      const response = await replying;
      yield { status: response.status, body: await response.text() };
    })
  );
}
