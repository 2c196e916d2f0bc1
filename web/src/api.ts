import { useEffect, useState } from "react";
import type { Diagnosis, Step } from "./types";

const TOKEN = "logwitness-token";
export const NEEDS_TOKEN = "logwitness-needs-token";
const SILENT = "The server does not answer.";

/** Keeps the token if the server takes it. One that cannot even be sent in a header is simply wrong. */
export async function signIn(token: string) {
  const sendable = /^[ -~]+$/.test(token);
  const asked = sendable && fetch("api/log-sets", { headers: { Authorization: `Bearer ${token}` } });
  const response = asked && (await asked.catch(() => Promise.reject(new Error(SILENT))));
  if (!response) throw new Error("Wrong token: it has a character that no token has, such as a curly quote.");
  if (response.status === 401) throw new Error("Wrong token.");
  sessionStorage.setItem(TOKEN, token);
}

export async function call(path: string, body?: FormData | object, method = body ? "POST" : "GET"): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const json = body !== undefined && !(body instanceof FormData);
  const response = await fetch(`api/${path}`, {
    method,
    body: json ? JSON.stringify(body) : (body as FormData | undefined),
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...(json && { "Content-Type": "application/json" }) },
  }).catch(() => Promise.reject(new Error(SILENT)));
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event(NEEDS_TOKEN));
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(Array.isArray(detail) ? detail.map((fault) => fault.msg.replace("Value error, ", "")).join("; ") : detail);
}

export const load = async <T>(path: string, body?: FormData | object): Promise<T> => (await call(path, body)).json();

export async function download(path: string, name: string, body?: object) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await call(path, body)).blob());
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Reads the server-sent events with fetch, since EventSource cannot send a token. */
export async function follow(id: string, onStep: (step: Step) => void): Promise<Diagnosis> {
  const reader = (await call(`diagnoses/${id}/steps`)).body!.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read();
    if (done) throw new Error("The server stopped before it had an answer.");
    const events = (unread + value).split("\n\n");
    unread = events.pop()!;
    for (const event of events) {
      const data = JSON.parse(event.slice(event.indexOf("data: ") + 6));
      if (event.startsWith("event: end")) return data;
      onStep(data);
    }
  }
}

interface Loading {
  body?: object;
  /** It is fetched again whenever this changes, and every so many `seconds`. */
  turn?: unknown;
  seconds?: number;
}

/** The answer of a route, and the error if the last try failed. A late answer to an earlier request is dropped. */
export function useLoaded<T>(path: string, { body, turn, seconds }: Loading = {}): [T | null, string] {
  const [value, setValue] = useState<T | null>(null);
  const [error, setError] = useState("");
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const get = () =>
      load<T>(path, body)
        .then((loaded) => wanted && (setValue(loaded), setError("")))
        .catch((failure: Error) => wanted && setError(failure.message))
        .then(() => void (wanted && seconds && (timer = setTimeout(get, seconds * 1000))));
    get();
    return () => ((wanted = false), clearTimeout(timer));
  }, [path, JSON.stringify(body), turn]);
  return [value, error];
}

/** Runs what a button asks for, and holds its error. `run` says whether it worked. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  async function run(action: () => Promise<unknown>): Promise<boolean> {
    setBusy(true), setError("");
    const worked = await action().then(() => true, (failure: Error) => (setError(failure.message), false));
    setBusy(false);
    return worked;
  }
  return { busy, error, run };
}
