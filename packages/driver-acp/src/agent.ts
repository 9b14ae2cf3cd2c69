import type { Channel, DeltaSpec } from "@drover/acp-transport-stdio";
import type { AgentEvent, Opening } from "@drover/core";
import type { CommonOptions } from "./options.ts";
import type { Fields, Preset, Quirks, Setup } from "./preset.ts";

/** What the protocol side needs to know of an agent. */
export type Profile = Quirks & Pick<Preset, "id" | "name" | "login" | "verified">;

/** An agent, however it is reached. */
export interface Agent {
  readonly profile: Profile;
  readonly options: CommonOptions;
  /** An absolute path as the agent knows it. Agents decide trust and access by real paths. */
  readonly locate: (path: string) => Promise<string>;
  /** Starts or reaches it. No message is delivered before this has resolved. */
  readonly start: (opening: Opening, inbox: Inbox) => Promise<Started>;
}

/** Where an agent's output goes. */
export interface Inbox {
  readonly emit: (event: AgentEvent) => void;
  readonly onMessage: (message: Fields) => void;
  readonly deltas?: DeltaSpec;
}

/** An agent that is running, and what is still to be told to it. */
export interface Started {
  readonly channel: Channel;
  readonly setup: Setup;
  readonly instructions?: string;
  readonly authMethod?: string;
}
