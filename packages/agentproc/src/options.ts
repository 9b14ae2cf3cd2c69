import { callback } from "@drover/core";
import {
  type Attachment,
  type Executor,
  attachmentSchema,
  isSessionId,
  type PermissionRequest,
} from "@drover/driver-agentproc";
import { z } from "zod";
import type { JournalEntry } from "./journal.ts";
import { variablesSchema } from "./profile.ts";

/** What `onPermission` decides. `true` allows the action as it was asked. */
export type PermissionAnswer =
  | boolean
  | {
      readonly behavior: "allow" | "deny";
      /** What the agent should run instead. `claude-code` and `codex` cannot take it, so there a change denies. */
      readonly updated_input?: Record<string, unknown>;
      readonly message?: string;
    };

/** None is called after the run returns. If one but `onPermission` throws, the turn is stopped and the run rejects. */
export interface ProfileCallbacks {
  /** Gets the answer in pieces, while streaming is on. Once it has had one, the result's `reply` is empty. */
  readonly onPartial?: (text: string, role?: string) => unknown;
  /** Called once, with the first valid session id. */
  readonly onSession?: (id: string) => unknown;
  /** Called once, with the result's `error`, if there is one. */
  readonly onError?: (message: string) => unknown;
  /** Gets each line of the agent's stdout, unchanged. */
  readonly onLine?: (line: string) => unknown;
  /** Gets each line of the agent's stderr, without its newline and with any secrets. */
  readonly onStderr?: (text: string) => unknown;
  readonly onWarning?: (text: string) => unknown;
  /** Decides a request. A throw denies it, as does having no handler. `withdrawn` aborts when the agent stops waiting. */
  readonly onPermission?: (
    request: PermissionRequest,
    withdrawn: AbortSignal,
  ) => PermissionAnswer | undefined | Promise<PermissionAnswer | undefined>;
  readonly onJournal?: (entry: JournalEntry) => unknown;
}

/** What `runProfile` takes. */
export interface ProfileOptions extends ProfileCallbacks {
  /** It may be empty if there are attachments. */
  readonly message: string;
  /** The conversation to continue, from an earlier result. Empty or absent starts a new one. */
  readonly sessionId?: string;
  /** Default: `default`. */
  readonly sessionName?: string;
  readonly attachments?: readonly Attachment[];
  /** Replaces the profile's `cwd`. Like that, a relative path starts from the profile's folder. */
  readonly cwd?: string;
  /** Variables that win over the profile's. Nothing in them is expanded. */
  readonly env?: Readonly<Record<string, string>>;
  /** Replaces the profile's `timeout_secs`. 0 means no limit. */
  readonly timeoutSecs?: number;
  /** Replaces the profile's `streaming`. */
  readonly streaming?: boolean;
  /** Cancels the turn. */
  readonly signal?: AbortSignal;
  /** Fails the run if another locked run, or an exclusive session, is live in the same folder. */
  readonly runLock?: boolean;
  /** Your own executors, by the name that a profile gives. They replace built-in ones of the same name. */
  readonly executors?: Readonly<Record<string, Executor>>;
}

const handler = callback().optional();

/** Checks `ProfileOptions`. */
export const optionsSchema = z.strictObject({
  message: z.string(),
  sessionId: z
    .string()
    .refine((id) => id === "" || isSessionId(id), "cannot be . or .., nor hold a slash or a control character")
    .optional(),
  sessionName: z
    .string()
    .refine((name) => !/[\r\n]/.test(name) && !name.includes("\0"), "cannot hold a line break or a NUL character")
    .optional(),
  attachments: z.array(attachmentSchema).optional(),
  cwd: z.string().min(1).optional(),
  env: variablesSchema.optional(),
  timeoutSecs: z.number().nonnegative().optional(),
  streaming: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
  runLock: z.boolean().optional(),
  executors: z.record(z.string(), z.looseObject({})).optional(),
  onPartial: handler,
  onSession: handler,
  onError: handler,
  onLine: handler,
  onStderr: handler,
  onWarning: handler,
  onPermission: handler,
  onJournal: handler,
});
