import { type FormEvent, useEffect, useState } from "react";
import { call, download, load, useAction, useLoaded } from "./api";
import { type Mark, OpenLogs } from "./Citation";
import { Comparison } from "./Comparison";
import { Conversation } from "./Conversation";
import { Explorer, type View } from "./Explorer";
import { ConfirmDelete, investigate } from "./Home";
import { Alert, CopyButton, Dialog, fileName } from "./parts";
import { attach, checkRoom, chosen, copied } from "./picking";
import { ReportView } from "./ReportView";
import type { Investigated, LogSets } from "./types";

const TABS = { "": "Answer", explore: "Explore", compare: "Compare" };
const MARKS = { noise: "This is noise", cause: "This was the cause", wrong: "This was not the cause" };
const FORMATS = { html: ["HTML", "html"], markdown: ["Markdown", "md"], json: ["JSON", "json"] };

function Feedback({ mark, onSend, onClose }: { mark: Mark; onSend: (note: string) => void; onClose: () => void }) {
  const [note, setNote] = useState("");
  const submit = (event: FormEvent) => (event.preventDefault(), onClose(), onSend(note));
  return (
    <Dialog title={`${MARKS[mark.kind]}: ${fileName(mark.place[0])}:${mark.place[1]}`} onClose={onClose}>
      <form onSubmit={submit}>
        <p className="message">{mark.text}</p>
        <label>
          Why? (optional)
          <input value={note} maxLength={1000} onChange={(event) => setNote(event.target.value)} />
        </label>
        <small>It goes into the server's feedback file, where you can edit or delete it. Later answers use it, and say so.</small>
        <p className="buttons">
          <button type="button" onClick={onClose}>Cancel</button>
          <button className="primary">Remember it</button>
        </p>
      </form>
    </Dialog>
  );
}

export function InvestigationPage({ id, tab: named }: { id: string; tab: string }) {
  const path = `investigations/${id}`;
  const [turn, setTurn] = useState(0);
  const [one, failure] = useLoaded<Investigated>(path, { turn });
  const [view, setView] = useState<View>({ filter: {} });
  const [visited, setVisited] = useState<string[]>([]);
  const [mark, setMark] = useState<Mark | null>(null);
  const [note, setNote] = useState("");
  const [deleting, setDeleting] = useState(false);
  const { busy, error, run } = useAction();
  const tab = named in TABS ? named : "";
  const refresh = () => setTurn((before) => before + 1);
  const change = (action: () => Promise<unknown>) => run(action).finally(refresh);

  useEffect(() => setVisited((before) => [...new Set([...before, tab])]), [tab]);
  useEffect(() => {
    if (!one?.open_until) return;
    const timer = setTimeout(refresh, Math.max(5000, Date.parse(one.open_until) - Date.now() + 500));
    return () => clearTimeout(timer);
  }, [one]);
  if (!one) return <main className="alone">{failure ? <Alert text={failure} /> : <p className="muted">Opening…</p>}</main>;

  // A follow-up's report repeats the diagnosis. The one to show is the last that made one.
  const standing = Math.max(0, one.thread.findLastIndex(({ report }) => !report.answer));
  const { report } = one.thread[standing];
  const files = new Set(report.coverage.files.filter((file) => file.side === "incident").map((file) => file.path));
  const explore = (next: View) => (setView(next), (location.hash = `${path}/explore`), scrollTo(0, 0));
  const logs = one.open_until ? { files, explore, mark: setMark } : null;
  async function addLogs(picked: FileList | null) {
    const added = chosen(picked);
    checkRoom(added, (await load<LogSets>("log-sets")).largest_upload);
    await call(`${path}/uploads`, attach(new FormData(), "logs", await copied(added)));
  }

  return (
    <OpenLogs value={logs}>
      <main className="investigation">
        <div className="bar">
          <nav aria-label="Views">
            {Object.entries(TABS).map(([name, title]) => (
              <a key={name} href={`#${path}/${name}`} aria-current={name === tab ? "page" : undefined}>{title}</a>
            ))}
          </nav>
          <p className="muted kept" role="status">
            {one.open_until
              ? `${one.source ? "The logs stay open until" : "The uploaded logs are deleted at"} ${new Date(one.open_until).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" })}; a question puts that off.`
              : `The ${one.source ? "logs are closed" : "uploaded logs have been deleted"}. The answers stay.`}
          </p>
          <p className="buttons small">
            {logs && (
              <label className="button">
                Add logs
                <input type="file" multiple disabled={busy} onChange={({ target }) => (change(() => addLogs(target.files)), (target.value = ""))} />
              </label>
            )}
            {logs && <button disabled={busy} onClick={() => change(() => call(`${path}/close`, {}))}>{one.source ? "Close the logs" : "Delete the logs now"}</button>}
            {!logs && one.source && <button disabled={busy} onClick={() => run(async () => investigate(await call("diagnoses?keep=true", one.source!)))}>Read them again</button>}
            <button onClick={() => setDeleting(true)}>Delete</button>
            <button className="primary" onClick={() => run(async () => setNote(await (await call(`${path}/note`)).text()))}>Hand-over note</button>
          </p>
        </div>
        <Alert text={error || failure} />
        <div className={`panes on-${tab || "answer"}`}>
          <Conversation path={path} thread={one.thread} waiting={busy} onChange={refresh} />
          <div className="pane">
            <div hidden={!!tab}>
              <ReportView key={standing} report={{ ...report, answer: null }} focus={!tab && !standing}>
                <span className="saves">
                  Save as
                  {Object.entries(FORMATS).map(([format, [title, ending]]) => (
                    <button key={format} className="quiet" onClick={() => run(() => download(`${path}/replies/${standing}?format=${format}`, `logwitness-report.${ending}`))}>{title}</button>
                  ))}
                </span>
              </ReportView>
            </div>
            {tab && !logs && <p className="card muted">This view needs the logs, which are no longer open.</p>}
            {logs && visited.includes("explore") && <Explorer path={path} hidden={tab !== "explore"} turn={standing} view={view} setView={setView} />}
            {logs && visited.includes("compare") && <Comparison path={path} hidden={tab !== "compare"} report={report} turn={standing} />}
          </div>
        </div>
        {mark && <Feedback mark={mark} onClose={() => setMark(null)} onSend={(note) => change(() => call(`${path}/feedback`, { kind: mark.kind, place: mark.place, note }))} />}
        {deleting && <ConfirmDelete entry={one} onClose={() => setDeleting(false)} onYes={() => run(() => call(path, undefined, "DELETE").then(() => (location.hash = "diagnose")))} />}
        {note && (
          <Dialog title="Hand-over note" onClose={() => setNote("")}>
            <p className="buttons small">
              <CopyButton text={note} />
              <button onClick={() => run(() => download(`${path}/note`, "incident-note.md"))}>Save</button>
              <button onClick={() => setNote("")}>Close</button>
            </p>
            <pre tabIndex={0}>{note}</pre>
          </Dialog>
        )}
      </main>
    </OpenLogs>
  );
}
