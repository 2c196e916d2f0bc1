import { useState } from "react";
import { call, follow, useAction, useLoaded } from "./api";
import { AskForm } from "./AskForm";
import { Graph } from "./Graph";
import { Alert, Confirm } from "./parts";
import { VERDICTS } from "./ReportView";
import type { Entry, Step } from "./types";

const PAGE = 20;

/** Waits for the first answer, and goes to its page. */
export async function investigate(asked: Response, onStep: (step: Step) => void = () => {}) {
  const ended = await follow((await asked.json()).id, onStep);
  if (ended.error) throw new Error(ended.error);
  location.hash = `investigations/${ended.id}`;
}

export function ConfirmDelete({ entry, onYes, onClose }: { entry: Entry; onYes: () => void; onClose: () => void }) {
  return (
    <Confirm title={`Delete “${entry.question}”?`} yes="Delete" onYes={onYes} onClose={onClose}>
      <p>Its answers and any uploaded logs are erased for everyone who uses this server.</p>
    </Confirm>
  );
}

function Investigations() {
  const [words, setWords] = useState("");
  const [offset, setOffset] = useState(0);
  const [doomed, setDoomed] = useState<Entry | null>(null);
  const { busy, error, run } = useAction();
  const path = `investigations?q=${encodeURIComponent(words)}&offset=${offset}&limit=${PAGE + 1}`;
  const [entries, failure] = useLoaded<Entry[]>(path, { turn: busy, seconds: 5 });
  return (
    <section className="card">
      <div className="bar">
        <h2>Investigations</h2>
        <input type="search" aria-label="Search the investigations" placeholder="Search" maxLength={200} value={words} onChange={(e) => (setWords(e.target.value), setOffset(0))} />
      </div>
      <Alert text={error || failure} />
      {entries?.length === 0 && (
        <p className="muted">
          {words || offset ? "None matches." : "None yet. Give it logs and a question: it says what broke and cites the lines, or says what to collect next. To try it, pick abnormal and normal."}
        </p>
      )}
      <ul className="entries">
        {entries?.slice(0, PAGE).map((entry) => (
          <li key={entry.id}>
            <div>
              <a href={`#investigations/${entry.id}`}>{entry.question}</a>{" "}
              <small>{new Date(entry.asked).toLocaleString()} · {VERDICTS[entry.verdict]}</small>
              <p>{entry.summary}</p>
            </div>
            <button className="quiet" aria-label={`Delete ${entry.question}`} onClick={() => setDoomed(entry)}>Delete</button>
          </li>
        ))}
      </ul>
      <p className="buttons">
        {offset > 0 && <button onClick={() => setOffset(offset - PAGE)}>Newer</button>}
        {entries && entries.length > PAGE && <button onClick={() => setOffset(offset + PAGE)}>Older</button>}
      </p>
      {doomed && <ConfirmDelete entry={doomed} onClose={() => setDoomed(null)} onYes={() => run(() => call(`investigations/${doomed.id}`, undefined, "DELETE"))} />}
    </section>
  );
}

export function Home({ hidden }: { hidden: boolean }) {
  const [steps, setSteps] = useState<Step[]>([]);
  const { busy, error, run } = useAction();
  const start = (ask: () => Promise<Response>) => {
    setSteps([]);
    run(async () => investigate(await ask(), (step) => setSteps((before) => [...before, step])));
  };
  return (
    <main className="columns" hidden={hidden}>
      <aside>
        <AskForm busy={busy} error={error} start={start} />
      </aside>
      <div>
        {busy && (
          <section className="card">
            <h2>Working</h2>
            <Graph steps={steps} running />
            <p className="muted" role="status">{steps.at(-1)?.detail ?? "Reading the logs"}</p>
          </section>
        )}
        <Investigations />
      </div>
    </main>
  );
}
