// The parts of the API's JSON that the pages read. docs/report.md describes the report's fields.

export interface Evidence {
  id: string;
  kind: string;
  summary: string;
  service: string | null;
  time: string | null;
  path: string | null;
  line: number | null;
  text: string | null;
  context: { line: number; text: string }[];
}

export interface Step {
  node: string;
  kind: string;
  detail: string;
  seconds: number;
}

export interface Activity {
  service: string;
  lines: number[];
  alarming: number[];
  healthy_lines: number[];
  healthy_alarming: number[];
}

export interface Report {
  question: string;
  verdict: "diagnosed" | "insufficient_evidence" | "no_anomaly";
  summary: string;
  severity: string | null;
  incident_type: string | null;
  answer: { text: string; evidence: string[] } | null;
  confidence: { level: string; reasons: string[] };
  findings: { role: string; service: string; claim: string; evidence: string[]; fault_class: string | null }[];
  incidents: { service: string; summary: string; incident_type: string; severity: string; evidence: string[] }[];
  chain: { service: string; summary: string; evidence: string; tie: string }[];
  ruled_out: { service: string; message: string; reason: string; evidence: string[] }[];
  gaps: { missing: string; reason: string; command: string | null }[];
  next_steps: string[];
  evidence: Evidence[];
  background: { text: string; passages: { id: string; title: string; source: string; text: string }[] } | null;
  timeline: { start: string; seconds: number; services: Activity[] } | null;
  coverage: {
    sample: boolean;
    assumptions: string[];
    files: { path: string; side: string; format: string; lines: number; not_understood: number }[];
  };
  route: { decided_by: "rules" | "fast_path" | "llm"; score: number | null; threshold: number | null; tier: string | null };
  steps?: Step[];
  seconds: number;
}

export interface Diagnosis {
  id: string;
  asked: string;
  question: string;
  status: string;
  verdict: Report["verdict"] | null;
  error: string | null;
  report: Report | null;
}

export interface Attempt {
  plan: { id: string; action: string | null; target: { name: string } | null; reason: string; risk: string; danger: string; undo: string };
  decision: {
    verdict: string;
    by: string;
    reason: string;
    votes: { agent: string; yes: boolean; weight: number; reason: string }[];
  } | null;
  outcome: { status: string; detail: string };
  started: string | null;
  undone: string | null;
}

export interface History {
  incident: { id: string; scope: string; time: string; service: string; fault_class: string | null; template: string };
  attempts: Attempt[];
}
