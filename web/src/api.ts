import { useEffect, useState } from "react";
import type { Diagnosis, Step } from "./types";

const TOKEN = "logwitness-token";
export const NEEDS_TOKEN = "logwitness-needs-token";

export function keepToken(token: string) {
  sessionStorage.setItem(TOKEN, token);
}

export async function call(path: string, body?: FormData | object): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const json = body !== undefined && !(body instanceof FormData);
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    body: json ? JSON.stringify(body) : (body as FormData | undefined),
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...(json && { "Content-Type": "application/json" }) },
  }).catch(() => Promise.reject(new Error("The server does not answer.")));
  if (response.ok) return response;
  if (response.status === 401) window.dispatchEvent(new Event(NEEDS_TOKEN));
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(Array.isArray(detail) ? detail.map((fault) => fault.msg).join("; ") : detail);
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

/** The answer of a route, fetched again every few seconds and whenever `turn` changes. */
export function usePolled<T>(path: string, turn: unknown = 0): [T | null, string] {
  const [value, setValue] = useState<T | null>(null);
  const [error, setError] = useState("");
  useEffect(() => {
    const load = () =>
      call(path)
        .then((response) => response.json())
        .then((loaded) => (setValue(loaded), setError("")))
        .catch((failure: Error) => setError(failure.message));
    load();
    const timer = setInterval(load, 2000);
    return () => clearInterval(timer);
  }, [path, turn]);
  return [value, error];
}
