import { useEffect, useState } from "react";
import { NEEDS_TOKEN, keepToken, usePolled } from "./api";
import { Diagnose } from "./Diagnose";
import { Incidents, isWaiting } from "./Incidents";
import type { History } from "./types";

export function ThemeButton() {
  const [dark, setDark] = useState(matchMedia("(prefers-color-scheme: dark)").matches);
  const turn = () => {
    document.documentElement.dataset.theme = dark ? "light" : "dark";
    setDark(!dark);
  };
  return (
    <button className="quiet theme" onClick={turn}>
      {dark ? "Light" : "Dark"} theme
    </button>
  );
}

function TokenForm() {
  const submit = (form: FormData) => {
    keepToken(String(form.get("token")).trim());
    location.reload();
  };
  return (
    <main className="alone">
      <form className="card" action={submit}>
        <label>
          This server needs its token (LOGWITNESS_TOKEN)
          <input name="token" type="password" autoFocus required />
        </label>
        <button className="primary">Continue</button>
      </form>
    </main>
  );
}

export function App() {
  const [page, setPage] = useState(location.hash);
  const [locked, setLocked] = useState(false);
  const [turn, setTurn] = useState(0);
  const [histories, error] = usePolled<History[]>("incidents", turn);
  useEffect(() => {
    addEventListener("hashchange", () => setPage(location.hash));
    addEventListener(NEEDS_TOKEN, () => setLocked(true));
  }, []);
  const waiting = histories?.flatMap((history) => history.attempts).filter(isWaiting).length;
  const incidents = page === "#incidents";
  return (
    <>
      <header>
        <h1>logwitness</h1>
        <nav>
          <a href="#diagnose" aria-current={incidents ? undefined : "page"}>
            Diagnose
          </a>
          <a href="#incidents" aria-current={incidents ? "page" : undefined}>
            Incidents {waiting ? <span className="tag warn">{waiting} waiting</span> : null}
          </a>
        </nav>
        <ThemeButton />
      </header>
      {locked ? <TokenForm /> : <Diagnose hidden={incidents} />}
      {!locked && incidents && <Incidents histories={histories} error={error} onChange={() => setTurn(turn + 1)} />}
    </>
  );
}
