import { type PointerEvent, useState } from "react";
import { number, stamp } from "./parts";
import type { Counts } from "./types";

const HEIGHT = 60;

/** Drag over it to choose a time. `at` marks where the list stands. */
export function Histogram(props: { counts: Counts; at?: string | null; onRange: (since: string, until: string) => void }) {
  const { counts, at, onRange } = props;
  const [drag, setDrag] = useState<[number, number] | null>(null);
  if (!counts.start) return null;
  const [start, periods, most] = [Date.parse(counts.start), counts.lines.length, Math.max(1, ...counts.lines)];
  const time = (period: number) => start + period * counts.seconds * 1000;
  const clock = (period: number) => (periods * counts.seconds > 86400 ? stamp(time(period)).slice(5, 16) : stamp(time(period)).slice(11));
  const under = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.max(0, Math.min(periods - 1, Math.floor(((clientX - left) / width) * periods)));
  };
  const [from, to] = drag ? [Math.min(...drag), Math.max(...drag) + 1] : [0, 0];
  const bar = (kind: string) => (count: number, period: number) => {
    const height = count && Math.max(1.5, HEIGHT * Math.sqrt(count / most));
    const said = `${clock(period)}: ${number(counts.lines[period])} records, ${number(counts.alarming[period])} alarming`;
    return <rect key={period} className={kind} x={period + 0.06} width={0.88} y={HEIGHT - height} height={height}><title>{said}</title></rect>;
  };
  const mark = at ? (Date.parse(at) - start) / 1000 / counts.seconds : null;
  return (
    <div className="histogram">
      <svg
        viewBox={`0 0 ${periods} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Records over time. Drag over it, or fill in From and To."
        onPointerDown={(event) => event.button || (event.currentTarget.setPointerCapture(event.pointerId), setDrag([under(event), under(event)]))}
        onPointerMove={(event) => drag && setDrag([drag[0], under(event)])}
        onPointerCancel={() => setDrag(null)}
        onPointerUp={() => drag && (setDrag(null), onRange(new Date(time(from)).toISOString(), new Date(time(to)).toISOString()))}
      >
        <g>{counts.lines.map(bar("routine"))}</g>
        <g>{counts.alarming.map(bar("alarming"))}</g>
        {mark !== null && <line className="mark" x1={mark} x2={mark} y1={0} y2={HEIGHT} />}
        {drag && <rect className="dragged" x={from} width={to - from} height={HEIGHT} />}
      </svg>
      <div className="axis">
        {drag ? <span>{clock(from)} to {clock(to)}</span> : [0, 0.25, 0.5, 0.75, 1].map((share) => <span key={share}>{clock(share * periods)}</span>)}
      </div>
    </div>
  );
}
