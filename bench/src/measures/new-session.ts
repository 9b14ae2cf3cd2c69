import type { Measure } from "../harness/measure.ts";
import { agents, onEveryRoute, timeTurn } from "../routes/contenders.ts";
import { Quiz } from "../stage/quiz.ts";

/** From no process to the first answer, in a host that is already running. */
export const measures: Measure[] = agents.map(({ agent, title }) => ({
  name: `new-session-${agent}`,
  title: `A new session on ${title}`,
  warmUp: 2,
  rounds: 12,
  charted: "Result, ms",
  contenders: (stage) =>
    onEveryRoute(stage, agent, (client) => async () => {
      const question = new Quiz().next();
      const start = performance.now();
      const chat = await client.open();
      return timeTurn(chat, question, start).finally(() => chat.close?.());
    }),
}));
