import type { Activity, Evidence, Report } from "./types";

const HEIGHT = 20;

function Bars({ lines, alarming, most, down }: { lines: number[]; alarming: number[]; most: number; down?: boolean }) {
  // On a square-root scale, a few errors still show beside hundreds of routine lines.
  const bar = (count: number, at: number, kind: string) => {
    const height = count && Math.max(1.5, HEIGHT * Math.sqrt(count / most));
    return <rect key={kind + at} className={kind} x={at + 0.08} width={0.84} y={down ? HEIGHT + 1 : HEIGHT - height} height={height} />;
  };
  return (
    <g className={down ? "healthy" : undefined}>
      {lines.map((count, at) => bar(count, at, "routine"))}
      {alarming.map((count, at) => bar(count, at, "alarming"))}
    </g>
  );
}

function Row({ activity, mark }: { activity: Activity; mark: number | null }) {
  const { service, lines, alarming, healthy_lines, healthy_alarming } = activity;
  const most = Math.max(1, ...lines, ...healthy_lines);
  const total = (counts: number[]) => counts.reduce((sum, count) => sum + count, 0);
  const said = `${service}: ${total(alarming)} alarming of ${total(lines)} lines`;
  return (
    <svg viewBox={`0 0 ${lines.length} ${2 * HEIGHT + 1}`} preserveAspectRatio="none" role="img" aria-label={said}>
      <title>{said}</title>
      <Bars lines={lines} alarming={alarming} most={most} />
      <Bars lines={healthy_lines} alarming={healthy_alarming} most={most} down />
      {mark !== null && <line className="mark" x1={mark} x2={mark} y1={0} y2={2 * HEIGHT + 1} />}
    </svg>
  );
}

export function Timeline({ timeline, cause }: { timeline: NonNullable<Report["timeline"]>; cause?: Evidence }) {
  const start = Date.parse(timeline.start);
  const periods = timeline.services[0]?.lines.length ?? 0;
  const mark = cause?.time ? (Date.parse(cause.time) - start) / 1000 / timeline.seconds : null;
  const long = periods * timeline.seconds > 86400;
  const clock = (period: number) => new Date(start + period * timeline.seconds * 1000).toISOString().slice(long ? 5 : 11, long ? 16 : 19).replace("T", " ");
  const compared = timeline.services.some((one) => one.healthy_lines.length);
  return (
    <section className="card">
      <h2>Time line</h2>
      <p className="legend">
        <span className="key routine" /> lines <span className="key alarming" /> warnings and errors
        {mark !== null && <><span className="key cause" /> the cause</>}
        {compared && <span className="muted"> · the incident points up, the healthy logs down</span>}
      </p>
      <div className="timeline">
        {timeline.services.map((activity) => (
          <div key={activity.service} className={activity.service === cause?.service ? "at-fault" : undefined}>
            <span>{activity.service}</span>
            <Row activity={activity} mark={mark} />
          </div>
        ))}
        <div>
          <span className="muted">UTC</span>
          <div className="axis">
            {[0, 0.25, 0.5, 0.75, 1].map((share) => (
              <span key={share}>{clock(share * periods)}</span>
            ))}
          </div>
        </div>
      </div>
    </section>
  );
}
