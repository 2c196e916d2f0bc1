import { type ReactNode, useEffect, useId, useRef, useState } from "react";

export const number = (count: number) => count.toLocaleString("en");
export const percent = (share: number) => (share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : `${Math.round(share * 100)}%`);
/** A time in UTC, as the logs' time line has it. */
export const stamp = (time: string | number) => new Date(time).toISOString().slice(0, 19).replace("T", " ");
export const fileName = (path: string) => path.split("/").at(-1);

/** A time as it is typed, in UTC. One with no date falls on the day of `near`. */
export function readTime(typed: string, near: string | null | undefined): string | undefined {
  if (!typed.trim()) return undefined;
  const [, day = near?.slice(0, 10), hour, rest] = /^(?:(\d{4}-\d\d-\d\d)[ T]+)?(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)Z?$/.exec(typed.trim()) ?? [];
  const time = Date.parse(`${day}T${hour?.padStart(2, "0")}${rest}Z`);
  if (Number.isNaN(time)) throw new Error(`“${typed}” is not a time. Write 09:30, or 2026-03-10 09:30:00.`);
  return new Date(time).toISOString();
}

/** An error, which scrolls into view when it appears. */
export function Alert({ text }: { text: string }) {
  const shown = useRef<HTMLParagraphElement>(null);
  useEffect(() => void shown.current?.scrollIntoView({ block: "nearest" }), [text]);
  return text ? <p ref={shown} className="alert" role="alert">{text[0].toUpperCase() + text.slice(1)}</p> : null;
}

export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current!.showModal();
    return () => opener?.focus({ preventScroll: true });
  }, []);
  return (
    <dialog ref={dialog} className="card" aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

/** Asks once. The focus starts on Cancel, so that a second Enter does nothing. */
export function Confirm(props: { title: string; yes: string; onYes: () => void; onClose: () => void; children?: ReactNode }) {
  const { title, yes, onYes, onClose, children } = props;
  return (
    <Dialog title={title} onClose={onClose}>
      {children}
      <p className="buttons">
        <button onClick={onClose}>Cancel</button>
        <button className="primary" onClick={() => (onClose(), onYes())}>{yes}</button>
      </p>
    </Dialog>
  );
}

export function CopyButton({ text }: { text: string }) {
  const [said, setSaid] = useState("Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setSaid("Copied");
    } catch {
      setSaid("Select it to copy");
    }
  }
  return <button onClick={copy} aria-live="polite">{said}</button>;
}

const THEME = "logwitness-theme";

/** A saved report may be opened where a page has no storage; its theme then lasts until it is closed. */
function remembered(theme?: string): string | null {
  try {
    if (theme) localStorage.setItem(THEME, theme);
    return localStorage.getItem(THEME);
  } catch {
    return null;
  }
}

export function restoreTheme() {
  const theme = remembered();
  if (theme) document.documentElement.dataset.theme = theme;
}

export function ThemeButton() {
  const root = document.documentElement.dataset;
  const [dark, setDark] = useState(root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
  const turn = () => (remembered((root.theme = dark ? "light" : "dark")), setDark(!dark));
  return <button className="quiet theme" onClick={turn}>{dark ? "Light" : "Dark"} theme</button>;
}
