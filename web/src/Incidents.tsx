import { useEffect, useRef, useState } from "react";
import { call, load, useAction } from "./api";
import { Alert, Confirm } from "./parts";
import type { Attempt, History } from "./types";

const TONES: Record<string, string> = { success: "good", applied: "good", failure: "bad", error: "bad" };

export const isWaiting = (attempt: Attempt) => attempt.decision?.verdict === "pending" && !attempt.started;

function PlanView({ attempt, onChange }: { attempt: Attempt; onChange: () => Promise<void> }) {
  const { plan, decision, outcome } = attempt;
  const { busy, error, run } = useAction();
  const [asking, setAsking] = useState(false);
  const title = plan.action ? `${plan.action} ${plan.target?.name}` : "no action";
  const waiting = isWaiting(attempt);

  const say = (word: string) => run(() => call(`plans/${plan.id}/${word}`, {}).finally(onChange));

  return (
    <li>
      <code><b>{title}</b></code>
      {plan.action && (
        <span role="status" className={`tag ${waiting ? "warn" : (TONES[outcome.status] ?? "")}`}>
          {waiting ? "waits for you" : attempt.undone ? "undone" : outcome.status.replace("_", " ")}
        </span>
      )}
      <p>{plan.reason}</p>
      {plan.action && <p className="muted">Risk {plan.risk}: {plan.danger} Undo: {plan.undo}</p>}
      {outcome.detail && <p>{outcome.detail[0].toUpperCase() + outcome.detail.slice(1)}.</p>}
      {!!decision?.votes.length && (
        <table>
          <thead>
            <tr><th>Juror</th><th>Vote</th><th>Weight</th><th>Reason</th></tr>
          </thead>
          <tbody>
            {decision.votes.map((vote) => (
              <tr key={vote.agent}>
                <td>{vote.agent}</td>
                <td><span className={`tag ${vote.yes ? "good" : "bad"}`}>{vote.yes ? "yes" : "no"}</span></td>
                <td>{vote.weight.toFixed(1)}</td>
                <td>{vote.reason}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {waiting && (
        <p className="buttons">
          <button className="primary" disabled={busy} aria-label={`Approve ${title}`} onClick={() => setAsking(true)}>Approve</button>
          <button disabled={busy} aria-label={`Reject ${title}`} onClick={() => say("reject")}>Reject</button>
        </p>
      )}
      <Alert text={error} />
      {asking && (
        <Confirm title={`Run ${title}?`} yes={`Run ${title}`} onYes={() => say("approve")} onClose={() => setAsking(false)}>
          <p>Plan {plan.id}. Risk {plan.risk}: {plan.danger}</p>
          <p className="muted">Undo: {plan.undo}</p>
        </Confirm>
      )}
    </li>
  );
}

/** The list holds still while the pointer or the focus is in it, so that no button moves from under either. */
export function Incidents({ histories, error }: { histories: History[] | null; error: string }) {
  const [shown, setShown] = useState(histories);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => void ((!shown?.length || !list.current!.matches(":hover, :focus-within")) && setShown(histories)), [histories]);
  async function refresh(id: string) {
    const now = (await load<History[]>("incidents?limit=1000")).find((one) => one.incident.id === id);
    setShown((before) => before && before.map((one) => (one.incident.id === id && now) || one));
  }
  const added = histories?.filter(({ incident }) => !shown?.some((one) => one.incident.id === incident.id)).length;
  return (
    <main className="alone">
      <p className="held" role="status">
        {error ? <span className="bad">{error}</span> : added ? <button onClick={() => setShown(histories)}>Show {added} new</button> : <span className="muted">The list holds still while you are in it.</span>}
      </p>
      <div ref={list}>
        {shown?.length === 0 && (
          <p className="card muted">
            No incident yet. Those that <code>logwitness watch</code> sees appear here as they happen.
          </p>
        )}
        {shown?.map(({ incident, attempts }) => (
          <section className="card" key={incident.id}>
            <h2>
              {incident.service || "No diagnosis"} {incident.fault_class && <span className="tag">{incident.fault_class}</span>}
            </h2>
            <p className="muted">
              {incident.time.slice(0, 19).replace("T", " ")} UTC · {incident.scope} · {incident.id}
            </p>
            {incident.diagnosis ? <p className="summary">{incident.diagnosis}</p> : <p className="message">{incident.template}</p>}
            <ul className="chain">
              {attempts.map((attempt) => <PlanView key={attempt.plan.id} attempt={attempt} onChange={() => refresh(incident.id)} />)}
            </ul>
          </section>
        ))}
      </div>
    </main>
  );
}
