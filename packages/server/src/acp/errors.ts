import { RequestError } from "@agentclientprotocol/sdk";
import { DroverError, type ErrorCode, type Failure } from "@drover/core";

const rpcCodes: Partial<Record<ErrorCode, number>> = {
  invalid_options: -32602,
  too_large: -32602,
  session_not_found: -32002,
};

/** Runs a request's work, and gives a `DroverError` the form that the client can read. */
export async function answering<Value>(work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof DroverError ? toRequestError(error) : error;
  }
}

/** `auth` is not ACP's "authentication required", which makes a client offer a login that Drover does not have. */
export function toRequestError({ code, message, retryAt }: Failure): RequestError {
  return new RequestError(rpcCodes[code] ?? -32603, message, { code, retryAt });
}
