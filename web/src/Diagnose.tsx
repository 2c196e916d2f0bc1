import { useState } from "react";
import { call, follow, usePolled } from "./api";
import { AskForm } from "./AskForm";
import { Graph } from "./Graph";
import { ReportView, VERDICTS } from "./ReportView";
import type { Diagnosis, Step } from "./types";

async function download(id: string, format: string, ending: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await call(`diagnoses/${id}/report?format=${format}`)).blob());
  link.download = `logwitness-report.${ending}`;
  link.click();
  URL.revokeObjectURL(link.href);
}

export function Diagnose({ hidden }: { hidden: boolean }) {
  const [steps, setSteps] = useState<Step[]>([]);
  const [shown, setShown] = useState<Diagnosis | null>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const [latest] = usePolled<Diagnosis[]>("diagnoses", shown);

  async function start(ask: () => Promise<Response>) {
    setBusy(true), setError(""), setSteps([]), setShown(null);
    try {
      const { id } = await (await ask()).json();
      const ended = await follow(id, (step) => setSteps((before) => [...before, step]));
      setShown(ended), setError(ended.error ?? "");
    } catch (failure) {
      setError((failure as Error).message);
    }
    setBusy(false);
  }

  return (
    <main className="columns" hidden={hidden}>
      <aside>
        <AskForm busy={busy} start={start} />
        {!!latest?.length && (
          <section className="card">
            <h2>Latest</h2>
            {latest.slice(0, 8).map((one) => (
              <button key={one.id} className="row" disabled={busy} onClick={() => start(() => call(`diagnoses/${one.id}`))}>
                <span>{one.question}</span>
                <small>
                  {new Date(one.asked).toLocaleTimeString()} · {one.verdict ? VERDICTS[one.verdict] : one.status}
                </small>
              </button>
            ))}
          </section>
        )}
      </aside>
      <div>
        {error && (
          <p className="card bad" role="alert">
            {error}
          </p>
        )}
        {shown?.report ? (
          <ReportView key={shown.id} report={shown.report} focus>
            <span className="saves">
              Save as
              <button className="quiet" onClick={() => download(shown.id, "html", "html")}>HTML</button>
              <button className="quiet" onClick={() => download(shown.id, "markdown", "md")}>Markdown</button>
              <button className="quiet" onClick={() => download(shown.id, "json", "json")}>JSON</button>
            </span>
          </ReportView>
        ) : (
          <section className="card">
            <h2>{busy ? "Working" : "Give it logs and a question"}</h2>
            <Graph steps={steps} running={busy} />
            <p className="muted" role="status">
              {steps.at(-1)?.detail ?? "It says what broke and cites the lines, or says what to collect next. To try it, pick abnormal and normal."}
            </p>
          </section>
        )}
      </div>
    </main>
  );
}
