import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { load } from "./api";
import { Alert, fileName, number, stamp } from "./parts";
import type { Filter, Line, Page, Place } from "./types";

const ROW = 22;
const BLOCK = 200;
const KEPT_BLOCKS = 12;
// Browsers cut off an element some way above this height. A longer list scrolls in proportion.
const TALLEST = 8_000_000;

interface Props {
  path: string;
  filter: Filter;
  around?: Place;
  hidden: boolean;
  onTime: (time: string | null) => void;
  children: (line: Line) => ReactNode;
}

/** The records of one filter. Only the rows in view exist, and only the blocks near them are held. */
export function Records({ path, filter, around, hidden, onTime, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [total, setTotal] = useState<number | null>(null);
  const [blocks, setBlocks] = useState<[number, Line[]][]>([]);
  const [top, setTop] = useState(0);
  const [rows, setRows] = useState(20);
  const [chosen, setChosen] = useState<{ at: number; line?: Line } | null>(null);
  const [error, setError] = useState("");
  const [loading, setLoading] = useState(false);
  // The scroll position that this code set last. Its event must not move the list to a nearby row.
  const placed = useRef(-1);

  const count = total ?? 0;
  const height = Math.min(count * ROW, TALLEST);
  const lastTop = Math.max(0, count - rows);
  const first = Math.min(top, lastTop);
  const lineAt = (at: number) => blocks.find(([block]) => block === Math.floor(at / BLOCK))?.[1][at % BLOCK];
  const shown = Array.from({ length: Math.min(count - Math.floor(first), Math.ceil(rows) + 1) }, (_, row) => Math.floor(first) + row);
  const selected = chosen ? (lineAt(chosen.at) ?? chosen.line) : undefined;
  const pixelsPerRow = lastTop ? (height - rows * ROW) / lastTop : ROW;

  useEffect(() => {
    load<Page>(`${path}/lines`, { filter, around, limit: around ? 1 : BLOCK }).then(
      (page) => {
        setTotal(page.total);
        if (page.focus === null) return setBlocks([[0, page.lines]]);
        setTop(Math.max(0, page.focus - 8)), setChosen({ at: page.focus, line: page.lines[0] });
        box.current?.focus({ preventScroll: true });
      },
      (failure: Error) => setError(failure.message),
    );
    const sizes = new ResizeObserver(() => box.current?.clientHeight && setRows(box.current.clientHeight / ROW));
    sizes.observe(box.current!);
    return () => sizes.disconnect();
  }, []);

  // One request at a time, for what is in view by then: a dragged scroll bar passes thousands of blocks.
  const near = [first, first + rows, first + rows + BLOCK / 2, first - BLOCK / 2].filter((at) => at >= 0 && at < count);
  const missing = near.map((at) => Math.floor(at / BLOCK)).find((block) => !blocks.some(([held]) => held === block));
  useEffect(() => {
    if (missing === undefined || loading || error) return;
    setLoading(true);
    load<Page>(`${path}/lines`, { filter, offset: missing * BLOCK, limit: BLOCK })
      .then((page) => setBlocks((held) => [...held.slice(1 - KEPT_BLOCKS), [missing, page.lines]]))
      .catch((failure: Error) => setError(failure.message))
      .finally(() => setLoading(false));
  }, [missing, loading, error]);

  useLayoutEffect(() => {
    if (hidden || Math.abs(box.current!.scrollTop - first * pixelsPerRow) < 1) return;
    box.current!.scrollTop = first * pixelsPerRow;
    placed.current = box.current!.scrollTop;
  }, [first, pixelsPerRow, hidden]);

  // In a list that scrolls in proportion, the wheel still moves by rows.
  useEffect(() => {
    if (height < TALLEST) return;
    const element = box.current!;
    const wheel = (event: WheelEvent) => {
      if (event.ctrlKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
      event.preventDefault();
      setTop((before) => Math.max(0, Math.min(lastTop, before + event.deltaY / (event.deltaMode ? 1 : ROW))));
    };
    element.addEventListener("wheel", wheel, { passive: false });
    return () => element.removeEventListener("wheel", wheel);
  }, [height, lastTop]);

  const time = (chosen && shown.includes(chosen.at) ? selected : lineAt(Math.floor(first)))?.time ?? null;
  useEffect(() => onTime(time), [time]);

  function scrolled() {
    const { scrollTop, clientHeight } = box.current!;
    if (!clientHeight || scrollTop === placed.current) return;
    placed.current = -1;
    setTop(scrollTop / pixelsPerRow);
  }

  function pressed(event: KeyboardEvent) {
    const page = Math.floor(rows) - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -count, End: count }[event.key];
    if (!step || !count) return;
    event.preventDefault();
    const at = Math.max(0, Math.min(count - 1, (chosen?.at ?? Math.floor(first) - 1) + step));
    setChosen({ at, line: lineAt(at) }), setTop(Math.min(at, Math.max(first, at + 1 - rows)));
  }

  return (
    <>
      <Alert text={error} />
      {error && total !== null && <button onClick={() => setError("")}>Try again</button>}
      <p className="muted" role="status">
        {total === null ? !error && "Searching…" : total ? `${number(total)} record${total === 1 ? "" : "s"}` : "No record matches."}
      </p>
      <div ref={box} className="records" role="listbox" aria-label="Records" tabIndex={0} aria-activedescendant={chosen ? `record-${chosen.at}` : undefined} onScroll={scrolled} onKeyDown={pressed}>
        <div style={{ height }}>
          <div className="window" style={{ height: Math.min(height, rows * ROW) }}>
            <div style={{ transform: `translateY(${-(first % 1) * ROW}px)` }}>
              {shown.map((at) => {
                const line = lineAt(at);
                return (
                  <div key={at} id={`record-${at}`} role="option" aria-selected={at === chosen?.at} aria-posinset={at + 1} aria-setsize={count} className={`record ${line?.level ?? ""}`} onClick={() => setChosen({ at, line })}>
                    <span>{line?.time?.slice(11, 19)}</span>
                    <span>{line?.service}</span>
                    <span>
                      {line?.evidence && <b>{line.evidence}</b>}
                      {!!line?.more.length && <i>+{line.end_line - line.line}</i>}
                      {line ? line.message || line.text : "…"}
                    </span>
                  </div>
                );
              })}
            </div>
          </div>
        </div>
      </div>
      {selected && (
        <section className="selected" aria-label="The chosen record">
          <p className="muted" title={selected.path}>
            {[`${fileName(selected.path)}:${selected.line}`, selected.time && `${stamp(selected.time)} UTC`, selected.service, selected.level].filter(Boolean).join(" · ")}
          </p>
          <pre>{[selected.text, ...selected.more].join("\n")}</pre>
          {children(selected)}
        </section>
      )}
    </>
  );
}
