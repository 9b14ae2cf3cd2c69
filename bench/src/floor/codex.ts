import type { Chat } from "../routes/route.ts";
import { readUntil, startChild } from "./child.ts";
import type { Recording } from "./floor.ts";

interface CodexMessage {
  readonly id?: number;
  readonly method?: string;
  readonly error?: { readonly message: string };
  readonly result?: { readonly thread?: { readonly id: string } };
  readonly params?: { readonly delta?: string; readonly turn?: { readonly status: string } };
}

/** One app-server with one thread. Of Drover's requests, it repeats only those that a turn cannot do without. */
export async function openCodex({ command, sent }: Recording): Promise<Chat> {
  const child = startChild<CodexMessage>(command);
  let id = 0;

  function request(method: string, changes: object, isLast: (message: CodexMessage) => boolean): Promise<CodexMessage> {
    const recorded = sent.find((message) => message.method === method)?.params;
    child.write({ id: ++id, method, params: Object.assign({}, recorded, changes) });
    return readUntil(child.messages, (message) => {
      if (message.error) throw new Error(`${method} was refused: ${message.error.message}`);
      return isLast(message);
    });
  }
  const isReply = (message: CodexMessage): boolean => message.id === id && message.method === undefined;

  await request("initialize", {}, isReply);
  child.write({ method: "initialized" });
  const threadId = (await request("thread/start", {}, isReply)).result?.thread?.id;

  return {
    async send(text, onText) {
      let answer = "";
      const end = await request("turn/start", { threadId, input: [{ type: "text", text }] }, ({ method, params }) => {
        if (method === "item/agentMessage/delta") {
          onText();
          answer += params?.delta;
        }
        return method === "turn/completed";
      });
      if (end.params?.turn?.status !== "completed") throw new Error(`the turn failed: ${JSON.stringify(end.params)}`);
      return answer;
    },
    close: child.close,
  };
}
