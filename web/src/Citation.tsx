import { createContext, useContext } from "react";
import type { View } from "./Explorer";
import { CopyButton, fileName, stamp } from "./parts";
import type { Evidence, Place } from "./types";

export interface Mark {
  kind: "noise" | "cause" | "wrong";
  place: Place;
  text: string;
}

/** What can be done while an investigation has its logs. A saved report has none of it. */
export const OpenLogs = createContext<{ files: Set<string>; explore: (view: View) => void; mark: (mark: Mark) => void } | null>(null);

export function MarkButtons({ place, text, blamed }: { place: Place; text: string; blamed?: boolean }) {
  const logs = useContext(OpenLogs);
  const button = (kind: Mark["kind"], label: string) => <button className="quiet" onClick={() => logs?.mark({ kind, place, text })}>{label}</button>;
  return <>{button("noise", "This is noise")}{blamed ? button("wrong", "Wrong: not the cause") : null}{button("cause", "This was the cause")}</>;
}

/** A link to a store. Anything but a web address is left out. */
function StoreLink({ to, children }: { to: string | null; children: string }) {
  return to && /^https?:\/\//i.test(to) ? <a href={to} target="_blank" rel="noreferrer">{children}</a> : null;
}

function Metric({ series }: { series: NonNullable<Evidence["series"]> }) {
  const { values, start, seconds } = series;
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(0, ...known), Math.max(...known)];
  // A missing value lifts the pen, and "h0" leaves a dot where a value stands alone.
  const line = values.map((value, at) => (value === null ? "" : `${at && values[at - 1] !== null ? "L" : "M"}${at} ${19 - (18 * (value - low)) / (high - low || 1)}h0`));
  return (
    <figure className="metric">
      <svg viewBox={`0 0 ${Math.max(1, values.length - 1)} 20`} preserveAspectRatio="none" role="img" aria-label={series.query}><path d={line.join("")} /></svg>
      <figcaption className="muted">
        <code>{series.query}</code> from {stamp(start)} to {stamp(Date.parse(start) + (values.length - 1) * seconds * 1000).slice(11)} UTC
        {known.length > 0 && `, at most ${Number(high.toPrecision(3))}`}. <StoreLink to={series.link}>Open in Prometheus</StoreLink>
      </figcaption>
    </figure>
  );
}

/** A quoted line, which opens among its neighbours. Other evidence is a sentence. */
export function Citation({ item, open = false, blamed }: { item: Evidence | undefined; open?: boolean; blamed?: boolean }) {
  const logs = useContext(OpenLogs);
  if (!item) return null;
  if (item.path === null || item.line === null || item.text === null)
    return <><p className="muted measure">{item.summary}</p>{item.series && <Metric series={item.series} />}</>;
  const place: Place = [item.path, item.line];
  const lines = [...item.context, { line: item.line, text: item.text }].sort((a, b) => a.line - b.line);
  const explorable = logs?.files.has(item.path) && logs;
  return (
    <div className="cite">
      <details className="citation" open={open}>
        <summary title={item.path}>{item.id} {fileName(item.path)}:{item.line}</summary>
        <div className="lines" tabIndex={0} role="group" aria-label={`${item.path}, around line ${item.line}`}>
          {lines.map(({ line, text }) => (
            <div key={line} className={line === item.line ? "cited" : undefined}>
              <span>{line}</span>
              <code>{text}</code>
            </div>
          ))}
        </div>
        {item.origin && (
          <p className="muted">
            Record <code>{item.origin.id}</code> of <code>{item.origin.store}</code> <StoreLink to={item.origin.link}>Open in the store</StoreLink>
          </p>
        )}
        {explorable && <MarkButtons place={place} text={item.text} blamed={blamed} />}
      </details>
      {explorable && <button className="quiet jump" aria-label={`Explore around ${item.id}`} onClick={() => explorable.explore({ filter: {}, around: place })}>Explore</button>}
    </div>
  );
}

export function Command({ text }: { text: string }) {
  return (
    <div className="command">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}
