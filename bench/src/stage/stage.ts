import { delimiter, join } from "node:path";
import { type OfflineModel, offlineModel, workspace } from "@drover/testing";
import { type AgentName, linkBinaries } from "./binaries.ts";
import { answerQuestions } from "./quiz.ts";

/** What a measure sets its contenders up on. All of it is removed when the measure ends. */
export interface Stage extends AsyncDisposable {
  /** It answers the questions of a `Quiz` at once. */
  readonly model: OfflineModel;
  /** A home and a workspace for one contender, so that none gains from another's caches. */
  site(agent: AgentName): Promise<Site>;
  /** Runs `close` when the measure ends, before whatever was set up earlier is closed. */
  defer(close: () => Promise<unknown>): void;
}

/** Where one contender runs its agent. */
export interface Site {
  /** The pinned native binary. Its name finds it on the `PATH` of `env` too. */
  readonly executable: string;
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  /** A folder outside `cwd`, for the contender's own files. */
  readonly scratch: string;
}

/** Starts the offline model. */
export async function openStage(): Promise<Stage> {
  const model = await offlineModel();
  answerQuestions(model);
  const closers: (() => Promise<unknown>)[] = [() => model.close()];

  return {
    model,
    async site(agent) {
      const { cwd, outside: scratch, close } = await workspace({ files: { "README.md": "# Bench\n" }, git: true });
      closers.push(close);
      const bin = await linkBinaries(join(scratch, "bin"));
      const { env } = await model.agent(agent);
      return { executable: join(bin, agent), env: { ...env, PATH: [bin, env.PATH].join(delimiter) }, cwd, scratch };
    },
    defer: (close) => void closers.push(close),
    async [Symbol.asyncDispose]() {
      for (const close of closers.toReversed()) await close();
    },
  };
}
