// A quotes API with its settings in etcd and its prices from a rates service. `node gateway.js rates` is that service.
const fs = require("fs");
const http = require("http");

const name = process.argv[2];
const log = (level, msg, fields) =>
  console.log(JSON.stringify({ time: new Date().toISOString(), level, service: name, pid: process.pid, msg, ...fields }));
const kept = [];

function call(port, path, body) {
  return new Promise((resolve, reject) => {
    const request = http.request({ host: "127.0.0.1", port, path, method: "POST", timeout: 4000, agent: false }, (response) => {
      let text = "";
      response.on("data", (chunk) => (text += chunk));
      response.on("end", () => {
        if (response.statusCode === 200) resolve(text);
        else reject(new Error(`127.0.0.1:${port} answered ${response.statusCode} ${text}`.trim()));
      });
    });
    request.on("timeout", () => request.destroy(new Error(`timeout of 4000ms exceeded calling 127.0.0.1:${port}`)));
    request.on("error", reject);
    request.end(JSON.stringify(body));
  });
}

async function quotes(request) {
  if (request.url.startsWith("/v0/")) log("warn", "deprecated API version used", { url: request.url });
  if (request.url.startsWith("/webhooks")) {
    log("error", "webhook signature mismatch, payload dropped", { partner: "acme-sandbox" });
    return 401;
  }
  if (request.method === "POST") await call(2379, "/v3/kv/put", { key: btoa(request.url), value: btoa("x".repeat(300)) });
  else await call(3001, "/rates/EUR", {});
  return 200;
}

async function rates() {
  const table = JSON.parse(fs.readFileSync("/srv/gateway/rates.json"));
  if (Math.random() < 0.1) log("warn", "no fixing for XAG, using the last known one");
  return table.EUR > 0 ? 200 : 404;
}

const server = http.createServer(async (request, response) => {
  const began = Date.now();
  const fields = { reqId: request.headers["x-request-id"], method: request.method, url: request.url };
  try {
    response.statusCode = await { quotes, rates }[name](request);
    log("info", "request completed", { ...fields, status: response.statusCode, ms: Date.now() - began });
  } catch (error) {
    response.statusCode = 500;
    log("error", "request errored", { ...fields, err: { type: error.name, message: error.message } });
  }
  response.end();
});
const port = { quotes: 3000, rates: 3001 }[name];
server.listen(port, "127.0.0.1", () => log("info", "listening", { port }));
process.on("SIGTERM", () => {
  log("info", "SIGTERM received, closing server");
  process.exit(0);
});
