import { createRoot } from "react-dom/client";
import { App } from "./App";
import { ThemeButton, restoreTheme } from "./parts";
import { ReportView } from "./ReportView";
import "./styles.css";

restoreTheme();

// A saved report carries its data in the page. Without any, this is the dashboard.
const saved = document.getElementById("report")?.textContent;

createRoot(document.getElementById("root")!).render(
  saved ? (
    <>
      <header>
        <h1>logwitness</h1>
        <ThemeButton />
      </header>
      <main className="alone">
        <ReportView report={JSON.parse(saved)} />
      </main>
    </>
  ) : (
    <App />
  ),
);
