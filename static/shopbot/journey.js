// Plays a replay. Frames arrive numbered over a websocket and are kept, so that a dropped
// connection resumes from the first one missing, and stepping never waits for the network.

const GLANCE_MS = 1500;
const MS_PER_WORD = 60;
const LONGEST_RETRY_MS = 5000;
const SILENCE_MS = 8000;
const FAILURES_BEFORE_HTTP = 2;

const player = document.getElementById("journey");
const screen = document.getElementById("frame");
const [play, speed, seek, statusLine] = ["play", "speed", "seek", "status"].map((name) =>
  player.querySelector(`[data-${name}]`),
);
const last = Number(player.dataset.last);
const frames = [];
let wanted = Number(player.dataset.step);
let shown = wanted;
let timer = null;
let failures = 0;

function show(step) {
  wanted = Math.max(0, Math.min(step, last));
  seek.value = wanted;
  if (wanted !== shown && frames[wanted]) {
    screen.innerHTML = frames[wanted];
    player.dataset.step = shown = wanted;
    history.replaceState(null, "", `?step=${shown}`);
  }
  statusLine.textContent = wanted === shown ? `Step ${shown + 1} of ${last + 1}` : "Reconnecting…";
  if (shown === last) pause();
}

function pause() {
  clearTimeout(timer);
  timer = null;
  play.textContent = shown === last ? "Replay" : "Play";
  screen.setAttribute("aria-live", "polite");
}

function start() {
  pause();
  screen.removeAttribute("aria-live");
  play.textContent = "Pause";
  const words = screen.querySelector(".lanes").innerText.split(/\s+/).length;
  timer = setTimeout(advance, (GLANCE_MS + words * MS_PER_WORD) / speed.value);
}

function advance() {
  show(shown === last ? 0 : shown + 1);
  if (shown < last) start();
}

function receive(step, html) {
  frames[step] = html;
  player.dataset.received = frames.length;
  if (step === wanted) show(wanted);
}

function connect() {
  const address = new URL(`?from=${frames.length}`, location);
  address.protocol = address.protocol.replace("http", "ws");
  const socket = new WebSocket(address);
  // A socket can die without a word, as when a phone sleeps.
  const watchdog = setTimeout(() => {
    socket.onclose = socket.onmessage = null;
    socket.close();
    retry();
  }, SILENCE_MS);
  socket.onmessage = ({ data }) => {
    const { step, html } = JSON.parse(data);
    failures = 0;
    receive(step, html);
  };
  socket.onclose = () => {
    clearTimeout(watchdog);
    retry();
  };
}

async function fetchTheRest() {
  try {
    while (frames.length <= last) {
      const response = await fetch(`?frame=${frames.length}`);
      if (!response.ok) break;
      receive(frames.length, await response.text());
    }
  } catch {
    // Offline: the next retry tries again.
  }
  retry();
}

function retry() {
  if (frames.length > last) return;
  failures += 1;
  const next = failures % (FAILURES_BEFORE_HTTP + 1) === FAILURES_BEFORE_HTTP ? fetchTheRest : connect;
  setTimeout(next, Math.min(200 * 2 ** failures, LONGEST_RETRY_MS));
}

play.onclick = () => (timer ? pause() : advance());
speed.onchange = () => timer && start();
seek.oninput = () => {
  show(Number(seek.value));
  pause();
};
for (const link of player.querySelectorAll("[data-move]")) {
  link.onclick = (event) => {
    event.preventDefault();
    show(wanted + Number(link.dataset.move));
    pause();
  };
}

// Going back returns to the very exhibit or answer that the replay was opened from.
document.querySelector("[data-leave]").onclick = (event) => {
  const cameFromPage = document.referrer.startsWith(origin) && !document.referrer.includes("/journey/");
  if (cameFromPage && history.length > 1) {
    event.preventDefault();
    history.back();
  }
};

for (const control of [play, speed, seek]) control.hidden = false;
pause();
connect();
