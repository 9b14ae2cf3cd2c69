import type { AgentName } from "../stage/binaries.ts";
import type { Contender, Figures } from "../harness/measure.ts";
import type { Question } from "../stage/quiz.ts";
import type { Stage } from "../stage/stage.ts";
import { claudeSdkResume, claudeSdkStreaming } from "./claude-sdk.ts";
import { codexSdk } from "./codex-sdk.ts";
import { drover } from "./drover.ts";
import { floor } from "./floor.ts";
import type { Chat, Client, Route } from "./route.ts";

/** The agents that are measured. */
export const agents = [
  { agent: "claude", title: "Claude Code" },
  { agent: "codex", title: "Codex" },
] as const;

const peers: Record<AgentName, readonly Route[]> = {
  claude: [claudeSdkResume, claudeSdkStreaming],
  codex: [codexSdk],
};

/** One contender for each route to `agent`, the floor first. `sampler` makes its `sample`. */
export async function onEveryRoute(
  stage: Stage,
  agent: AgentName,
  sampler: (client: Client) => Contender["sample"] | Promise<Contender["sample"]>,
): Promise<Contender[]> {
  const contenders: Contender[] = [];
  for (const route of [floor(agent), drover(agent), ...peers[agent]]) {
    const client = await route.prepare(await stage.site(agent));
    stage.defer(async () => client.close?.());
    contenders.push({ name: route.name, sample: await sampler(client) });
  }
  return contenders;
}

/** Asks a question and checks the answer. The times count from `start`. */
export async function timeTurn(chat: Chat, question: Question, start = performance.now()): Promise<Figures> {
  let firstText: number | undefined;
  const answer = await chat.send(question.prompt, () => (firstText ??= performance.now()));
  const end = performance.now();
  await chat.settle?.();
  question.check(answer);
  if (firstText === undefined) throw new Error("no text came before the result");
  return { "First text, ms": firstText - start, "Result, ms": end - start };
}
