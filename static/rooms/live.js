// Keeps a room's page up to date. The server sends whole, numbered frames, so a browser that has
// missed any number of them needs only the latest. One connection is in use at a time.

const OPEN_WITHIN_MS = 5000;
const SILENCE_MS = 25000;
const POLL_FOR_MS = 60000;
const LONGEST_RETRY_MS = 4000;
const WARN_AFTER_MS = 3000;

const live = document.getElementById("live");
const clockLead = Date.now() - live.dataset.clock * 1000;
let connection = new AbortController();
let warning = null;

function serverSeconds() {
  return (Date.now() - clockLead) / 1000;
}

// Spread out, so that a hall which lost its network together does not come back together.
function backOff(failures, signal) {
  const longest = Math.min(500 * 2 ** failures, LONGEST_RETRY_MS);
  return new Promise((done) => {
    setTimeout(done, longest * (0.25 + 0.75 * Math.random()));
    signal?.addEventListener("abort", done);
  });
}

function connected(how) {
  document.documentElement.dataset.connection = how;
  if (how) {
    clearTimeout(warning);
    warning = null;
    live.textContent = "";
  } else {
    warning ??= setTimeout(() => (live.textContent = "Reconnecting…"), WARN_AFTER_MS);
  }
}

async function apply({ gone, version, mark, parts }) {
  if (gone) {
    await backOff(1);
    location.reload();
    await new Promise(() => {});
  }
  if (!parts) return;
  const focused = document.activeElement?.id;
  const changed = Object.keys(parts).filter((id) => document.getElementById(id).dataset.mark !== parts[id][0]);
  for (const id of changed) {
    const holder = document.getElementById(id);
    [holder.dataset.mark, holder.innerHTML] = parts[id];
  }
  Object.assign(live.dataset, { mark, version });
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  tick();
  for (const id of changed) document.body.dispatchEvent(new Event(`live:${id}`, { bubbles: true }));
}

// Resolves when the socket ends, with whether it ever opened.
function listen(signal) {
  return new Promise((resolve) => {
    const address = new URL(`${live.dataset.url}?mark=${live.dataset.mark}`, location);
    const socket = new WebSocket(address.href.replace("http", "ws"));
    let opened = false;
    let watchdog = setTimeout(end, OPEN_WITHIN_MS);
    function end() {
      clearTimeout(watchdog);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(opened);
    }
    // A socket can die without a word, as when a phone sleeps. The server's heartbeats show it.
    function heard() {
      opened = true;
      connected("socket");
      clearTimeout(watchdog);
      watchdog = setTimeout(end, SILENCE_MS);
    }
    socket.onopen = heard;
    socket.onmessage = ({ data }) => {
      heard();
      apply(JSON.parse(data));
    };
    socket.onclose = end;
    signal.addEventListener("abort", end);
  });
}

async function request(url, options, patience, signal) {
  const attempt = new AbortController();
  const timer = setTimeout(() => attempt.abort(), patience);
  signal?.addEventListener("abort", () => attempt.abort());
  try {
    const response = await fetch(url, { ...options, signal: attempt.signal });
    return { status: response.status, text: await response.text() };
  } catch {
    return { status: 0 };
  } finally {
    clearTimeout(timer);
  }
}

// The first request is answered at once. The rest wait on the server until there is news.
async function poll(signal) {
  const until = Date.now() + POLL_FOR_MS;
  for (let mark = ""; Date.now() < until; mark = live.dataset.mark) {
    const { status, text } = await request(`${live.dataset.url}?mark=${mark}`, {}, SILENCE_MS, signal);
    // A wifi sign-in page answers 200 too.
    if (status !== 200 || !text.startsWith("{")) return false;
    connected("polling");
    await apply(JSON.parse(text));
    if (live.dataset.url.endsWith("/player/")) await backOff(0, signal);
  }
  return true;
}

async function follow() {
  for (let failures = 0; ; failures += 1) {
    const { signal } = (connection = new AbortController());
    if ((await listen(signal)) || (!signal.aborted && (await poll(signal)))) failures = 0;
    connected("");
    if (!signal.aborted) await backOff(failures, signal);
  }
}

function resync() {
  connection.abort();
}

// Sends a form until the server answers. Every action is safe to repeat. Resolves with the
// server's refusal, or with "" if there was none.
async function send(form, fields, { tries = Infinity, stillWanted = () => true } = {}) {
  const body = new URLSearchParams([...new FormData(form), ...Object.entries(fields)]);
  const options = { method: "POST", body, headers: { "HX-Request": "true" } };
  for (let failures = 0; failures < tries && stillWanted(); failures += 1) {
    const { status, text } = await request(form.action, options, 8000);
    if (status === 204) return "";
    if (status >= 400 && status < 500 && !text.trimStart().startsWith("<")) return text;
    await backOff(failures);
  }
  return OFFLINE;
}

function minutes(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function tick() {
  for (const timer of document.querySelectorAll("[data-due]")) {
    const left = timer.dataset.due - serverSeconds();
    timer.textContent = left >= 1 ? `${minutes(left)} left` : "Last votes, please";
  }
  for (const timer of document.querySelectorAll("[data-since]")) {
    const spent = Math.max(serverSeconds() - timer.dataset.since, 0);
    const late = spent > timer.dataset.lateAfter * 60;
    timer.textContent = minutes(spent) + (late ? " late" : "");
    timer.classList.toggle("error", late);
  }
}

document.addEventListener("visibilitychange", () => document.hidden || resync());
addEventListener("online", resync);
addEventListener("pageshow", ({ persisted }) => persisted && resync());
setInterval(tick, 500);
tick();
follow();
