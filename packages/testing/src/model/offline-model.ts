import { addUsage, type Deferred, deferred, DroverError, messageOf, type Usage } from "@drover/core";
import { removeFolder, temporaryFolder } from "../effects/workspace.ts";
import { type AgentName, recipes } from "./agents.ts";
import { type AgentOptions, furnishHome, type OfflineAgent } from "./home.ts";
import { describeRequest, type ModelRequest } from "./request.ts";
import { matches, Scripts } from "./scripts.ts";
import { serve } from "./server.ts";
import { defaultReply, type Reply, type Step } from "./steps.ts";

/** A scripted model on a loopback port, for real agents to talk to. */
export interface OfflineModel extends AsyncDisposable {
  readonly url: string;
  /**
   * When the latest prompt contains `match`, the n-th model call of that turn gets the n-th step. Of several scripts
   * that match, the one added last is used.
   */
  on(match: string | RegExp, ...steps: Step[]): void;
  /** What the model received, oldest first. Side requests, which offer no tools, are left out. */
  readonly requests: readonly ModelRequest[];
  /** The first request, past or future, whose prompt contains `match`. */
  received(match: string | RegExp): Promise<ModelRequest>;
  /** The sum of the usage in the replies that were sent whole. */
  readonly served: Usage;
  /** The other addresses that agents tried to reach through their proxy setting. */
  readonly refused: readonly string[];
  /** Makes one new home and environment for the named agents. Options go last. */
  agent(...agents: AgentName[] | [...AgentName[], AgentOptions]): Promise<OfflineAgent>;
  /** Stops the model and removes the homes. Close the agents first. */
  close(): Promise<void>;
}

/** Starts an offline model. */
export async function offlineModel(): Promise<OfflineModel> {
  const scripts = new Scripts();
  const requests: ModelRequest[] = [];
  const unanswered = new Set<string>();
  const refused: string[] = [];
  const homes: string[] = [];
  let nextRequest: Deferred<void> = deferred();
  let served: Usage = {};
  let closing: Promise<void> | undefined;

  const server = await serve({
    refused: (address) => refused.push(address),
    async decide(chat, sent) {
      const request = describeRequest(chat, sent, unanswered);
      if (request.tools.length === 0) return { request, reply: { text: defaultReply }, finishing: () => {} };
      const count = requests.push(request);
      unanswered.add(request.prompt);
      nextRequest.resolve();
      nextRequest = deferred();

      const reply = { usage: { inputTokens: 1000 + 13 * count, outputTokens: 20 + count } };
      const scripted = { ...reply, ...(await scripts.replyTo(request).catch(brokenScript)) };
      return { request, reply: scripted, finishing: () => (served = addUsage(served, scripted.usage)) };
    },
  });

  const close = (): Promise<void> =>
    (closing ??= Promise.all([server.close(), ...homes.map(removeFolder)]).then(() => {}));

  return {
    url: server.url,
    requests,
    refused,
    get served() {
      return served;
    },
    on: (match, ...steps) => scripts.add(match, steps),
    async received(match) {
      for (let index = 0; ; index++) {
        if (index === requests.length) await nextRequest.promise;
        if (matches(requests[index]!.prompt, match)) return requests[index]!;
      }
    },
    async agent(...agents: (AgentName | AgentOptions)[]) {
      const names = agents.filter((agent) => typeof agent === "string");
      const unknown = names.find((name) => !Object.hasOwn(recipes, name));
      if (unknown !== undefined || names.length === 0) {
        const known = Object.keys(recipes).join(", ");
        throw new DroverError("invalid_options", `agent(): expected one of ${known}, got ${unknown ?? "no name"}`);
      }
      const home = await temporaryFolder("home");
      homes.push(home);
      return furnishHome(home, server.url, names, agents.find((agent) => typeof agent === "object") ?? {});
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** Agents would retry a 500 for minutes. */
function brokenScript(error: unknown): Reply {
  return { error: 400, message: `A step of the script threw: ${messageOf(error)}` };
}
