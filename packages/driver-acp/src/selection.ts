import { DroverError, type ErrorCode, type Opening, toFailure } from "@drover/core";
import { orFail } from "./failures.ts";
import type { Link } from "./link.ts";
import type { Attached } from "./open-session.ts";
import type { Fields } from "./preset.ts";
import { type ConfigOption, sessionReport, textAt } from "./wire.ts";

/** The session's model, effort, mode and config options: selects them, and keeps those that access depends on. */
export class Selection {
  readonly #link: Link;
  readonly #opening: Opening;
  #session: Attached;
  #mode?: string;
  #isApplying = true;

  constructor(link: Link, opening: Opening, session: Attached) {
    this.#link = link;
    this.#opening = opening;
    this.#session = session;
  }

  /** Selects everything. Agents forget some of it whenever they load a session, so it follows every attach. */
  async apply(session = this.#session): Promise<void> {
    const { model, effort } = this.#opening;
    const { delivers = [] } = this.#link.setup;
    this.#isApplying = true;
    this.#session = session;
    // The efforts on offer depend on the model, and a change of model can change the mode.
    if (model !== undefined && !delivers.includes("model")) await this.#selectModel(model);
    if (effort !== undefined && !delivers.includes("effort")) {
      await this.#select(
        this.#find("thought_level", "effort", "reasoning_effort"),
        "effort",
        effort,
        "invalid_options",
      );
    }
    await this.#enforce();
  }

  /** Takes a `current_mode_update` or a `config_option_update`. An agent that cannot be brought back is retired. */
  observe(update: Fields): void {
    this.#mode = textAt(update, "currentModeId") ?? this.#mode;
    this.#record(update);
    if (this.#isApplying || this.#drift() === undefined) return;
    this.#enforce().catch((error: unknown) => this.#link.channel.fail(toFailure(error, "protocol")));
  }

  async #enforce(): Promise<void> {
    const { mode, config = {} } = this.#link.setup;
    this.#isApplying = true;
    for (const [id, value] of Object.entries(config)) await this.#select(this.#find(id), id, value, "unsupported");
    if (mode !== undefined) await this.#selectMode(mode);
    const drift = this.#drift();
    if (drift) throw new DroverError("unsupported", `${this.#link.profile.name} ${drift}, so access would not hold.`);
    this.#isApplying = false;
  }

  #drift(): string | undefined {
    const { mode, config = {} } = this.#link.setup;
    if (mode !== undefined && this.#mode !== mode) return `is in the mode "${this.#mode}" and not "${mode}"`;
    const changed = Object.entries(config).find(([id, value]) => this.#find(id)?.currentValue !== value);
    return changed && `does not keep ${changed[0]} at "${changed[1]}"`;
  }

  async #selectMode(modeId: string): Promise<void> {
    const { sessionId, modes } = this.#session;
    const option = this.#find("mode");
    // The answer to `set_mode` is empty, so only an update can contradict it. An option reports its value.
    this.#mode = modeId;
    if (option?.options.includes(modeId) || !modes) return this.#select(option, "mode", modeId, "unsupported");
    const offered = modes.availableModes.map(({ id }) => id);
    this.#requireOffered("mode", modeId, offered, "unsupported");
    const request = this.#link.rpc.request("session/set_mode", { sessionId, modeId });
    await orFail(this.#link, "unsupported", `select the mode "${modeId}"`, request);
  }

  async #selectModel(modelId: string): Promise<void> {
    const { sessionId, models } = this.#session;
    const option = this.#find("model");
    if (option || !models) return this.#select(option, "model", modelId, "invalid_options");
    const offered = models.availableModels.map((model) => model.modelId);
    this.#requireOffered("model", modelId, offered, "invalid_options");
    const request = this.#link.rpc.request("session/set_model", { sessionId, modelId });
    await orFail(this.#link, "invalid_options", `select the model "${modelId}"`, request);
  }

  async #select(option: ConfigOption | undefined, what: string, value: string, code: ErrorCode): Promise<void> {
    const { rpc, profile } = this.#link;
    if (!option) throw new DroverError("unsupported", `${profile.name} offers no choice of ${what}.`);
    this.#requireOffered(what, value, [...new Set([...option.options, option.currentValue])], code);
    const { sessionId } = this.#session;
    const request = rpc.request("session/set_config_option", { sessionId, configId: option.id, value });
    this.#record(await orFail(this.#link, code, `select the ${what} "${value}"`, request));
    const now = this.#session.configOptions?.find(({ id }) => id === option.id)?.currentValue;
    if (now !== value) throw new DroverError(code, `${profile.name} kept the ${what} "${now}" in place of "${value}".`);
  }

  #requireOffered(what: string, value: string, offered: readonly string[], code: ErrorCode): void {
    if (offered.includes(value)) return;
    throw new DroverError(
      code,
      `${this.#link.profile.name} has no ${what} "${value}". It offers: ${offered.join(", ")}.`,
    );
  }

  #record(report: unknown): void {
    const { configOptions } = sessionReport.parse(report);
    if (!configOptions) return;
    this.#session = { ...this.#session, configOptions };
    const option = this.#find("mode");
    if (option?.options.includes(this.#link.setup.mode ?? "")) this.#mode = option.currentValue;
  }

  /** The option with one of these ids, or else in one of these categories. */
  #find(...names: string[]): ConfigOption | undefined {
    const options = this.#session.configOptions ?? [];
    return (
      options.find(({ id }) => names.includes(id)) ?? options.find(({ category }) => names.includes(category ?? ""))
    );
  }
}
