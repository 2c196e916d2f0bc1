import { type FormEvent, useContext, useEffect, useRef, useState } from "react";
import { call, download, useAction } from "./api";
import { OpenLogs } from "./Citation";
import { Alert } from "./parts";
import { AnswerView, headline } from "./ReportView";
import type { Reply } from "./types";

const OFFERS = ["has it recovered?", "what happened before that?", "what is new?", "errors per service"];

/** The thread of follow-ups. A first question that asked why has its answer in the report beside it. */
export function Conversation(props: { path: string; thread: Reply[]; waiting: boolean; onChange: () => void }) {
  const { path, thread, waiting, onChange } = props;
  const open = useContext(OpenLogs) !== null;
  const [question, setQuestion] = useState("");
  const { busy, error, run } = useAction();
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const last = list.current?.lastElementChild as HTMLElement | null;
    if (last) list.current!.scrollTop = last.offsetTop;
  }, [thread.length]);

  async function ask(query: string) {
    if (busy || !query.trim()) return;
    if (await run(() => call(`${path}/questions`, { query }))) setQuestion((now) => (now === query ? "" : now));
    onChange();
  }
  const submit = (event: FormEvent) => (event.preventDefault(), ask(question));
  const offers = OFFERS.filter((offer) => !thread.some(({ said }) => said === offer));
  return (
    <section className="card conversation" aria-label="Follow-ups">
      <h2>Follow up</h2>
      <ol ref={list} className="plain" aria-live="polite">
        {thread.map(({ said, report }, at) =>
          !at && !report.answer ? null : (
            <li key={at}>
              <p className="said">{said}</p>
              {report.answer ? (
                <AnswerView report={report}>
                  {report.answer.table && <button className="quiet" onClick={() => run(() => download(`${path}/replies/${at}?format=csv`, "logwitness-rows.csv"))}>Save as CSV</button>}
                </AnswerView>
              ) : (
                <p><b>{headline(report)}.</b> {report.summary}</p>
              )}
              {report.coverage.notes.filter((note) => !thread[at - 1]?.report.coverage.notes.includes(note)).map((note) => <p key={note} className="warn">{note}</p>)}
            </li>
          ),
        )}
      </ol>
      {(busy || waiting) && <p className="muted" role="status">Working…</p>}
      <Alert text={error} />
      {open ? (
        <form className="ask" onSubmit={submit}>
          <input aria-label="Ask a follow-up" placeholder="why not the disk?" maxLength={4000} value={question} onChange={(event) => setQuestion(event.target.value)} />
          <button className="primary">Ask</button>
        </form>
      ) : (
        <p className="muted">A follow-up needs the logs.</p>
      )}
      {open && thread.length < 3 && <p className="buttons offers">{offers.map((offer) => <button key={offer} onClick={() => ask(offer)}>{offer}</button>)}</p>}
    </section>
  );
}
