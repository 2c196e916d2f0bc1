import type { Step } from "./types";

const NODES = ["monitor", "compare", "retrieve", "classify", "diagnose", "tools", "verify", "explain", "plan", "report"];

/** The graph's nodes in their order. One that the route went round stays dashed. */
export function Graph({ steps, running }: { steps: Step[]; running: boolean }) {
  const visited = new Set(steps.map((step) => step.node));
  const current = running ? steps.at(-1)?.node : undefined;
  return (
    <ol className="graph" aria-label="The graph">
      {NODES.map((node) => {
        const state = node === current ? "current" : visited.has(node) ? "visited" : "unvisited";
        const said = steps.filter((step) => step.node === node).map((step) => step.detail);
        return (
          <li key={node} className={state} title={said.join("\n") || "not on this route"} aria-label={`${node}: ${state}`}>
            {node}
          </li>
        );
      })}
    </ol>
  );
}
