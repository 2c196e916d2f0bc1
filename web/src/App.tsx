import { type FormEvent, useEffect, useState } from "react";
import { NEEDS_TOKEN, signIn, useAction, useLoaded } from "./api";
import { Home } from "./Home";
import { Incidents, isWaiting } from "./Incidents";
import { InvestigationPage } from "./InvestigationPage";
import { Alert, ThemeButton } from "./parts";
import type { History } from "./types";

function TokenForm({ onDone }: { onDone: () => void }) {
  const [token, setToken] = useState("");
  const { error, run } = useAction();
  const submit = (event: FormEvent) => (event.preventDefault(), run(() => signIn(token.trim()).then(onDone)));
  return (
    <main className="alone">
      <form className="card" onSubmit={submit}>
        <label>
          This server needs its token (LOGWITNESS_TOKEN)
          <input type="password" autoFocus required value={token} onChange={(event) => setToken(event.target.value)} />
        </label>
        <Alert text={error} />
        <button className="primary">Continue</button>
      </form>
    </main>
  );
}

function Pages({ hash }: { hash: string }) {
  const [histories, error] = useLoaded<History[]>("incidents", { seconds: 2 });
  const waiting = histories?.flatMap((history) => history.attempts).filter(isWaiting).length;
  const [, id, tab] = /^#investigations\/(\w+)\/?(\w*)/.exec(hash) ?? [];
  const incidents = hash === "#incidents";
  return (
    <>
      <header>
        <h1>logwitness</h1>
        <nav aria-label="Pages">
          <a href="#diagnose" aria-current={incidents || id ? undefined : "page"}>Diagnose</a>
          <a href="#incidents" aria-current={incidents ? "page" : undefined}>
            Incidents{waiting ? <span className="tag warn">{waiting}<span className="wide"> waiting</span></span> : null}
          </a>
        </nav>
        <ThemeButton />
      </header>
      {id ? <InvestigationPage key={id} id={id} tab={tab} /> : <Home hidden={incidents} />}
      {incidents && <Incidents histories={histories} error={error} />}
    </>
  );
}

export function App() {
  const [hash, setHash] = useState(location.hash);
  const [locked, setLocked] = useState(false);
  useEffect(() => {
    addEventListener("hashchange", () => setHash(location.hash));
    addEventListener(NEEDS_TOKEN, () => setLocked(true));
  }, []);
  if (!locked) return <Pages hash={hash} />;
  return (
    <>
      <header>
        <h1>logwitness</h1>
        <ThemeButton />
      </header>
      <TokenForm onDone={() => setLocked(false)} />
    </>
  );
}
