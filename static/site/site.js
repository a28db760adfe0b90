// Small comforts on top of pages that work without JavaScript.

const OFFLINE = "No connection. Nothing is lost: try again when you have a signal.";
const banner = document.getElementById("trouble");
const definition = document.getElementById("definition");

function report(source, message) {
  const place = source.querySelector("[data-trouble]") ?? banner;
  place.textContent = message;
  if (message) place.scrollIntoView({ block: "nearest" });
}

const ON_THIS_MACHINE = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

// Otherwise the browser's own error page would take the player's place.
function stayIfOffline(event) {
  if (navigator.onLine || event.defaultPrevented || ON_THIS_MACHINE) return;
  event.preventDefault();
  banner.textContent = OFFLINE;
}
addEventListener("online", () => { if (banner.textContent === OFFLINE) banner.textContent = ""; });

const clicks = {
  "[data-term]"(link, event) {
    event.preventDefault();
    definition.querySelector("h2").textContent = link.dataset.term;
    definition.querySelector("p").textContent = link.dataset.definition;
    definition.showModal();
  },
  "a[href]:not([href^='#'])"(_, event) {
    stayIfOffline(event);
  },
  "[data-print]"() {
    print();
  },
  "[data-back]"() {
    history.back();
  },
  async "[data-copy]"(button) {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    // The clipboard is missing on plain HTTP, where the selection has to do.
    await navigator.clipboard?.writeText(field.value);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  },
  "[data-projector]"(button) {
    const on = document.documentElement.classList.toggle("projector");
    document.cookie = `costlab_projector=1; path=/; samesite=lax${on ? "" : "; max-age=0"}`;
    button.setAttribute("aria-pressed", on);
  },
};

document.addEventListener("click", (event) => {
  banner.textContent = "";
  if (event.target === definition) definition.close();
  for (const [selector, act] of Object.entries(clicks)) {
    const element = event.target.closest(selector);
    if (element) act(element, event);
  }
});

// A clicker steps through a page that is made of slides.
document.addEventListener("keydown", (event) => {
  const way = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[event.key];
  if (!way || event.altKey || !document.querySelector("[data-slides]")) return;
  const ahead = [...document.querySelectorAll(".claim")].filter((slide) => way * slide.getBoundingClientRect().top > innerHeight / 4);
  ahead.at(way > 0 ? 0 : -1)?.scrollIntoView();
  event.preventDefault();
});

// On a slow network, a tap must show that it was felt.
document.addEventListener("submit", (event) => {
  stayIfOffline(event);
  if (!event.defaultPrevented && event.submitter?.name !== "download") event.target.classList.add("sending");
});
// Scanning a room's code was the choice to join it, so there is nothing more to tap.
document.querySelector("[data-sends-itself]")?.submit();
addEventListener("pageshow", () => document.querySelector(".sending")?.classList.remove("sending"));

// htmx drops a tap that waits on a form which the answer replaces, so it is made again on the new form.
const waitingTaps = [];
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-keeps-taps].htmx-request")) return;
  event.preventDefault();
  event.stopPropagation();
  waitingTaps.push(event.submitter.id);
}, { capture: true });
// Each of these submits, so all but the first go back to waiting, in order.
document.addEventListener("htmx:afterSettle", () => {
  for (const id of waitingTaps.splice(0)) document.getElementById(id)?.click();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const { elt, xhr, successful, requestConfig } = detail;
  if (!successful) waitingTaps.length = 0;
  if (successful) {
    report(elt, "");
    const typed = elt.elements?.[elt.dataset.clears];
    if (typed && !requestConfig.triggeringEvent.submitter?.name) typed.value = "";
  } else if (xhr.status) {
    const ours = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    report(elt, ours ? xhr.responseText : `The server refused that: ${xhr.statusText}.`);
  }
});
for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, ({ detail }) => report(detail.elt, OFFLINE));
}

// A refused log's message can point to the options, so they are opened for it.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  const opens = target.querySelector("[data-opens]")?.dataset.opens;
  if (opens) document.getElementById(opens).open = true;
  if ("keptInView" in target.dataset) target.scrollIntoView({ block: "nearest" });
});
