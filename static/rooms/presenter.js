// The stage and the console: clicker keys, controls, and a slide that always fits.

const SMALLEST_PERCENT = 55;
const ECHO_MS = 1500;
const SETTLE_MS = 800;
const controls = document.getElementById("present");
const menu = document.getElementById("menu");
const slideHolder = document.getElementById("slide");
let deafUntil = 0;
let presses = Promise.resolve();

function nextControls() {
  return new Promise((resolve) => {
    // No new frame means that this page's connection has died without a word.
    const timer = setTimeout(() => resolve(resync()), ECHO_MS);
    document.addEventListener("live:controls", () => resolve(clearTimeout(timer)), { once: true });
  });
}

// Quick presses step through slides in turn, but never run on into a vote or the Lab unseen.
function press(command, label) {
  presses = presses.then(async () => {
    const button = document.querySelector(`[form=present][value="${command}"]`);
    if (button?.textContent !== label) return;
    const before = controls.elements.version.value;
    const refusal = await send(controls, { do: command }, { tries: 3 });
    banner.textContent = refusal;
    if (!refusal && controls.elements.version.value === before) await nextControls();
  });
}

// A new frame proves that the connection is back.
document.addEventListener("live:controls", () => { if (banner.textContent === OFFLINE) banner.textContent = ""; });

controls?.addEventListener("submit", (event) => {
  event.preventDefault();
  menu?.close();
  document.body.classList.remove("inviting");
  const { value, textContent, dataset } = event.submitter;
  // A double click must not close a vote and spend a Life on it too.
  if (value === "next" && Date.now() < deafUntil) return;
  deafUntil = "settles" in dataset ? Date.now() + SETTLE_MS : 0;
  press(value, textContent);
});

document.addEventListener("keydown", (event) => {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const belongsToControl = key === "Space" && event.target.closest("button, summary")?.checkVisibility();
  if (event.ctrlKey || event.metaKey || event.altKey || belongsToControl) return;
  const button = document.querySelector(`[data-key~="${CSS.escape(key)}"]`);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});

Object.assign(clicks, {
  "[data-menu]": (button) => {
    button.blur();
    menu.open ? menu.close() : menu.showModal();
  },
  "[data-invite]": () => document.body.classList.toggle("inviting"),
  "[data-fullscreen]": () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
});

// A case's text can be any length, and nobody can scroll a projector.
function fit() {
  const slide = slideHolder.firstElementChild;
  let percent = Number(getComputedStyle(slide).getPropertyValue("--largest") || 100);
  // A stamp on its way down is twice its size.
  slide.classList.add("still");
  for (; percent >= SMALLEST_PERCENT; percent -= 5) {
    slide.style.zoom = percent / 100;
    if (slideHolder.scrollHeight <= slideHolder.clientHeight && slideHolder.scrollWidth <= slideHolder.clientWidth) break;
  }
  slide.classList.remove("still");
}

if (slideHolder) {
  document.addEventListener("live:slide", fit);
  addEventListener("resize", fit);
  document.fonts.addEventListener("loadingdone", fit);
  fit();
}

// Browsers offer this only on HTTPS and on the server's own machine.
function stayAwake() {
  navigator.wakeLock?.request("screen").catch(() => {});
}
document.addEventListener("visibilitychange", stayAwake);
stayAwake();
