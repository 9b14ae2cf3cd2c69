import { readUntil } from "../floor/child.ts";
import { drain, loadPeer } from "./peer.ts";
import type { Route } from "./route.ts";

interface Sdk {
  Codex: new (options: object) => { startThread(options: object): Thread };
}

interface Thread {
  runStreamed(prompt: string): Promise<{ events: AsyncIterator<ThreadEvent> }>;
}

interface ThreadEvent {
  readonly type: string;
  readonly item?: { readonly type: string; readonly text: string };
}

/** codex-sdk has one mode: a `codex exec` for each turn, which reports whole messages and no deltas. */
export const codexSdk: Route = {
  name: "codex-sdk",
  async prepare({ executable, env, cwd }) {
    const { Codex } = await loadPeer<Sdk>("@openai/codex-sdk");
    const codex = new Codex({ codexPathOverride: executable, env });
    return {
      async open() {
        const thread = codex.startThread({ workingDirectory: cwd, sandboxMode: "read-only" });
        let exited: Promise<void> | undefined;
        return {
          async send(prompt, onText) {
            const { events } = await thread.runStreamed(prompt);
            let answer = "";
            const end = await readUntil(events, ({ type, item }) => {
              if (item?.type === "agent_message") {
                onText();
                answer = item.text;
              }
              return type === "turn.completed" || type === "turn.failed";
            });
            if (end.type === "turn.failed") throw new Error(`the turn failed: ${JSON.stringify(end)}`);
            exited = drain(events);
            return answer;
          },
          settle: async () => exited,
        };
      },
    };
  },
};
