import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { defineConfig } from "vite";

// A test compares this digest with the sources, so that the committed bundle cannot fall behind them.
const digest = createHash("sha256");
for (const name of readdirSync("src").sort()) digest.update(readFileSync(`src/${name}`));

// One plain script and one style sheet, so that a report can carry both inside a single file.
export default defineConfig({
  define: { "process.env.NODE_ENV": '"production"' },
  build: {
    outDir: "../logwitness/views/web",
    emptyOutDir: true,
    lib: { entry: "src/main.tsx", name: "logwitness", formats: ["iife"], fileName: () => "app.js", cssFileName: "app" },
  },
  plugins: [
    {
      name: "stamp",
      generateBundle() {
        this.emitFile({ type: "asset", fileName: "sources.sha256", source: digest.copy().digest("hex") });
        this.emitFile({ type: "asset", fileName: "LICENSE-react", source: readFileSync("node_modules/react/LICENSE") });
      },
    },
  ],
});
