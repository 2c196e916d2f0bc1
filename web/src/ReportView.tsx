import { Fragment, type ReactNode, useEffect, useRef } from "react";
import { Citation, Command } from "./Citation";
import { Graph } from "./Graph";
import { number, percent } from "./parts";
import { Timeline } from "./Timeline";
import type { Report } from "./types";

export const VERDICTS = { diagnosed: "Diagnosed", insufficient_evidence: "Not enough evidence", no_anomaly: "No anomaly" };
const ROLES: Record<string, string> = { cause: "Cause", rival: "Or", observation: "Seen" };
const DECIDERS = { rules: "rules", fast_path: "the fast path", llm: "the model" };

const MOST_ROWS = 50;

export const headline = ({ verdict, findings }: Report) => VERDICTS[verdict] + (verdict === "diagnosed" && findings[0] ? `: ${findings[0].service}` : "");

/** The reply to a question other than "why": its text, how the question was read, its rows and its evidence. */
export function AnswerView({ report: { answer, evidence }, children }: { report: Report; children?: ReactNode }) {
  if (!answer) return null;
  const { table } = answer;
  return (
    <>
      <p className={answer.declined ? "answer warn" : "answer"}>{answer.text}</p>
      {answer.reading && <p className="muted">Read as: {answer.reading}</p>}
      {!!table?.rows.length && (
        <details>
          <summary className="muted">Rows ({number(table.total)})</summary>
          <div className="rows" tabIndex={0}>
            <table>
              <thead><tr>{table.columns.map((column, at) => <th key={at}>{column}</th>)}</tr></thead>
              <tbody>{table.rows.slice(0, MOST_ROWS).map((row, at) => <tr key={at}>{row.map((cell, at) => <td key={at}>{cell}</td>)}</tr>)}</tbody>
            </table>
          </div>
          {table.total > MOST_ROWS && <small>These are the first {Math.min(MOST_ROWS, table.rows.length)}.</small>}
          {children}
        </details>
      )}
      {answer.evidence.map((id) => <Citation key={id} item={evidence.find((item) => item.id === id)} />)}
    </>
  );
}

function Card<T>({ title, items, children }: { title: string; items: T[]; children: (item: T) => ReactNode }) {
  if (!items.length) return null;
  return (
    <section className="card">
      <h2>{title}</h2>
      <ul className={title === "Causal chain" ? "chain" : "plain"}>
        {items.map((item, at) => (
          <li key={at}>{children(item)}</li>
        ))}
      </ul>
    </section>
  );
}

/** The whole report. Log text only ever goes in as text. */
export function ReportView({ report, focus, children }: { report: Report; focus?: boolean; children?: ReactNode }) {
  const evidence = new Map(report.evidence.map((item) => [item.id, item]));
  const cause = report.verdict === "diagnosed" ? report.findings[0] : undefined;
  const { route, coverage, background } = report;
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => void (focus && heading.current?.focus({ preventScroll: true })), []);
  const cite = (ids: string[], open = false) => ids.map((id, at) => <Citation key={id} item={evidence.get(id)} open={open && !at} blamed={open && !at} />);

  return (
    <article>
      <section className={`card verdict ${report.verdict}`}>
        {coverage.sample && <p className="muted">These are the bundled sample logs, not yours.</p>}
        <p className="question">
          <span>{report.question}</span> {children}
        </p>
        <AnswerView report={report} />
        <h2 ref={heading} tabIndex={-1}>
          {headline(report)}
          {report.severity && <span className="tag bad">{report.severity}</span>}
          {report.incident_type && <span className="tag">{report.incident_type.replace("_", " ")}</span>}
          <span className="tag">{report.confidence.level} confidence{report.confidence.probability != null && `, ${percent(report.confidence.probability)}`}</span>
        </h2>
        <p className="summary">{report.summary}</p>
        {coverage.notes.map((note) => <p key={note} className="warn">{note}</p>)}
        {report.findings
          .filter((finding) => finding.role !== "symptom")
          .map((finding, at) => (
            <Fragment key={at}>
              {finding !== cause && (
                <p>
                  <b>{ROLES[finding.role]}, in {finding.service}{finding.probability != null && ` (${percent(finding.probability)} to be the cause)`}:</b> {finding.claim}
                </p>
              )}
              {cite(finding.evidence, finding === cause)}
            </Fragment>
          ))}
        {report.next_steps.map((step) => (
          <p key={step}>
            <b>Next:</b> {step}
          </p>
        ))}
      </section>

      <Card title="Missing" items={report.gaps}>
        {(gap) => (
          <>
            <b>{gap.missing}.</b> {gap.reason}
            {gap.command && <Command text={gap.command} />}
          </>
        )}
      </Card>

      <section className="card">
        <h2>Route</h2>
        <Graph steps={report.steps ?? []} running={false} />
        <p className="muted">
          Decided by {DECIDERS[route.decided_by]} {route.tier}
          {route.score !== null && ` (class score ${route.score.toFixed(2)}, threshold ${route.threshold?.toFixed(2)})`} in{" "}
          {report.seconds.toFixed(1)} s. Confidence is {report.confidence.level}: {report.confidence.reasons.join("; ")}.
        </p>
        {report.steps?.filter((step) => step.kind === "fallback").map((step, at) => <p key={at} className="muted">{step.detail}</p>)}
      </section>

      {report.timeline && <Timeline timeline={report.timeline} cause={cause && evidence.get(cause.evidence[0])} />}

      <Card title="Causal chain" items={report.chain.length > 1 ? report.chain : []}>
        {(link) => (
          <>
            <b>{link.service}</b> <span className="muted">{[evidence.get(link.evidence)?.time?.slice(11, 19), link.tie].filter(Boolean).join(" · ")}</span>
            <p className="message">{link.summary}</p>
            {cite([link.evidence])}
          </>
        )}
      </Card>
      <Card title="Separate incidents" items={report.incidents.slice(1)}>
        {(other) => (
          <>
            <b>{other.service}</b> <span className="tag bad">{other.severity}</span> {other.summary}
            {cite(other.evidence.slice(0, 1))}
          </>
        )}
      </Card>
      <Card title="Ruled out" items={report.ruled_out}>
        {(ruled) => (
          <>
            <b>{ruled.service}</b> <span className="muted">{ruled.reason}</span>
            <p className="message">{ruled.message}</p>
            {cite(ruled.evidence.slice(0, 1))}
          </>
        )}
      </Card>
      <Card title="Background, which is not evidence" items={background ? [{ title: "", source: "", text: background.text }, ...background.passages] : []}>
        {(passage) => (
          <>
            <b>{passage.title}</b> <span className="muted">{passage.source}</span>
            <p className="answer">{passage.text}</p>
          </>
        )}
      </Card>

      <details className="card">
        <summary>What was read ({coverage.files.length} files), assumed and done</summary>
        <ul>
          {coverage.files.map((file) => (
            <li key={file.side + file.path}>
              <code>{file.path}</code> ({file.side}, {file.format}): {file.lines} lines, {file.not_understood} not understood
            </li>
          ))}
          {coverage.assumptions.map((said) => <li key={said}>{said}</li>)}
        </ul>
        <ol>{report.steps?.map((step, at) => <li key={at}><b>{step.node}:</b> {step.detail}</li>)}</ol>
      </details>
    </article>
  );
}
