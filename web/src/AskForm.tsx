import { type Dispatch, type FormEvent, type SetStateAction, useState } from "react";
import { call, useAction, useLoaded } from "./api";
import { Alert } from "./parts";
import { type Picked, attach, bytes, checkRoom, chosen, copied, dropped } from "./picking";
import type { LogSets } from "./types";

interface Side {
  files: Picked[];
  name: string;
}

function Drop(props: { label: string; none: string; names: string[]; largest: number; side: Side; set: Dispatch<SetStateAction<Side>> }) {
  const { label, none, names, largest, side, set } = props;
  const [over, setOver] = useState(false);
  const { busy, error, run } = useAction();
  const take = (picking: Picked[] | Promise<Picked[]>) =>
    run(async () => {
      checkRoom([...side.files, ...(await picking)], largest);
      const added = await copied(await picking);
      const isAgain = (old: Picked) => added.some(({ name, file }) => name === old.name && file.size === old.file.size);
      set(({ files }) => ({ files: [...files.filter((old) => !isAgain(old)), ...added], name: "" }));
    });
  return (
    <fieldset aria-busy={busy}>
      <legend>{label}</legend>
      <label
        className={over ? "drop over" : "drop"}
        onDragOver={(event) => (event.preventDefault(), setOver(true))}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => (event.preventDefault(), setOver(false), take(dropped(event.dataTransfer)))}
      >
        <input type="file" multiple aria-label={label} onChange={({ target }) => (take(chosen(target.files)), (target.value = ""))} />
        {busy ? "Reading…" : "Drop files, a folder or an archive, or choose"}
      </label>
      <ul className="picked">
        {side.files.map((one, at) => (
          <li key={at}>
            <span title={one.name}>{one.name}</span>
            <small className={one.file.size ? undefined : "bad"}>{one.file.size ? bytes(one.file.size) : "empty"}</small>
            <button type="button" className="quiet" aria-label={`Remove ${one.name}`} onClick={() => set({ ...side, files: side.files.filter((other) => other !== one) })}>✕</button>
          </li>
        ))}
      </ul>
      <Alert text={error} />
      <select aria-label={`${label}, by name`} value={side.name} onChange={(e) => set({ files: [], name: e.target.value })}>
        <option value="">{none}</option>
        {names.map((name) => <option key={name}>{name}</option>)}
      </select>
    </fieldset>
  );
}

export function AskForm({ busy, error, start }: { busy: boolean; error: string; start: (ask: () => Promise<Response>) => void }) {
  const [sets] = useLoaded<LogSets>("log-sets", { seconds: 5 });
  const [logs, setLogs] = useState<Side>({ files: [], name: "" });
  const [healthy, setHealthy] = useState<Side>({ files: [], name: "" });
  const [question, setQuestion] = useState("");
  const largest = sets?.largest_upload ?? Infinity;

  async function ask(): Promise<Response> {
    const query = question.trim() || "what went wrong?";
    if (document.querySelector("fieldset[aria-busy=true]")) throw new Error("The files are still being read. Ask again in a moment.");
    if (logs.name && healthy.files.length) throw new Error("With uploaded healthy logs, upload the incident's too.");
    if (logs.name) return call("diagnoses?keep=true", healthy.name ? { query, compare: [healthy.name, logs.name] } : { query, current_logs: [logs.name] });
    if (!logs.files.length) throw new Error("Drop the incident's logs first, or pick a log set.");
    checkRoom([...logs.files, ...healthy.files], largest);
    const form = attach(attach(new FormData(), "logs", logs.files), "baseline", healthy.files);
    form.set("query", query);
    if (healthy.name) form.set("baseline_name", healthy.name);
    return call("uploads?keep=true", form);
  }

  const submit = (event: FormEvent) => (event.preventDefault(), start(ask));
  const names = sets?.log_sets ?? [];
  return (
    <form className="card" onSubmit={submit}>
      <Drop label="Incident logs" none="or pick a log set" names={names} largest={largest} side={logs} set={setLogs} />
      <Drop label="Healthy logs (optional)" none="or pick a baseline" names={[...names, ...(sets?.baselines ?? [])]} largest={largest} side={healthy} set={setHealthy} />
      <label>
        Question
        <input value={question} placeholder="what went wrong?" maxLength={4000} onChange={(e) => setQuestion(e.target.value)} />
      </label>
      <button className="primary" disabled={busy}>{busy ? "Working…" : "Diagnose"}</button>
      <Alert text={error} />
      {sets && <small>Uploaded logs are deleted {sets.keep_minutes} min after your last question. The answers stay.</small>}
    </form>
  );
}
