import { type FormEvent, useState } from "react";
import { call, usePolled } from "./api";

interface Side {
  files: File[];
  name: string;
}

function Drop(props: { label: string; none: string; names: string[]; side: Side; set: (side: Side) => void }) {
  const { label, none, names, side, set } = props;
  const [over, setOver] = useState(false);
  const take = (files: FileList | null) => set({ files: [...(files ?? [])], name: "" });
  return (
    <fieldset>
      <legend>{label}</legend>
      <label
        className={over ? "drop over" : "drop"}
        onDragOver={(event) => (event.preventDefault(), setOver(true))}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => (event.preventDefault(), setOver(false), take(event.dataTransfer.files))}
      >
        <input type="file" multiple aria-label={label} onChange={(event) => take(event.target.files)} />
        {side.files.length ? side.files.map((file) => file.name).join(", ") : "Drop files or an archive, or choose"}
      </label>
      <select aria-label={`${label}, by name`} value={side.name} onChange={(e) => set({ files: [], name: e.target.value })}>
        <option value="">{none}</option>
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </fieldset>
  );
}

export function AskForm({ busy, start }: { busy: boolean; start: (ask: () => Promise<Response>) => void }) {
  const [sets] = usePolled<{ log_sets: string[]; baselines: string[] }>("log-sets");
  const [logs, setLogs] = useState<Side>({ files: [], name: "" });
  const [healthy, setHealthy] = useState<Side>({ files: [], name: "" });
  const [question, setQuestion] = useState("");

  async function ask(): Promise<Response> {
    const query = question.trim() || "what went wrong?";
    if (logs.name && healthy.files.length) throw new Error("With uploaded healthy logs, upload the incident's too.");
    if (logs.name) return call("diagnoses", healthy.name ? { query, compare: [healthy.name, logs.name] } : { query, current_logs: [logs.name] });
    if (!logs.files.length) throw new Error("Drop the incident's logs first, or pick a log set.");
    const form = new FormData();
    form.set("query", query);
    if (healthy.name) form.set("baseline_name", healthy.name);
    for (const file of logs.files) form.append("logs", file);
    for (const file of healthy.files) form.append("baseline", file);
    return call("uploads", form);
  }

  const submit = (event: FormEvent) => (event.preventDefault(), start(ask));
  const names = sets?.log_sets ?? [];
  return (
    <form className="card" onSubmit={submit}>
      <Drop label="Incident logs" none="or pick a log set" names={names} side={logs} set={setLogs} />
      <Drop label="Healthy logs (optional)" none="or pick a baseline" names={[...names, ...(sets?.baselines ?? [])]} side={healthy} set={setHealthy} />
      <label>
        Question
        <input value={question} placeholder="what went wrong?" maxLength={4000} onChange={(e) => setQuestion(e.target.value)} />
      </label>
      <button className="primary" disabled={busy}>
        {busy ? "Working…" : "Diagnose"}
      </button>
    </form>
  );
}
