import type { MessageStream } from "@drover/acp-transport-stdio";
import { type DriverOptions, driverOptionsSchema, programOptionsSchema } from "@drover/core";
import { z } from "zod";
import type { Preset } from "./preset.ts";

/** What every ACP driver takes. */
export interface CommonOptions extends DriverOptions {
  /** Vouches that the agent asks before it edits, runs a command or uses the network. Drover cannot check that. */
  readonly asksFirst?: boolean;
  /** The id of one of the agent's authentication methods, to use before the session opens. */
  readonly authMethod?: string;
}

/** What the factory of a known agent takes. */
export interface PresetOptions extends CommonOptions {
  /** The program to start, as a path or a name on the agent's PATH. */
  readonly executable?: string;
  /** More arguments, after the preset's own. */
  readonly args?: readonly string[];
}

/** A pair of message streams, which serves one `open()`, or a function that connects anew for each. */
export type Transport = MessageStream | (() => MessageStream | Promise<MessageStream>);

/** What `acp()` takes for a program on this machine. */
export interface CommandOptions extends CommonOptions {
  /** The program to start, as a path or a name on the agent's PATH. */
  readonly command: string;
  readonly args?: readonly string[];
}

/** What `acp()` takes for an agent that something else runs. */
export interface TransportOptions extends Pick<CommonOptions, "asksFirst" | "authMethod" | "model" | "openTimeoutMs"> {
  readonly transport: Transport;
}

/** What `acp()` takes. */
export type AcpOptions = CommandOptions | TransportOptions;

const common = { asksFirst: z.boolean().optional(), authMethod: z.string().min(1).optional() };

/** Checks `PresetOptions`. */
export function presetOptionsSchema({ faultInArgs }: Preset): z.ZodType<PresetOptions> {
  return programOptionsSchema((args) => faultInArgs?.(args)).extend(common);
}

/** Checks `CommandOptions`. */
export const commandOptionsSchema = driverOptionsSchema.extend({
  ...common,
  command: z.string("expected the agent's program, or a transport in its place").min(1),
  args: z.array(z.string()).optional(),
});

/** Checks a `MessageStream`. */
export const streamsSchema = z.object({
  readable: z.instanceof(ReadableStream),
  writable: z.instanceof(WritableStream),
});

/** Checks `TransportOptions`. */
export const transportOptionsSchema = driverOptionsSchema.pick({ model: true, openTimeoutMs: true }).extend({
  ...common,
  transport: z.custom<Transport>(
    (value) => typeof value === "function" || streamsSchema.safeParse(value).success,
    "expected { readable, writable } web streams of messages, or a function that gives them",
  ),
});
