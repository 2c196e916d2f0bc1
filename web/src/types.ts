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
  origin: { store: string; id: string; link: string | null } | null;
  series: { query: string; start: string; seconds: number; values: (number | null)[]; link: string } | null;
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
  answer: {
    text: string;
    evidence: string[];
    declined: boolean;
    reading: string;
    table: { columns: string[]; rows: (string | number | null)[][]; total: number } | null;
  } | null;
  confidence: { level: string; reasons: string[]; probability: number | null };
  findings: { role: string; service: string; claim: string; evidence: string[]; fault_class: string | null; probability: number | null }[];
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
    baseline: string[];
    notes: string[];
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

export interface LogSets {
  log_sets: string[];
  baselines: string[];
  largest_upload: number;
  keep_minutes: number;
}

export interface Entry {
  id: string;
  asked: string;
  question: string;
  verdict: Report["verdict"];
  summary: string;
}

export interface Reply {
  said: string;
  report: Report;
}

export interface Investigated extends Entry {
  open_until: string | null;
  source: object | null;
  thread: Reply[];
}

export type Place = [path: string, line: number];

export interface Filter {
  since?: string;
  until?: string;
  services?: string[];
  levels?: string[];
  statuses?: string[];
  files?: string[];
  templates?: string[];
  ids?: string[];
  text?: string[];
  alarming?: boolean;
  without?: Filter[];
}

export interface Line {
  path: string;
  line: number;
  end_line: number;
  time: string | null;
  service: string;
  level: string | null;
  text: string;
  message: string;
  more: string[];
  template: string;
  evidence: string | null;
}

export interface Page {
  lines: Line[];
  total: number;
  focus: number | null;
}

export interface Counts {
  start: string | null;
  seconds: number;
  lines: number[];
  alarming: number[];
}

export type Choices = Record<"services" | "levels" | "files", Record<string, number>>;

export interface Change {
  change: "new" | "more" | "value" | "fewer" | "gone";
  service: string;
  status: number | null;
  template: string;
  before: number;
  after: number;
  factor: number | null;
  value: string;
  before_periods: number[];
  after_periods: number[];
  example: string;
  time: string | null;
  path: string;
  line: number;
  filter: Filter;
}

export interface Changes {
  before: string;
  after: string;
  rows: Change[];
  unchanged: number;
  notes: string[];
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
  incident: { id: string; scope: string; time: string; service: string; fault_class: string | null; template: string; diagnosis: string };
  attempts: Attempt[];
}
