import { useState } from "react";
import type { Evidence } from "./types";

/** A quoted line, which opens among its neighbours. Other evidence is a sentence. */
export function Citation({ item, open = false }: { item: Evidence | undefined; open?: boolean }) {
  if (!item) return null;
  if (item.line === null || item.text === null) return <p className="muted measure">{item.summary}</p>;
  const lines = [...item.context, { line: item.line, text: item.text }].sort((a, b) => a.line - b.line);
  return (
    <details className="citation" open={open}>
      <summary title={item.path ?? ""}>
        {item.path?.split("/").at(-1)}:{item.line}
      </summary>
      <div className="lines" tabIndex={0} role="group" aria-label={`${item.path}, around line ${item.line}`}>
        {lines.map(({ line, text }) => (
          <div key={line} className={line === item.line ? "cited" : undefined}>
            <span>{line}</span>
            <code>{text}</code>
          </div>
        ))}
      </div>
    </details>
  );
}

export function Command({ text }: { text: string }) {
  const [said, setSaid] = useState("Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setSaid("Copied");
    } catch {
      setSaid("Select it to copy");
    }
  }
  return (
    <div className="command">
      <code>{text}</code>
      <button onClick={copy} aria-live="polite">
        {said}
      </button>
    </div>
  );
}
