import { type FormEvent, useEffect, useMemo, useState } from "react";
import { useAction, useLoaded } from "./api";
import { MarkButtons } from "./Citation";
import { Histogram } from "./Histogram";
import { Alert, number, readTime, stamp } from "./parts";
import { Records } from "./Records";
import type { Choices, Counts, Filter, Line, Place } from "./types";

/** Which records to show, and the one to stand at. */
export interface View {
  filter: Filter;
  around?: Place;
}

// A token with a digit that is long enough to be a request, a trace or an address.
const ID = /\b(?:\d{1,3}(?:\.\d{1,3}){3}|(?=[\w-]*\d)(?=[\w-]*[a-z])(?!\d{4}-\d\d-\d\dT)[a-z\d][\w-]{11,})\b/gi;
const typedOf = ({ text, ids, since, until }: Filter) => ({ text: text?.join(" ") ?? "", ids: ids?.join(" ") ?? "", since: since ? stamp(since) : "", until: until ? stamp(until) : "" });
const isSet = (value: unknown) => (Array.isArray(value) ? value.length > 0 : !!value);

export function Explorer(props: { path: string; hidden: boolean; turn: number; view: View; setView: (view: View) => void }) {
  const { path, hidden, turn, view, setView } = props;
  const { filter } = view;
  const [choices] = useLoaded<Choices>(`${path}/choices`, { turn });
  const [whole] = useLoaded<Counts>(`${path}/histogram`, { body: { periods: 2 }, turn });
  const [counts] = useLoaded<Counts>(`${path}/histogram`, { body: { filter }, turn });
  const [typed, setTyped] = useState(typedOf(filter));
  const [time, setTime] = useState<string | null>(null);
  const { error, run } = useAction();
  const search = useMemo(() => Math.random(), [view, turn]);
  useEffect(() => setTyped(typedOf(filter)), [view]);

  const narrow = (change: Filter, around?: Place) =>
    run(async () => {
      const day = time ?? whole?.start;
      const text = typed.text.trim();
      const written = { text: text ? [text] : [], ids: typed.ids.split(/\s+/).filter(Boolean), since: readTime(typed.since, day), until: readTime(typed.until, day) };
      setView({ filter: { ...filter, ...written, ...change }, around });
    });
  const submit = (event: FormEvent) => (event.preventDefault(), narrow({}));
  const field = (name: keyof typeof typed, label: string, placeholder: string) => (
    <label>
      {label}
      <input value={typed[name]} placeholder={placeholder} maxLength={1000} onChange={(event) => setTyped({ ...typed, [name]: event.target.value })} />
    </label>
  );
  const menu = (name: "services" | "files", label: string) => (
    <label>
      {label}
      <select value={filter[name]?.[0] ?? ""} onChange={({ target }) => narrow({ [name]: target.value ? [target.value] : [] })}>
        <option value="">all</option>
        {Object.entries(choices?.[name] ?? {}).map(([value, count]) => <option key={value} value={value}>{value} ({number(count)})</option>)}
      </select>
    </label>
  );
  const actions = (line: Line) => {
    const place: Place = [line.path, line.line];
    const show = (label: string, next: Filter) => <button key={label} className="quiet" onClick={() => setView({ filter: next, around: place })}>{label}</button>;
    return (
      <p>
        {show("Lines like this", { templates: [line.template] })}
        <button className="quiet" onClick={() => narrow({ without: [...(filter.without ?? []), { templates: [line.template] }] }, place)}>Hide lines like this</button>
        {Object.values(filter).some(isSet) && show("Among all lines", {})}
        {[...new Set(line.text.match(ID))].slice(0, 3).map((id) => show(`Follow ${id}`, { ids: [id] }))}
        <MarkButtons place={place} text={line.text} />
      </p>
    );
  };

  return (
    <section className="card" hidden={hidden} aria-label="Explorer">
      <form className="filters" onSubmit={submit}>
        {field("text", "Text", "timed out")}
        {field("ids", "Id or address", "req-4f2a")}
        {field("since", "From (UTC)", "09:30")}
        {field("until", "To (UTC)", "09:45")}
        {menu("services", "Service")}
        {menu("files", "File")}
        <label>
          Level
          <select value={filter.alarming ? "alarming" : (filter.levels?.[0] ?? "")} onChange={({ target: { value } }) => narrow({ alarming: value === "alarming", levels: value && value !== "alarming" ? [value] : [] })}>
            <option value="">all</option>
            <option value="alarming">warnings and failures</option>
            {Object.entries(choices?.levels ?? {}).map(([level, count]) => <option key={level} value={level}>{level} ({number(count)})</option>)}
          </select>
        </label>
        <p className="buttons">
          <button className="primary">Filter</button>
          <button type="button" onClick={() => run(async () => setView({ filter: {} }))}>Clear</button>
        </p>
      </form>
      <p className="buttons offers">
        {isSet(filter.templates) && <button onClick={() => narrow({ templates: [], statuses: [] })}>Only one template ✕</button>}
        {isSet(filter.without) && <button onClick={() => narrow({ without: [] })}>Templates hidden: {filter.without!.length} ✕</button>}
      </p>
      <Alert text={error} />
      {counts && <Histogram counts={counts} at={time} onRange={(since, until) => narrow({ since, until })} />}
      <Records key={search} path={path} filter={filter} around={view.around} hidden={hidden} onTime={setTime}>{actions}</Records>
    </section>
  );
}
