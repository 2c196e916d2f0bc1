import { useState } from "react";
import { call } from "./api";
import type { Attempt, History } from "./types";

const TONES: Record<string, string> = { success: "good", applied: "good", failure: "bad", error: "bad" };

export const isWaiting = (attempt: Attempt) => attempt.decision?.verdict === "pending" && !attempt.started;

function PlanView({ attempt, onChange }: { attempt: Attempt; onChange: () => void }) {
  const { plan, decision, outcome } = attempt;
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const title = plan.action ? `${plan.action} ${plan.target?.name}` : "no action";
  const waiting = isWaiting(attempt);

  async function say(word: string) {
    setBusy(true), setError("");
    await call(`plans/${plan.id}/${word}`, {}).catch((failure: Error) => setError(failure.message));
    setBusy(false), onChange();
  }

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
          <button className="primary" disabled={busy} aria-label={`Approve ${title}`} onClick={() => say("approve")}>Approve</button>
          <button disabled={busy} aria-label={`Reject ${title}`} onClick={() => say("reject")}>Reject</button>
        </p>
      )}
      {error && <p className="bad" role="alert">{error}</p>}
    </li>
  );
}

export function Incidents(props: { histories: History[] | null; error: string; onChange: () => void }) {
  const { histories, error, onChange } = props;
  return (
    <main className="alone">
      {error && <p className="card bad" role="alert">{error}</p>}
      {histories?.length === 0 && (
        <p className="card muted">
          No incident yet. Those that <code>logwitness watch</code> sees appear here as they happen.
        </p>
      )}
      {histories?.map(({ incident, attempts }) => (
        <section className="card" key={incident.id}>
          <h2>
            {incident.service || "No diagnosis"} {incident.fault_class && <span className="tag">{incident.fault_class}</span>}
          </h2>
          <p className="muted">
            {incident.time.slice(0, 19).replace("T", " ")} UTC · {incident.scope} · {incident.id}
          </p>
          <p className="message">{incident.template}</p>
          <ul className="chain">
            {attempts.map((attempt) => <PlanView key={attempt.plan.id} attempt={attempt} onChange={onChange} />)}
          </ul>
        </section>
      ))}
    </main>
  );
}
