import { useEffect, useState } from "preact/hooks";
import { fieldOf, submitOnEnter, takeFocus, useAction } from "./forms.tsx";
import { Back, sessionLink } from "./labels.tsx";
import type { Client, ServerConfig } from "../../client.ts";

/** Opens a session within what the operator allows, and sends its first task. */
export function NewSession({ client }: { client: Client }) {
  const [config, setConfig] = useState<ServerConfig>();
  const { run, busy, failure } = useAction();
  useEffect(() => run(() => client.config().then(setConfig)), [client]);

  const start = async (form: HTMLFormElement) => {
    const model = fieldOf(form, "model").trim();
    const task = fieldOf(form, "task");
    const session = await client.open({
      driver: fieldOf(form, "driver"),
      cwd: fieldOf(form, "cwd"),
      access: config?.access.find((access) => access === fieldOf(form, "access")),
      ...(model && { model }),
    });
    await session.send(task);
    location.hash = sessionLink(session.id);
  };

  return (
    <>
      <header class="row">
        <Back />
        <h2>New session</h2>
      </header>
      <form
        class="form"
        onSubmit={(event) => {
          event.preventDefault();
          const form = event.currentTarget;
          run(() => start(form));
        }}
      >
        {config && (
          <>
            <label>
              Task <textarea name="task" required ref={takeFocus} onKeyDown={submitOnEnter} />
            </label>
            <div class="row">
              <Choice label="Agent" name="driver" values={config.drivers} />
              <Choice label="Access" name="access" values={config.access} />
            </div>
            <label>
              Folder <input name="cwd" list="roots" defaultValue={config.roots[0]} required />
            </label>
            <datalist id="roots">
              {config.roots.map((root) => (
                <option value={root} />
              ))}
            </datalist>
            <label>
              Model <input name="model" placeholder="The agent's default" />
            </label>
            <button class="primary" disabled={busy}>
              {busy ? "Starting…" : "Start"}
            </button>
          </>
        )}
        {failure}
      </form>
    </>
  );
}

function Choice(props: { label: string; name: string; values: readonly string[] }) {
  return (
    <label>
      {props.label}
      <select name={props.name}>
        {props.values.map((value) => (
          <option>{value}</option>
        ))}
      </select>
    </label>
  );
}
