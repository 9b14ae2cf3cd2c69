import type { Measure } from "../harness/measure.ts";
import { agents, onEveryRoute, timeTurn } from "../routes/contenders.ts";
import { Quiz } from "../stage/quiz.ts";

/** One more turn in an open session. The first turn is part of the warm-up. */
export const measures: Measure[] = agents.map(({ agent, title }) => ({
  name: `follow-up-${agent}`,
  title: `A follow-up turn on ${title}`,
  warmUp: 5,
  rounds: 48,
  targets: [{ column: "Result, ms", contender: "Drover", atMost: 1.2, of: "floor" }],
  contenders: (stage) =>
    onEveryRoute(stage, agent, async (client) => {
      const chat = await client.open();
      stage.defer(async () => chat.close?.());
      const quiz = new Quiz();
      return () => timeTurn(chat, quiz.next());
    }),
}));
