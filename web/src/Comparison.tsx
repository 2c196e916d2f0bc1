import { type FormEvent, useContext, useState } from "react";
import { download, useAction, useLoaded } from "./api";
import { OpenLogs } from "./Citation";
import { Alert, number, readTime, stamp } from "./parts";
import type { Change, Changes, Report } from "./types";

const TONES = { new: "bad", more: "warn", value: "warn", fewer: "", gone: "" };
const COLUMNS = [["Change", "importance"], ["Service", "service"], ["Before → after", "count"], ["Factor", "factor"], ["Trend", ""], ["First", "time"], ["Template and example", ""]];
const PAGE = 100;

function Sparkline({ change: { before_periods: before, after_periods: after } }: { change: Change }) {
  const most = Math.max(1, ...before, ...after);
  const bars = (counts: number[], from: number) => counts.map((count, at) => (count ? `M${from + at} 20v${-Math.max(2, (20 * count) / most)}h.85V20z` : "")).join("");
  return (
    <svg className="spark" viewBox={`0 0 ${before.length + after.length + 1} 20`} preserveAspectRatio="none" role="img" aria-label={`before: ${before.join(" ")}; after: ${after.join(" ")}`}>
      <path className="routine" d={bars(before, 0)} />
      <line x1={before.length + 0.4} x2={before.length + 0.4} y2={20} />
      <path className="after" d={bars(after, before.length + 1)} />
    </svg>
  );
}

function Table({ path, turn, order, setOrder }: { path: string; turn: number; order: string; setOrder: (order: string) => void }) {
  const logs = useContext(OpenLogs);
  const [changes, failure] = useLoaded<Changes>(path, { turn });
  const [most, setMost] = useState(PAGE);
  const { error, run } = useAction();
  if (failure || !changes) return failure ? <Alert text={failure} /> : <p className="muted">Comparing…</p>;
  const save = (format: string) => <button className="quiet" onClick={() => run(() => download(`${path}&format=${format}`, `logwitness-changes.${format}`))}>{format.toUpperCase()}</button>;
  return (
    <>
      <p className="question">
        <span role="status">Templates: {number(changes.rows.length)} changed, {number(changes.unchanged)} the same. Before is {changes.before}; after is {changes.after}.</span>
        <span className="saves">Save as {save("csv")}{save("json")}</span>
      </p>
      <Alert text={error} />
      {changes.notes.map((note) => <p key={note} className="warn">{note}</p>)}
      <table className="changes">
        <thead>
          <tr>
            {COLUMNS.map(([title, by]) => (
              <th key={title} aria-sort={by === order ? "other" : undefined}>{by ? <button className="quiet" onClick={() => setOrder(by)}>{title}{by === order && " ▾"}</button> : <span className="wide">{title}</span>}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {changes.rows.slice(0, most).map((row, at) => (
            <tr key={at}>
              <td><span className={`tag ${TONES[row.change]}`}>{row.change}</span></td>
              <td>{row.service}</td>
              <td>{number(row.before)} → {number(row.after)}</td>
              <td>{row.factor ? `×${Number(row.factor.toPrecision(2))}` : ""}</td>
              <td><Sparkline change={row} /></td>
              <td>{row.time?.slice(11, 19)}</td>
              <td>
                <details>
                  <summary className="message">{row.template}</summary>
                  <p className="message muted">{row.path}:{row.line} {row.example}</p>
                </details>
                {row.status && <b>HTTP {row.status} </b>}
                {row.value && <b>{row.value} </b>}
                {logs?.files.has(row.path) && <button className="quiet" onClick={() => logs.explore({ filter: row.filter, around: [row.path, row.line] })}>Show its lines</button>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {changes.rows.length > most && <button onClick={() => setMost(most + PAGE)}>Show more</button>}
    </>
  );
}

/** With no healthy logs it starts by splitting these at the first cited time. */
export function Comparison({ path, hidden, report, turn }: { path: string; hidden: boolean; report: Report; turn: number }) {
  const healthy = report.coverage.baseline.length > 0;
  const first = report.evidence.find((item) => item.time)?.time;
  const [split, setSplit] = useState(healthy ? undefined : (first ?? undefined));
  const [typed, setTyped] = useState(split ? stamp(split) : "");
  const [order, setOrder] = useState("importance");
  const { error, run } = useAction();
  const submit = (event: FormEvent) => (event.preventDefault(), run(async () => setSplit(readTime(typed, first ?? report.timeline?.start))));
  return (
    <section className="card" hidden={hidden} aria-label="Comparison">
      <form className="filters split" onSubmit={submit}>
        <label>
          Compare before and after a time (UTC)
          <input value={typed} placeholder={healthy ? "none: against the healthy logs" : "09:30"} onChange={(event) => setTyped(event.target.value)} />
        </label>
        <p className="buttons"><button>Compare</button></p>
      </form>
      <Alert text={error} />
      {healthy || split ? (
        <Table path={`${path}/changes?order=${order}${split ? `&split=${encodeURIComponent(split)}` : ""}`} turn={turn} order={order} setOrder={setOrder} />
      ) : (
        <p className="muted">There are no healthy logs to compare with. Give a time to split these at.</p>
      )}
    </section>
  );
}
